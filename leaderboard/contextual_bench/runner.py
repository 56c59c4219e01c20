"""`evaluate` plays one agent on one environment, and `run` a whole suite."""

import os
import platform
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

import contextual_agents
from contextual_bench import fingerprint, results
from contextual_bench.schedule import Cell, fill
from contextual_bench.scores import BASELINE
from contextual_bench.store import FORMAT, Store
from contextual_bench.suite import Entrant, Suite, Task, checked_seeds, plain
from contextual_bench.suite_file import load_suite
from contextual_bench.workers import Workers, workers_for
from contextual_envs.checks import Ints

CURVE_POINTS = 64
_NOT_FINAL = ("rounds", "seconds")


def evaluate(
    env_id: Any,
    agent: Any,
    seeds: int | Iterable[int] = range(100),
    env_kwargs: Mapping[str, Any] | None = None,
    agent_kwargs: Mapping[str, Any] | None = None,
    jobs: int | None = 1,
) -> pd.DataFrame:
    """A row for each seed, which seeds both the env and the agent.

    The columns are `seed`, `regret`, `inferior` and `observed`, or on `GoodArm` `seed`, `pulls`
    and `outcome`. `agent` is a name, "file.py:Name", or a class or function `(problem, seed)`.
    `jobs=None` uses every core. An exception is raised again with its env and seed in a note.
    """
    task, entrant = Task(env_id, env_kwargs or {}), Entrant(agent, agent_kwargs or {})
    cell = Cell(task, entrant, checked_seeds(seeds), np.arange(0))
    with workers_for(jobs) as workers:
        for _, outcome in fill([cell], workers):
            if failure := outcome.failure:
                if failure.error.__traceback__ is None:  # it came from another process
                    failure.error.add_note(failure.traceback.rstrip())
                failure.error.add_note(f"In {entrant.name} on {task.name}, seed {failure.seed}.")
                raise failure.error
    rows = [cell.rows[seed] for seed in cell.seeds]
    return pd.DataFrame({k: [row[k] for row in rows] for k in rows[0] if k not in _NOT_FINAL})


def run(
    suite: Suite | str | os.PathLike,
    out: str | os.PathLike | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: bool = False,
    baseline: bool = True,
) -> results.Results:
    """Play a suite, given as a `Suite`, a built-in one's name or a TOML file.

    Seeds are stored under `out` as they finish, and those already there are not played again.
    `jobs` defaults to every core; `cluster` is a Dask scheduler's address. `baseline` adds the
    `uniform` agent, which scores are relative to. An agent's exception is kept in the results'
    `failures`, and does not stop the others.
    """
    suite = suite if isinstance(suite, Suite) else load_suite(suite)
    records = {task.name: _inspect(task, task.seeds or suite.seeds) for task in suite.tasks}
    cells = _pair(suite, records, baseline)
    with workers_for(jobs, cluster) as workers:
        played = _play(cells, workers, None if out is None else Store(Path(out)), progress)
    entered = {cell.task.name for cell in cells}
    tasks = [record for name, record in records.items() if name in entered]
    return results.Results.collect(suite.title, tasks, cells, _provenance() | {"played": played})


def _play(cells: list[Cell], workers: Workers, store: Store | None, progress: bool) -> int:
    """Fill the cells from the store and then by playing; count the episodes played."""
    if store:
        keys, provenance = _keys(cells), _provenance()
        for cell in cells:
            cell.rows = store.rows(keys[cell])
    left = {cell: len(cell.missing()) for cell in cells}
    wanted, played = sum(len(cell.seeds) for cell in cells), 0
    stored = wanted - sum(left.values())
    look = {"unit": "run", "smoothing": 0, "mininterval": 0.5, "miniters": 1}
    with tqdm(total=wanted, initial=stored, disable=not progress, **look) as bar:
        bar.set_postfix_str("compiling agents that are new here" if stored < wanted else "")
        for cell, outcome in fill(cells, workers):
            if store and outcome.rows:
                store.add(keys[cell], outcome.rows, provenance | _about(cell))
            played += len(outcome.rows)
            settled = left[cell] if cell.failure else len(outcome.rows)
            left[cell] -= settled
            bar.set_postfix_str(cell.entrant.name, refresh=False)
            bar.update(settled)
    return played


def _inspect(task: Task, seeds: Sequence[int]) -> results.TaskRecord:
    """Make the env once here, so that a bad keyword or file stops the run before it starts."""
    try:
        with task.make() as env:
            problem = contextual_agents.Problem.of(env)
    except Exception as error:
        error.add_note(f"In the task {task.name}.")
        raise
    return results.TaskRecord(
        name=task.name,
        env=plain(task.env),
        kwargs=plain(task.kwargs),
        track=problem.track,
        capabilities=list(task.capabilities),
        horizon=problem.horizon,
        seeds=list(seeds),
    )


def _pair(suite: Suite, records: dict[str, results.TaskRecord], baseline: bool) -> list[Cell]:
    tracks = {record.track for record in records.values()}
    usual = "regret" if "regret" in tracks else "good-arm"
    track = {one.name: getattr(one.factory(), "track", usual) for one in suite.agents}
    for one in suite.agents:
        if track[one.name] not in tracks and not one.optional:
            raise ValueError(
                f"{one.name} is a {track[one.name]} agent, but these are all {usual} environments."
            )
    cells = []
    for task in suite.tasks:
        record = records[task.name]
        entrants = [
            one
            for one in suite.agents
            if track[one.name] == record.track and (task.agents is None or one.name in task.agents)
        ]
        names = [one.name for one in entrants]
        if baseline and names and record.track == "regret" and BASELINE not in names:
            entrants.append(Entrant(BASELINE))
        at = _checkpoints(task, record)
        cells += [Cell(task, one, record.seeds[: one.max_seeds], at) for one in entrants]
    if not cells:
        raise ValueError("None of these agents plays any of these environments.")
    return cells


def _checkpoints(task: Task, record: results.TaskRecord) -> Ints:
    if record.track != "regret" or record.horizon is None:
        return np.arange(0)
    spaced = np.geomspace(1, record.horizon, CURVE_POINTS).round()
    rounds = np.unique(np.append(spaced, task.at).astype(np.int64))
    return rounds[rounds <= record.horizon]


def _keys(cells: list[Cell]) -> dict[Cell, str]:
    """Each cell's fingerprint. Names and seeds are no part of it, so they may change freely."""
    tasks, entrants, keys = {}, {}, {}
    shared = FORMAT, fingerprint.code_digest()
    for cell in cells:
        task, entrant = cell.task, cell.entrant
        if task.name not in tasks:
            with task.make() as env:
                made = [type(env), type(env.unwrapped), task.spec and task.spec.kwargs]
            tasks[task.name] = fingerprint.fingerprint([task.env, task.kwargs, made, cell.at])
        if entrant.name not in entrants:
            libraries = fingerprint.versions(str(plain(entrant.agent)))
            entrants[entrant.name] = fingerprint.fingerprint(
                [entrant.maker, entrant.params, libraries]
            )
        keys[cell] = fingerprint.fingerprint([shared, tasks[task.name], entrants[entrant.name]])
    return keys


def _provenance() -> dict[str, Any]:
    return {
        "code": fingerprint.code_digest(),
        "versions": fingerprint.versions() | {"python": platform.python_version()},
        "machine": f"{platform.system()} {platform.machine()}",
    }


def _about(cell: Cell) -> dict[str, Any]:
    return {
        "env": plain(cell.task.env),
        "kwargs": plain(cell.task.kwargs),
        "agent": plain(cell.entrant.agent),
        "params": plain(cell.entrant.params),
        "at": cell.at.tolist(),
    }
