"""Each task's standings, and the overall ones."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from contextual_bench import statistics

if TYPE_CHECKING:
    from contextual_bench.results import CellRecord, TaskRecord

BASELINE = "uniform"
MEASURE = {"regret": "regret", "good-arm": "pulls"}
CAPABILITIES = ("smooth", "rough", "linear", "high-dimensional", "delayed", "censored", "real")
TOO_MANY_ERRORS = "too many errors"

_SUMMARY = [
    *("track", "task", "agent", "status", "rank", "tied", "seeds", "mean", "margin", "p90"),
    *("inferior", "errors", "timeouts", "delta", "microseconds", "error"),
]


def summary(tasks: Sequence[TaskRecord], cells: Sequence[CellRecord]) -> pd.DataFrame:
    rows = []
    for task in tasks:
        own = [cell for cell in cells if cell.task == task.name]
        values = {cell.agent: _values(cell, task) for cell in own if cell.status == "ok"}
        standings = _ranked([_standing(cell, task) for cell in own], "mean")
        for row in standings:
            best = standings[0]["agent"]
            if "rank" in row:
                row["tied"] = row["rank"] == 1 or statistics.tied(
                    values[row["agent"]], values[best]
                )
        rows += standings
    counts = dict.fromkeys(("rank", "seeds", "errors", "timeouts"), "Int64")
    return pd.DataFrame(rows, columns=_SUMMARY).astype(counts | {"tied": bool})


def overall(tasks: Sequence[TaskRecord], cells: Sequence[CellRecord]) -> pd.DataFrame:
    by_agent: dict[str, dict[str, CellRecord]] = {}
    for cell in cells:
        by_agent.setdefault(cell.agent, {})[cell.task] = cell
    baselines = {name: cell for name, cell in by_agent.get(BASELINE, {}).items() if cell.runs}
    uniform = {t.name: _values(baselines[t.name], t) for t in tasks if t.name in baselines}
    # Where uniform play has no regret, nothing can be relative to it.
    scored = [
        task
        for task in tasks
        if task.track == "good-arm" or (task.name in uniform and uniform[task.name].mean() > 0)
    ]
    tags = {tag for task in scored for tag in task.capabilities}
    capabilities = [tag for tag in CAPABILITIES if tag in tags]
    rows = []
    for track in MEASURE:
        own = [task for task in scored if task.track == track]
        entered = [name for name in by_agent if any(task.name in by_agent[name] for task in own)]
        scores = [_score(own, by_agent[name], uniform) | {"agent": name} for name in entered]
        rows += [row | {"track": track} for row in _ranked(scores, "score")]
    columns = ["track", "agent", "status", "rank", "seeds", "score", "low", "high"]
    frame = pd.DataFrame(rows, columns=[*columns, *capabilities, "microseconds"])
    return frame.astype({"rank": "Int64", "seeds": "Int64"})


def _values(cell: CellRecord, task: TaskRecord) -> pd.Series:
    return pd.Series(_column(cell, MEASURE[task.track]), _column(cell, "seed"), dtype=float)


def _column(cell: CellRecord, name: str) -> Any:
    return np.array([run[name] for run in cell.runs])


def _microseconds(cell: CellRecord) -> float:
    """The median over seeds, as a process's first episode also pays for imports."""
    return float(np.median(1e6 * _column(cell, "seconds") / _column(cell, "rounds")))


def _status(cell: CellRecord) -> str:
    if cell.delta is None:
        return cell.status
    errors = int((_column(cell, "outcome") == "wrong").sum())
    return TOO_MANY_ERRORS if statistics.exceeds(errors, len(cell.runs), cell.delta) else "ok"


def _standing(cell: CellRecord, task: TaskRecord) -> dict[str, Any]:
    row = {"track": task.track, "task": task.name, "agent": cell.agent, "error": cell.error}
    known: dict[str, Any] = row | {"status": _status(cell), "tied": False}
    if cell.status != "ok":
        return known
    values = _column(cell, MEASURE[task.track])
    known |= {
        "seeds": len(values),
        "mean": values.mean(),
        "margin": statistics.margin(values),
        "p90": np.quantile(values, 0.9),
        "microseconds": _microseconds(cell),
    }
    if task.track == "regret":
        return known | {"inferior": _column(cell, "inferior").mean()}
    outcomes = _column(cell, "outcome")
    counts = {"errors": (outcomes == "wrong").sum(), "timeouts": (outcomes == "timeout").sum()}
    return known | counts | {"delta": cell.delta}


def _score(
    tasks: list[TaskRecord], cells: dict[str, CellRecord], uniform: dict[str, pd.Series]
) -> dict[str, Any]:
    """One agent's line. Any set of tasks with a gap has no score, so dodging one cannot pay."""
    states = {task.name: _status(cells[task.name]) for task in tasks if task.name in cells}
    done = {t.name: _values(cells[t.name], t) for t in tasks if states.get(t.name) == "ok"}

    def mean_over(some: list[TaskRecord]) -> tuple[float, float, float]:
        if not some or any(task.name not in done for task in some):
            return np.nan, np.nan, np.nan
        baselines = [uniform[task.name] for task in some if task.track == "regret"]
        return statistics.geometric_mean([done[task.name] for task in some], baselines)

    row: dict[str, Any] = dict(zip(("score", "low", "high"), mean_over(tasks), strict=True))
    for tag in CAPABILITIES:
        row[tag] = mean_over([task for task in tasks if tag in task.capabilities])[0]
    if done:
        row["seeds"] = min(map(len, done.values()))
        row["microseconds"] = np.median([_microseconds(cells[name]) for name in done])
    faults = [state for state in ("failed", TOO_MANY_ERRORS) if state in states.values()]
    gap = f"ran {len(done)} of {len(tasks)} tasks" if done else "not run"
    return row | {"status": "ok" if len(done) == len(tasks) else faults[0] if faults else gap}


def _ranked(rows: list[dict[str, Any]], by: str) -> list[dict[str, Any]]:
    """The rows that count, lowest first and ranked with equals alike; then the others."""
    counted = sorted((row for row in rows if row["status"] == "ok"), key=lambda row: row[by])
    for row in counted:
        row["rank"] = 1 + sum(other[by] < row[by] for other in counted)
    return counted + [row for row in rows if row["status"] != "ok"]
