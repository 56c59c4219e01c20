"""The Markdown page and the self-contained HTML page."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import jinja2

from contextual_bench.reports import MARK, charts, text
from contextual_bench.reports.charts import Chart
from contextual_bench.reports.tables import Tables
from contextual_bench.scores import BASELINE

if TYPE_CHECKING:
    from contextual_bench.results import Results

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("contextual_bench.reports"),
    autoescape=jinja2.select_autoescape(["html"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {"text": text.escape_markdown, "table": text.markdown}


def markdown(results: Results, tables: Tables, images: Sequence[str], page: str) -> str:
    template = _TEMPLATES.get_template("report.md")
    return template.render(
        _shared(results, tables), mark=MARK, images=images, page=page, shown=len(charts.COLOURS)
    )


def html(
    results: Results,
    tables: Tables,
    sweeps: Sequence[Chart],
    curves: Sequence[Chart],
    ranking: Sequence[str],
) -> str:
    data = {
        "sweeps": [chart._asdict() for chart in sweeps],
        "curves": [chart._asdict() for chart in curves],
        "ranking": ranking,
        "baseline": BASELINE,
        "colours": charts.COLOURS,
        "baselineColour": charts.BASELINE_COLOUR,
    }
    return _TEMPLATES.get_template("report.html").render(_shared(results, tables), data=data)


def _shared(results: Results, tables: Tables) -> dict[str, Any]:
    gaps: dict[tuple[str, str, str], list[str]] = {}
    for cell in results.cells:
        if cell.status != "ok":
            gaps.setdefault((cell.agent, cell.status, cell.error), []).append(cell.task)
    notes = [
        f"{agent}, {status} on {'; '.join(tasks) if len(tasks) < 4 else f'{len(tasks)} tasks'}. "
        + error
        for (agent, status, error), tasks in sorted(gaps.items())
    ]
    versions = ", ".join(f"{name} {version}" for name, version in results.about["versions"].items())
    return {
        "title": results.title,
        "tables": tables,
        "agents": len({cell.agent for cell in results.cells}),
        "runs": sum(len(cell.runs) for cell in results.cells),
        "tracks": {task.track for task in results.tasks},
        "notes": notes,
        "made": f"Code {results.about['code'][:12]} on {results.about['machine']}; {versions}.",
    }
