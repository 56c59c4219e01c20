"""Suites as TOML files: the built-in ones, and users' own."""

import contextlib
import fnmatch
import itertools
import math
import os
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import contextual_agents
from contextual_bench.scores import CAPABILITIES
from contextual_bench.suite import (
    MAX_CELLS,
    Entrant,
    Suite,
    Task,
    brief,
    checked_seeds,
    title,
    with_delay,
)
from contextual_envs import checks

BUILT_IN = {path.stem: path for path in sorted(Path(__file__).with_name("suites").glob("*.toml"))}
MAX_BYTES = 1_000_000

Table = dict[str, Any]
_SUITE: Table = {"title": str, "seeds": int | list, "include": list, "envs": list, "agents": list}
_ENTRY: Table = {"id": str, "name": str, "params": dict, "grid": dict}
_ENV = _ENTRY | {"seeds": int | list, "capabilities": list, "agents": list}
_AGENT = _ENTRY | {"max_seeds": int}
_KINDS = {str: "text in quotes", int: "a whole number", list: "a list", dict: "a table"}


def load_suite(suite: str | os.PathLike) -> Suite:
    """A built-in suite by its name, or the one in a TOML file."""
    path = BUILT_IN.get(str(suite), Path(suite).expanduser())
    if not path.is_file():
        if path.suffix:
            raise FileNotFoundError(f"There is no file at {path.absolute()}.")
        raise ValueError(checks.unknown("suite", str(suite), BUILT_IN))
    with _within(path.name):
        top = _read(path)
        tasks, agents = _tasks(top, path.parent), _entrants(top, path.parent)
        if not tasks or not agents:
            raise ValueError(f"{'agents' if tasks else 'envs'} is missing or empty.")
        return Suite(tasks, agents, top.get("seeds", Suite.seeds), top.get("title", path.stem))


def heading(name: str) -> str:
    """A built-in suite's title."""
    return _read(BUILT_IN[name])["title"]


def matching(pattern: str, **options: Any) -> list[Entrant]:
    """The zoo's agents whose names match, each skipping the tasks that it refuses."""
    if not (names := fnmatch.filter(contextual_agents.names(), pattern)):
        raise ValueError(f"No agent's name matches {pattern!r}.")
    return [Entrant(name, optional=True, **options) for name in names]


@contextlib.contextmanager
def _within(key: str) -> Iterator[None]:
    """Put the key in front of any complaint about its value."""
    try:
        yield
    except (ValueError, TypeError, FileNotFoundError) as error:
        raise ValueError(f"{key}: {error}") from None


def _read(path: Path) -> Table:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"A suite's file may have at most {MAX_BYTES:,} bytes.")
    try:
        return _checked(tomllib.loads(path.read_text("utf-8-sig")), _SUITE)
    except UnicodeDecodeError:
        raise ValueError("TOML must be saved as UTF-8, and this file is not.") from None


def _checked(table: Any, kinds: Table) -> Table:
    if not isinstance(table, dict):
        raise ValueError(f"This must be an id in quotes, or a table, not {table!r}.")
    for key, value in table.items():
        if key not in kinds:
            advice = " Keywords go under params." if "params" in kinds else ""
            raise ValueError(checks.unknown("key", key, kinds) + advice)
        if not isinstance(value, kinds[key]):
            wanted = _KINDS.get(kinds[key], "a count or a list")
            raise ValueError(f"{key} must be {wanted}, not {value!r}.")
    return table


def _entry(given: Any, kinds: Table, folder: Path) -> Table:
    entry = _checked({"id": given} if isinstance(given, str) else given, kinds)
    if "id" not in entry:
        raise ValueError("The key id is missing.")
    return entry | {"id": _beside(entry["id"], folder)} if ".py:" in entry["id"] else entry


def _beside(value: Any, folder: Path) -> Any:
    """Files are named relative to the suite's own."""
    is_path = isinstance(value, str) and Path(value).suffix
    return str(folder / Path(value).expanduser()) if is_path else value


def _combinations(entry: Table) -> Iterator[tuple[Table, Table]]:
    """Every point of the grid: all its keywords, and those that vary."""
    params, grid = entry.get("params", {}), entry.get("grid", {})
    for key, values in grid.items():
        if not isinstance(values, list) or not values:
            raise ValueError(f"grid.{key} must be a non-empty list, not {values!r}.")
        if key in params:
            raise ValueError(f"{key} is in both params and grid.")
    checks.integer("The size of grid", math.prod(map(len, grid.values())), 1, MAX_CELLS)
    for values in itertools.product(*grid.values()):
        varied = dict(zip(grid, values, strict=True))
        yield params | varied, varied


def _tasks(top: Table, folder: Path) -> list[Task]:
    tasks: list[Task] = []
    for index, given in enumerate(top.get("envs", [])):
        with _within(f"envs[{index}]"):
            tasks += _tasks_of(_entry(given, _ENV, folder), folder)
            checks.integer("The number of tasks", len(tasks), 1, MAX_CELLS)
    with _within("include"):
        for name in top.get("include", []):
            path = BUILT_IN[checks.choice("built-in suite", name, BUILT_IN)]
            other = _read(path)
            seeds = None if "seeds" in top else other["seeds"]
            tasks += [
                replace(task, seeds=task.seeds or seeds, agents=None)
                for task in _tasks(other, path.parent)
            ]
    return tasks


def _tasks_of(entry: Table, folder: Path) -> Iterator[Task]:
    tags = [checks.choice("capability", tag, CAPABILITIES) for tag in entry.get("capabilities", [])]
    seeds = checked_seeds(entry["seeds"]) if "seeds" in entry else None
    for kwargs, varied in _combinations(entry):
        if "data" in kwargs:
            kwargs["data"] = _beside(kwargs["data"], folder)
        parts = [f"{key}={brief(value)}" for key, value in varied.items() if key != "delay"]
        name = with_delay(", ".join([entry["name"], *parts]), kwargs) if "name" in entry else ""
        yield Task(entry["id"], kwargs, name, tags, seeds, entry.get("agents"))


def _entrants(top: Table, folder: Path) -> list[Entrant]:
    entrants: list[Entrant] = []
    for index, given in enumerate(top.get("agents", [])):
        with _within(f"agents[{index}]"):
            entry = _entry(given, _AGENT, folder)
            new = list(_entrants_of(entry))
            # A later entry replaces what a pattern brought in.
            names = {one.name for one in new}
            entrants = [one for one in entrants if not (one.optional and one.name in names)] + new
            checks.integer("The number of agents", len(entrants), 0, MAX_CELLS)
    return entrants


def _entrants_of(entry: Table) -> Iterator[Entrant]:
    max_seeds = entry.get("max_seeds")
    for params, varied in _combinations(entry):
        if "*" not in entry["id"]:
            name = title(entry["name"], varied) if "name" in entry else ""
            yield Entrant(entry["id"], params, name, max_seeds)
        elif "name" in entry:
            raise ValueError("A pattern stands for several agents, so it takes no name.")
        else:
            yield from matching(entry["id"], params=params, max_seeds=max_seeds)
