"""What to run: tasks, the agents entered for them, and seeds."""

import collections
import itertools
import json
import os
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Number
from pathlib import Path
from typing import Any, Self

import gymnasium as gym

import contextual_agents
import contextual_envs
from contextual_bench.user_code import InFile, loaded, named
from contextual_envs import checks

MAX_SEEDS = 1_000_000
MAX_CELLS = 10_000
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_DELAY = ", delay "


def checked_seeds(seeds: int | Iterable[int]) -> Sequence[int]:
    """A count n stands for seeds 0 to n - 1."""
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        return range(checks.integer("seeds", seeds, 1, MAX_SEEDS))
    first = itertools.islice(seeds, MAX_SEEDS + 1)
    listed = [checks.integer("A seed", seed, 0, 2**63 - 1) for seed in first]
    checks.integer("The number of seeds", len(listed), 1, MAX_SEEDS)
    _refuse_repeats("seed", listed, "A repeat would narrow the intervals falsely.")
    return listed


def plain(value: Any) -> Any:
    """A setting as JSON data, to be shown. What has no such form is given by its name."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, InFile):
        return f"{value.file}:{value.name}"
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, contextual_envs.delays.Delay):
        kind = getattr(value, "kind", type(value).__name__)
        return plain({"kind": kind} | vars(value))
    if isinstance(value, Number) and hasattr(value, "item"):
        return value.item()
    return getattr(value, "__name__", type(value).__name__)


def brief(value: Any) -> str:
    """A setting in a few characters: `lost(p=0.5)` for a delay law, say."""
    value = plain(value)
    if isinstance(value, dict) and "kind" in value:
        return title(str(value.pop("kind")), value)
    text = value if isinstance(value, str) and not _CONTROL.search(value) else json.dumps(value)
    # The checksum keeps apart the names of tasks that differ only further on.
    return text if len(text) <= 80 else f"{text[:60]}... #{zlib.crc32(text.encode()):08x}"


def title(name: str, settings: Mapping[str, Any]) -> str:
    listed = ", ".join(f"{key}={brief(value)}" for key, value in settings.items())
    return f"{name}({listed})" if listed else name


def problem_name(name: str) -> str:
    """A task's name without its delay."""
    return name.partition(_DELAY)[0]


def with_delay(name: str, kwargs: Mapping[str, Any]) -> str:
    """A task's name, ending in its delay and no other."""
    problem = problem_name(name)
    return f"{problem}{_DELAY}{brief(kwargs['delay'])}" if "delay" in kwargs else problem


def env_name(env: Any) -> str:
    if isinstance(env, InFile):
        return env.name
    return str(plain(env)).removeprefix("contextual_envs/").removesuffix("-v0")


@dataclass
class Task:
    """An environment with its keywords.

    `env` is a Gymnasium id, a short name such as "SineSixArm", "file.py:Name", or a function of
    `kwargs` that returns an env. `seeds` replaces the suite's, and `agents` admits only the
    entrants with those names. Curves are kept at log-spaced rounds and at the rounds `at`.
    """

    env: Any
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""
    capabilities: Sequence[str] = ()
    seeds: Any = None
    agents: Sequence[str] | None = None
    at: Sequence[int] = ()

    def __post_init__(self) -> None:
        self.env = named(self.env)
        if isinstance(self.env, str):
            self.env = _env_id(self.env)
        elif not callable(loaded(self.env)):
            raise TypeError(f"env must be an id, or a function that makes one, not {self.env!r}.")
        self.kwargs = dict(self.kwargs)
        others = {key: value for key, value in self.kwargs.items() if key != "delay"}
        if isinstance(others.get("data"), str | os.PathLike):
            others["data"] = Path(others["data"]).name
        self.name = _text(self.name or with_delay(title(env_name(self.env), others), self.kwargs))
        self.seeds = None if self.seeds is None else checked_seeds(self.seeds)
        self.at = [checks.integer("A round in at", number, 1) for number in self.at]
        # Kept here because worker processes do not share this one's registry.
        self.spec = gym.registry.get(self.env) if isinstance(self.env, str) else None

    def make(self) -> gym.Env:
        if isinstance(self.env, str):
            return gym.make(self.spec or self.env, **self.kwargs)
        return loaded(self.env)(**self.kwargs)


@dataclass
class Entrant:
    """An agent with its parameters.

    `agent` is a name, "file.py:Name", or a class or function `(problem, seed, **params)`. It plays
    at most `max_seeds` seeds of a task. If it is `optional`, then lacking its extra or refusing a
    task when it is built counts as not run, and not as failed.
    """

    agent: Any
    params: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""
    max_seeds: int | None = None
    optional: bool = False

    def __post_init__(self) -> None:
        self.agent, self.params = named(self.agent), dict(self.params)
        # A name is looked up here, because workers know nothing that a user has registered.
        by_name = isinstance(self.agent, str)
        self.maker = contextual_agents.agent_class(self.agent) if by_name else self.agent
        if not callable(self.factory()):
            raise TypeError(
                f"agent must be a name, or a class or function (problem, seed), not {self.agent!r}."
            )
        label = self.agent.name if isinstance(self.agent, InFile) else plain(self.agent)
        self.name = _text(self.name or title(label, self.params))
        if self.max_seeds is not None:
            self.max_seeds = checks.integer("max_seeds", self.max_seeds, 1)

    def factory(self) -> Any:
        return loaded(self.maker)


@dataclass
class Suite:
    """Every agent plays every task of its track. Ids and names may stand for tasks and entrants."""

    tasks: Sequence[Any]
    agents: Sequence[Any]
    seeds: Any = 20
    title: str = "Results"

    def __post_init__(self) -> None:
        for what, given in (("tasks", self.tasks), ("agents", self.agents)):
            if not isinstance(given, list | tuple) or not given:
                raise ValueError(f"A suite's {what} must be a non-empty list, not {given!r}.")
        checks.integer("Tasks times agents", len(self.tasks) * len(self.agents), 1, MAX_CELLS)
        self.tasks = [task if isinstance(task, Task) else Task(task) for task in self.tasks]
        self.agents = [one if isinstance(one, Entrant) else Entrant(one) for one in self.agents]
        self.seeds, self.title = checked_seeds(self.seeds), _text(self.title)
        _refuse_repeats("task", [task.name for task in self.tasks], "Give each its own name.")
        _refuse_repeats("agent", [one.name for one in self.agents], "Give each its own name.")
        for task in self.tasks:
            for name in task.agents or ():
                checks.choice(f"agent of {task.name}", name, [one.name for one in self.agents])

    def changed(
        self,
        agents: Sequence[Any] = (),
        delays: Sequence[Any] = (),
        seeds: Any = None,
        horizon: int | None = None,
    ) -> Self:
        """The suite with other agents, seeds or horizon, or with each task under each delay."""
        tasks = {}
        for task in self.tasks:
            for delay in [{"delay": delay} for delay in delays] or [{}]:
                kwargs = task.kwargs | delay | ({} if horizon is None else {"horizon": horizon})
                name = with_delay(task.name, kwargs) if delays else task.name
                tasks[name] = replace(
                    task,
                    kwargs=kwargs,
                    name=name,
                    seeds=task.seeds if seeds is None else None,
                    agents=None if agents else task.agents,
                )
        seeds = self.seeds if seeds is None else seeds
        return replace(self, tasks=list(tasks.values()), agents=agents or self.agents, seeds=seeds)


def _env_id(text: str) -> str:
    if text in gym.registry or ":" in text:  # Gymnasium imports the module of "module:Id-v0"
        return text
    ours = {env_name(env_id): env_id for env_id in contextual_envs.ids()}
    if env_name(text) not in ours:
        raise ValueError(checks.unknown("environment", env_name(text), ours))
    return ours[env_name(text)]


def _text(name: Any) -> str:
    if not isinstance(name, str) or _CONTROL.search(name):
        raise ValueError(f"A name must be one line of text, not {name!r}.")
    return name


def _refuse_repeats(kind: str, values: Iterable[Any], remedy: str) -> None:
    for value, count in collections.Counter(values).items():
        if count > 1:
            raise ValueError(f"The {kind} {value!r} is listed {count} times. {remedy}")
