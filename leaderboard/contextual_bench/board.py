"""The published leaderboard: regenerating it, checking it, and placing an agent on it."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from contextual_bench import reports, runner
from contextual_bench.results import FILE, CellRecord, Results, TaskRecord
from contextual_bench.scores import BASELINE, MEASURE
from contextual_bench.suite import Suite, Task
from contextual_bench.suite_file import load_suite

README, PAGE = "README.md", "index.html"
TITLE = "Leaderboard"
_QUICK = 0.3  # seconds an episode


def published() -> Path:
    """A wheel carries the board inside the package, and a checkout beside it."""
    package = Path(__file__).parent
    for folder in (package, package.parent):
        if (folder / FILE).is_file():
            return folder / FILE
    raise FileNotFoundError(
        f"This installation has no published board. Pass --board with the repository's "
        f"leaderboard/{FILE}, or make your own with `contextual-bench leaderboard`."
    )


def publish(
    out: str | os.PathLike = "leaderboard",
    store: str | os.PathLike | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    seeds: int | None = None,
    horizon: int | None = None,
    progress: bool = False,
) -> Results:
    """Run the full suite and write the board into `out`. Only `store` keeps finished seeds."""
    readme = Path(out, README)
    if readme.exists() and reports.MARK not in readme.read_text("utf-8", errors="replace"):
        raise FileExistsError(f"{readme} is not a leaderboard's, so it is left alone: use --out.")
    readme.parent.mkdir(parents=True, exist_ok=True)
    suite = replace(load_suite("full").changed(seeds=seeds, horizon=horizon), title=TITLE)
    results = runner.run(suite, store, jobs, cluster, progress)
    reports.write(results, Path(out), README, PAGE)
    return results


def place(
    agents: Sequence[Any],
    board: str | os.PathLike | None = None,
    out: str | os.PathLike | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    seeds: int | None = None,
    progress: bool = False,
) -> Results:
    """Run only these agents, on a board's tasks and seeds, and return the board with them."""
    path = Path(board or published())
    standing = Results.load(path)
    if out is not None and Path(out).resolve() in (path.resolve(), path.resolve().parent):
        raise ValueError(f"The report would replace the board in {out}: choose another folder.")
    suite = Suite([_task(task) for task in standing.tasks], agents).changed(seeds=seeds)
    taken = {cell.agent for cell in standing.cells}
    for one in suite.agents:
        if one.name in taken:
            raise ValueError(f"The board already has an agent named {one.name!r}.")
    # Uniform play is the cheapest proof that the environments are still the board's.
    if changes := differences(standing, [c for c in standing.cells if c.agent == BASELINE], 1):
        raise ValueError(f"This board was made with other environments or data. {changes[0]}")
    newcomers = runner.run(suite, out, jobs, cluster, progress, baseline=False)
    about = {"played": newcomers.about["played"], "placed": [one.name for one in suite.agents]}
    return replace(standing.joined(newcomers), about=standing.about | about)


def staleness(board: Results) -> list[str]:
    """How a board differs from what the code gives now; empty if it is fresh.

    Its tasks and agents must be the full suite's. Then a sample of its cells is played again.
    """
    suite = load_suite("full")
    now = {task.name: (task.env, task.kwargs, list(task.capabilities)) for task in suite.tasks}
    then = {task.name: (task.env, task.kwargs, task.capabilities) for task in board.tasks}
    changed = [name for name in now | then if now.get(name) != then.get(name)]
    agents = {one.name for one in suite.agents} ^ {cell.agent for cell in board.cells}
    if changed or agents:
        return [f"{name} was added, removed or changed." for name in [*changed, *sorted(agents)]]
    return differences(board, sample(board))


def sample(board: Results) -> list[CellRecord]:
    """All the baseline's cells, and of each other agent's quick ones the first and one more."""
    by_agent: dict[str, list[CellRecord]] = {}
    for cell in board.cells:
        # Training a network magnifies rounding, so it repeats on one machine only.
        if cell.runs and cell.runs[-1]["seconds"] < _QUICK and not cell.id.startswith("sb3-"):
            by_agent.setdefault(cell.agent, []).append(cell)
    chosen = by_agent.pop(BASELINE, [])
    for turn, (first, *others) in enumerate(by_agent.values()):
        chosen += [first, others[turn % len(others)]] if others else [first]
    return chosen


def differences(board: Results, cells: Sequence[CellRecord], seeds: int = 3) -> list[str]:
    """Play the cells' first seeds again, and describe those that come out differently.

    Another machine's rounding may flip a near tie, after which an episode takes another course.
    That is rare, whereas changed code moves nearly every seed. So a cell differs only if most
    of its seeds do.
    """
    tasks = {task.name: task for task in board.tasks}
    found = []
    for cell in cells:
        task, runs = tasks[cell.task], cell.runs[:seeds]
        measure = MEASURE[task.track]
        again = runner.evaluate(task.env, cell.id, [run["seed"] for run in runs], task.kwargs)
        moved = [
            f"seed {run['seed']} has {measure} {value:g}, not {run[measure]:g}"
            for run, value in zip(runs, again[measure], strict=True)
            if not math.isclose(value, run[measure], rel_tol=1e-6, abs_tol=1e-9)
        ]
        if 2 * len(moved) > len(runs):
            found.append(f"{cell.agent} on {cell.task}: {moved[0]}.")
    return found


def _task(record: TaskRecord) -> Task:
    # A board is data from elsewhere, so it may name a registered env but no code to load.
    if ":" in record.env:
        raise ValueError(f"The board's task {record.name!r} is not a registered environment.")
    return Task(record.env, record.kwargs, record.name, record.capabilities, record.seeds)
