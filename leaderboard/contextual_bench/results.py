"""What a run found, as data frames, and the one file that keeps it."""

import inspect
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from contextual_bench import scores, statistics, store
from contextual_bench.schedule import Cell
from contextual_bench.suite import Entrant, plain

FILE = "results.parquet"
USUAL_DELTA = 0.005
_KEY = [("task", pa.string()), ("agent", pa.string())]
_RUN = [
    ("seed", pa.int64()),
    ("regret", pa.float64()),
    ("inferior", pa.int64()),
    ("observed", pa.int64()),
    ("pulls", pa.int64()),
    ("outcome", pa.string()),
    ("rounds", pa.int64()),
    ("seconds", pa.float32()),
]
_MEASURES = ("regret", "inferior")
_POINT = [("round", pa.int64())] + [
    (measure + part, pa.float32()) for measure in _MEASURES for part in ("", "_margin")
]
_SCHEMA = pa.schema(
    [
        *_KEY,
        ("id", pa.string()),
        ("status", pa.string()),
        ("error", pa.string()),
        ("traceback", pa.string()),
        ("delta", pa.float64()),
        ("runs", pa.list_(pa.struct(_RUN))),
        ("curve", pa.list_(pa.struct(_POINT))),
    ]
)


class TaskRecord(NamedTuple):
    name: str
    env: str
    kwargs: dict[str, Any]
    track: str
    capabilities: list[str]
    horizon: int | None
    seeds: list[int]


class CellRecord(NamedTuple):
    task: str
    agent: str
    id: str
    status: str  # "ok", "failed" or "not run"
    error: str = ""
    traceback: str = ""
    delta: float | None = None
    runs: Sequence[dict[str, Any]] = ()
    curve: Sequence[dict[str, Any]] = ()


@dataclass(repr=False)
class Results:
    """Every cell of a run. Printing it gives the tables that the command prints."""

    title: str
    tasks: list[TaskRecord]
    cells: list[CellRecord]
    about: dict[str, Any]

    @classmethod
    def collect(
        cls, title: str, tasks: list[TaskRecord], cells: Sequence[Cell], about: dict[str, Any]
    ) -> Self:
        tracks = {task.name: task.track for task in tasks}
        return cls(title, tasks, [_record(cell, tracks[cell.task.name]) for cell in cells], about)

    @property
    def runs(self) -> pd.DataFrame:
        """A row for each task, agent and seed: `evaluate`'s columns, `rounds` and `seconds`."""
        return self._frame("runs", _RUN).dropna(axis=1, how="all")

    @property
    def curves(self) -> pd.DataFrame:
        """Mean cumulative `regret` and `inferior` by `round`, each with its 95% `_margin`."""
        return self._frame("curve", _POINT)

    @property
    def failures(self) -> list[CellRecord]:
        return [cell for cell in self.cells if cell.status == "failed"]

    def summary(self) -> pd.DataFrame:
        """A row for each task and agent, best first."""
        return scores.summary(self.tasks, self.cells)

    def overall(self) -> pd.DataFrame:
        """A row for each agent and track, best first, with its score by capability."""
        return scores.overall(self.tasks, self.cells)

    def report(self, out: str | os.PathLike) -> Path:
        """Write the results, pages, figures and tables into a folder; return the HTML page."""
        from contextual_bench import reports

        return reports.write(self, Path(out), "report.md", "report.html")

    def joined(self, other: Self) -> Self:
        """These results with those of more agents on the same tasks."""
        if clash := {cell.agent for cell in self.cells} & {cell.agent for cell in other.cells}:
            raise ValueError(f"Both results have an agent named {min(clash)!r}.")
        ours = {task.name: task._replace(seeds=[]) for task in self.tasks}
        for task in other.tasks:
            if ours.get(task.name) != task._replace(seeds=[]):
                raise ValueError(f"The task {task.name!r} is not the same in both results.")
        return replace(self, cells=self.cells + other.cells)

    def save(self, path: str | os.PathLike) -> None:
        table = pa.Table.from_pylist([cell._asdict() for cell in self.cells], _SCHEMA)
        about = {"title": self.title, "tasks": [task._asdict() for task in self.tasks]}
        store.write_table(Path(path), table, self.about | about)

    @classmethod
    def load(cls, path: str | os.PathLike) -> Self:
        """Read a results.parquet, or the one in a folder."""
        path = Path(path, FILE) if Path(path).is_dir() else Path(path)
        if not path.is_file():
            raise FileNotFoundError(f"There is no file at {path.absolute()}.")
        table, about = store.read_table(path)
        if "tasks" not in about:
            raise ValueError(f"{path} holds one batch of seeds: pass the run's {FILE}.")
        tasks = [TaskRecord(**task) for task in about.pop("tasks")]
        return cls(about.pop("title"), tasks, [CellRecord(**c) for c in table.to_pylist()], about)

    def __repr__(self) -> str:
        from contextual_bench.reports import tables, text

        return text.terminal(tables.all_tables(self))

    def _frame(self, part: str, fields: list[tuple[str, Any]]) -> pd.DataFrame:
        rows = [
            {"task": cell.task, "agent": cell.agent} | row
            for cell in self.cells
            for row in getattr(cell, part)
        ]
        return pd.DataFrame(rows, columns=[name for name, _ in _KEY + fields])


def _record(cell: Cell, track: str) -> CellRecord:
    """Only a complete cell has numbers: the seeds before a failure are a biased sample."""
    who = cell.task.name, cell.entrant.name, str(plain(cell.entrant.agent))
    if failure := cell.failure:
        refused = failure.building and isinstance(failure.error, ImportError | ValueError)
        if refused and cell.entrant.optional:
            return CellRecord(*who, "not run", failure.reason)
        # When one of the zoo's agents refuses its parameters, the message says it all.
        trace = (
            "" if failure.building and isinstance(cell.entrant.agent, str) else failure.traceback
        )
        return CellRecord(*who, "failed", f"seed {failure.seed}: {failure.reason}", trace)
    rows = [cell.rows[seed] for seed in cell.seeds]
    runs = [{name: row[name] for name, _ in _RUN if name in row} for row in rows]
    columns = {"round": cell.at}
    for measure in _MEASURES if len(cell.at) else ():
        curves = np.array([row[f"{measure}_curve"] for row in rows], dtype=float)
        columns |= {measure: curves.mean(axis=0), f"{measure}_margin": statistics.margin(curves)}
    points = zip(*(column.tolist() for column in columns.values()), strict=True)
    curve = [dict(zip(columns, point, strict=True)) for point in points]
    delta = _delta(cell.entrant) if track == "good-arm" else None
    return CellRecord(*who, "ok", "", "", delta, runs, curve)


def _delta(entrant: Entrant) -> float:
    """The error rate that an agent promises: its `delta` parameter, given or by default."""
    parameter = inspect.signature(entrant.factory()).parameters.get("delta")
    default = parameter.default if parameter else None
    delta = entrant.params.get("delta", default)
    return float(delta) if isinstance(delta, float) else USUAL_DELTA
