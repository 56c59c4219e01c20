"""A paper's page, with its figures and CSV files."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import matplotlib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from contextual_bench import statistics
from contextual_bench.reports import MARK, figures, text
from contextual_bench.results import Results
from contextual_bench.store import write_atomically

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("contextual_bench.papers"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)


class Page(NamedTuple):
    folder: Path
    name: str
    quick: bool

    @contextlib.contextmanager
    def figure(self, part: str, rows: int, columns: int, **sharing: Any) -> Iterator[Any]:
        """A grid of axes, saved on leaving under one legend for all their labelled lines."""
        width, height = {1: (7.5, 4), 2: (4.8, 3.5)}.get(columns, (3.3, 2.6))
        # Log axes write their ticks as mathematics, and no text here is a user's.
        with matplotlib.rc_context(figures.STYLE | {"text.parse_math": True}):
            figure = Figure((width * columns, height * rows + 0.5), layout="constrained")
            yield figure.subplots(rows, columns, squeeze=False, **sharing)
            lines: dict[str, Any] = {}
            for axes in figure.axes:
                lines |= {
                    label: line
                    for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
                }
            figure.legend(lines.values(), lines, loc="outside upper center", ncols=7)
            image = io.BytesIO()
            figure.savefig(image, format="png", metadata={"Software": None})
        write_atomically(self.folder / f"{self.name}-{part}.png", image.getvalue())

    def csv(self, part: str, frame: pd.DataFrame) -> None:
        write_atomically(self.folder / f"{self.name}-{part}.csv", text.csv(frame).encode())

    def write(self, **values: Any) -> Path:
        template = _TEMPLATES.get_template(f"{self.name}.md")
        content = template.render(values, mark=MARK, name=self.name, quick=self.quick, table=table)
        path = self.folder / f"{self.name}.md"
        write_atomically(path, content.encode())
        return path


def table(rows: list[dict[str, Any]], labels: int = 1) -> str:
    """Markdown, with the first `labels` columns set left. All of its text is this package's own."""
    header = list(rows[0])
    rule = [":--" if column < labels else "--:" for column in range(len(header))]
    lines = [header, rule, *([str(row.get(key, "")) for key in header] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def interval(values: Any, digits: int = 0) -> str:
    """The mean, and half the width of its 95% interval."""
    return f"{np.mean(values):,.{digits}f} ± {statistics.margin(values):,.{digits}f}"


def by_cell(frame: pd.DataFrame) -> dict[Any, pd.DataFrame]:
    """The rows of `Results.runs` or `Results.curves`, by task and agent."""
    return dict(list(frame.groupby(["task", "agent"], sort=False)))


def finals(results: Results, measure: str) -> pd.DataFrame:
    """A row for each task and agent, with the mean of a measure and its 95% margin."""
    cells = results.runs.groupby(["task", "agent"], sort=False)[measure]
    columns = {"seeds": "size", measure: "mean", "margin": statistics.margin}
    return cells.agg(**columns).reset_index()


def band(axes: Any, x: Any, mean: Any, margin: Any, **style: Any) -> None:
    """A line with its interval."""
    (line,) = axes.plot(x, mean, **style)
    axes.fill_between(x, mean - margin, mean + margin, color=line.get_color(), alpha=0.16, lw=0)
