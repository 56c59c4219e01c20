"""Agents by name. Every module in `zoo` is found, so adding one takes a file and a decorator."""

import functools
import importlib
import pkgutil
from collections.abc import Callable
from typing import Any

import gymnasium as gym

from contextual_agents.problem import Problem
from contextual_envs import checks

_classes: dict[str, type] = {}


def register[Class: type](name: str) -> Callable[[Class], Class]:
    """Make an agent class known to `make` under this name."""

    def add(cls: Class) -> Class:
        if _classes.get(name, cls).__module__ != cls.__module__:
            raise ValueError(f"The name {name!r} is taken by {_classes[name].__module__}.")
        _classes[name] = cls
        return cls

    return add


def names() -> list[str]:
    """The name of every agent."""
    _discover()
    return sorted(_classes)


def agent_class(name: str) -> Any:
    return _classes[checks.choice("agent", name, names())]


def make(
    name: Any, env: gym.Env, seed: int | None = None, *, bounds: Any = None, **params: Any
) -> Any:
    """Build an agent for `env`, from its name or from any callable `(problem, seed, **params)`.

    `bounds=(low, high)` gives the range of the contexts, where the env's Box does not.
    """
    build = name if callable(name) else agent_class(name)
    return build(Problem.of(env, bounds), seed, **params)


@functools.cache
def _discover() -> None:
    zoo = importlib.import_module("contextual_agents.zoo")
    for module in pkgutil.iter_modules(zoo.__path__, prefix=f"{zoo.__name__}."):
        importlib.import_module(module.name)
