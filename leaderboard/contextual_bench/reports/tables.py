"""The report's tables, in no particular markup."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from contextual_bench.scores import CAPABILITIES
from contextual_bench.suite import env_name, title

if TYPE_CHECKING:
    from contextual_bench.results import Results, TaskRecord

Row = dict[str, Any]


class Entry(NamedTuple):
    text: str
    value: float | None = None  # to sort by
    strong: bool = False


class Table(NamedTuple):
    title: str
    caption: str
    header: list[str]
    rows: list[list[Entry]]

    def is_text(self, column: int) -> bool:
        return self.header[column] in ("Agent", "Note")


class Tables:
    def __init__(self, results: Results, summary: pd.DataFrame, overall: pd.DataFrame) -> None:
        by_task = dict(list(summary.groupby("task", sort=False)))
        self.by_task = [_task_table(task, by_task[task.name]) for task in results.tasks]
        # With one task, its own table says it all.
        self.overall = [
            _overall_table(str(track), rows, count)
            for track, rows in overall.groupby("track", sort=False)
            if (count := sum(task.track == track for task in results.tasks)) > 1
        ]


def all_tables(results: Results) -> list[Table]:
    tables = Tables(results, results.summary(), results.overall())
    return [*tables.by_task, *tables.overall]


def overall_tables(results: Results) -> list[Table]:
    tables = Tables(results, results.summary(), results.overall())
    return tables.overall or tables.by_task


def number(value: float, like: float | None = None) -> str:
    """Three significant figures of `like`, which is by default the value itself."""
    size = abs(float(f"{value if like is None else like:.3g}"))
    if size and not 1e-4 <= size < 1e9:
        return f"{value:.2e}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(size))) if size else 0}f}"


def _figure(key: str, show: Callable[[Any], str] = number) -> Callable[[Row], Entry]:
    return lambda row: Entry("") if pd.isna(row[key]) else Entry(show(row[key]), float(row[key]))


def _mean(row: Row) -> Entry:
    if pd.isna(row["mean"]):
        return Entry("")
    margin = "" if pd.isna(row["margin"]) else f" ± {number(row['margin'], row['mean'])}"
    return Entry(number(row["mean"]) + margin, row["mean"], row["tied"])


def _interval(row: Row) -> Entry:
    if pd.isna(row["low"]):
        return Entry("")
    return Entry(f"{number(row['low'])} to {number(row['high'])}", row["low"])


def _note(row: Row) -> Entry:
    return Entry("" if row["status"] == "ok" else row["status"])


_FIRST = {"Rank": _figure("rank", str), "Agent": lambda row: Entry(row["agent"])}
_LAST = {
    "µs a round": _figure("microseconds", lambda value: number(value, 10 * value)),
    "Seeds": _figure("seeds", str),
    "Note": _note,
}
_MEASURES = {
    "regret": {
        "Regret": _mean,
        "90th percentile": _figure("p90"),
        "Inferior pulls": _figure("inferior"),
    },
    "good-arm": {
        "Pulls": _mean,
        "90th percentile": _figure("p90"),
        "Errors": _figure("errors", str),
        "Timeouts": _figure("timeouts", str),
        "Delta": _figure("delta", "{:g}".format),
    },
}


def _task_table(task: TaskRecord, rows: pd.DataFrame) -> Table:
    kwargs = {key: value for key, value in task.kwargs.items() if key != "horizon"}
    limit = "at most " if task.track == "good-arm" else ""
    length = f", {limit}{task.horizon:,} rounds" if task.horizon else ""
    caption = f"{title(env_name(task.env), kwargs)}{length}"
    return _table(task.name, caption, _MEASURES[task.track], rows)


def _overall_table(track: str, rows: pd.DataFrame, tasks: int) -> Table:
    of = "regret relative to uniform play" if track == "regret" else "pulls"
    columns = {"Score": _figure("score"), "95% interval": _interval}
    columns |= {tag.capitalize(): _figure(tag) for tag in CAPABILITIES if tag in rows}
    caption = f"Geometric mean over {tasks} tasks of {of}; lower is better"
    return _table(f"{track.capitalize()} track", caption, columns, rows)


def _table(name: str, caption: str, middle: dict[str, Any], rows: pd.DataFrame) -> Table:
    records = rows.to_dict("records")
    columns = {
        heading: [entry(row) for row in records]
        for heading, entry in (_FIRST | middle | _LAST).items()
    }
    filled = {heading: column for heading, column in columns.items() if any(e.text for e in column)}
    return Table(name, caption, list(filled), [list(r) for r in zip(*filled.values(), strict=True)])
