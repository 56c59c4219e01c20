"""Every form of a report. `tables` and `charts` decide what is shown; the rest write it out."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from contextual_bench.results import Results

MARK = "<!-- Written by contextual-bench; edits will be lost. -->"


def write(results: Results, out: Path, markdown: str, page: str) -> Path:
    """Write everything into `out`, each file atomically, and return the HTML page's path."""
    from contextual_bench.reports import charts, figures, pages, tables, text
    from contextual_bench.results import FILE
    from contextual_envs.atomic import write_atomically

    results.save(out / FILE)
    summary, overall = results.summary(), results.overall()
    shown = tables.Tables(results, summary, overall)
    sweeps, curves = charts.sweeps(results, summary), charts.curves(results)
    ranking = charts.ranking(summary, overall, results.about.get("placed", []))
    images = {
        name: figures.png(some, ranking)
        for name, some in (("delay.png", sweeps), ("regret.png", curves))
        if some
    }
    documents = {
        markdown: pages.markdown(results, shown, list(images), page),
        page: pages.html(results, shown, sweeps, curves, ranking),
        "summary.csv": text.csv(summary),
        "overall.csv": text.csv(overall),
        "tables.tex": text.latex([*shown.overall, *shown.by_task]),
    }
    for name, content in (images | {k: v.encode() for k, v in documents.items()}).items():
        write_atomically(out / name, content)
    for name in {"delay.png", "regret.png"} - set(images):  # an earlier run's would mislead
        if (out / name).is_file() and MARK.encode() in (out / name).read_bytes():
            (out / name).unlink(missing_ok=True)
    return out / page
