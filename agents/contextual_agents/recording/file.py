"""The recorder's file: JSON Lines that hold the log, and nothing of an agent's insides.

docs/recorder.md specifies it. Every later release must read every earlier version.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from contextual_agents.problem import Problem
from contextual_agents.recording.log import Decision, Log
from contextual_envs import checks
from contextual_envs.atomic import write_atomically

FORMAT, VERSION = "contextual-envs recording", 1
# Listed here, so that a change to Problem cannot change the format unnoticed.
_FACTS = ("horizon", "window", "thresholds", "sigma", "epsilon", "signs", "goal")


class Header(NamedTuple):
    agent: str  # a name in the zoo, or a label that is only ever compared and shown
    params: dict[str, Any]
    seed: int
    history: int  # decisions from before the recorder began
    taught: int  # events that the agent is given as history; it plays the rest itself


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(
        f"A recording holds numbers, text, lists and dicts, not {value!r}. Put it inside your own "
        "class or function (problem, seed), and pass that as the agent."
    )


_encode = json.JSONEncoder(default=_plain, allow_nan=False).encode


def as_stored(value: Any) -> Any:
    """`value` as a file would give it back: a tuple becomes a list, say."""
    return json.loads(_encode(value))


def describe(problem: Problem) -> dict[str, Any]:
    box = problem.observation_space
    null = np.array(None)  # JSON has no infinity
    low, high = (np.where(np.isinf(e), null, e.astype(float)).tolist() for e in (box.low, box.high))
    facts = {name: getattr(problem, name) for name in _FACTS}
    return as_stored({"low": low, "high": high, "n_arms": problem.n_arms, **facts})


def problem_from(stored: dict[str, Any]) -> Problem:
    low, high = np.array(stored["low"], float), np.array(stored["high"], float)
    ends = np.where(np.isnan(low), -np.inf, low), np.where(np.isnan(high), np.inf, high)
    facts = {name: stored[name] for name in _FACTS}
    facts |= {name: tuple(fact) for name, fact in facts.items() if isinstance(fact, list)}
    n_arms = stored["n_arms"]
    actions = gym.spaces.Discrete(n_arms if stored["thresholds"] is None else 2 * n_arms + 1)
    return Problem(gym.spaces.Box(*ends, dtype=np.float64), actions, n_arms, **facts)


def write(path: str | os.PathLike, header: Header, log: Log) -> None:
    lines = list(map(_encode, _records(header, log)))
    lines += [_encode({"sha256": _digest(lines)}), ""]
    write_atomically(Path(path), "\n".join(lines).encode())


def read(path: str | os.PathLike) -> tuple[Header, Log]:
    text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    lines = [line for line in map(str.strip, text.split("\n")) if line]
    first = _object(lines[:1])
    if first.get("format") != FORMAT:
        raise ValueError(f"{path} is not a recording, or its first line is damaged.")
    if type(version := first.get("version")) is int and version > VERSION:
        raise ValueError(
            f"{path} has format version {version}, and this release reads up to {VERSION}. "
            "Upgrade contextual-envs."
        )
    if _object(lines[-1:]).get("sha256") != _digest(lines[:-1]):
        raise ValueError(f"{path} is damaged: it was cut short or changed after it was saved.")
    number = 1
    try:
        log = Log(problem_from(first["problem"]))
        for number in range(2, len(lines)):
            _add(log, json.loads(lines[number - 1]))
        number = 1
        return _header(first, log), log
    except (LookupError, TypeError, ValueError, AssertionError, OverflowError) as error:
        cause = f"it lacks {error}." if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is damaged at line {number}: {cause}") from None


def _records(header: Header, log: Log) -> Iterator[dict[str, Any]]:
    about = {"format": FORMAT, "version": VERSION, **header._asdict()}
    yield about | {"problem": describe(log.problem)}
    for event in log.events:
        if isinstance(event, Decision):
            id, arm, propensity, context = event
            yield {"id": id, "arm": arm, "propensity": propensity, "context": context.tolist()}
        else:
            yield {"rewards": [(log.decisions[row].id, *rest) for row, *rest in event]}


def _add(log: Log, record: dict[str, Any]) -> None:
    if "rewards" in record:
        rows = [(log.row_of(id), reward, delay) for id, reward, delay in record["rewards"]]
        log.add_arrivals(log.checked_arrivals(rows))
    else:
        log.add_decision(record["id"], record["arm"], record["propensity"], record["context"])


def _header(first: dict[str, Any], log: Log) -> Header:
    checks.integer("version", first["version"], 1)
    if not isinstance(first["agent"], str) or not isinstance(first["params"], dict):
        raise TypeError("agent must be text, and params an object.")
    return Header(
        first["agent"],
        first["params"],
        checks.integer("seed", first["seed"]),
        checks.integer("history", first["history"], 0, len(log.decisions)),
        checks.integer("taught", first["taught"], 0, len(log.events)),
    )


def _object(line: list[str]) -> dict[str, Any]:
    """The JSON object on a line, or an empty one if there is none."""
    try:
        value = json.loads("".join(line))
    except ValueError, RecursionError:
        return {}
    return value if isinstance(value, dict) else {}


def _digest(lines: list[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()
