"""A log as a data frame with a row for each decision, and back."""

import collections
import math
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from contextual_agents.base import Agent
from contextual_agents.problem import Problem
from contextual_agents.recording.log import Decision, Log
from contextual_envs import checks
from contextual_envs.checks import Floats


def warm_start(agent: Any, history: Any, context: Sequence[str] | None = None) -> None:
    """Teach an agent, before its first `act`, from decisions that were logged earlier.

    `history` is a data frame with a row for each decision, oldest first: `arm`, `reward` (missing
    while pending), `delay` in rounds (optional) and the columns that `context` names, by default
    `context_0`, `context_1`... Row i of n is round i - n, so a pending reward is later given as
    `Feedback(i - n, ...)`. If a row is refused, nothing is learnt.
    """
    problem = getattr(agent, "problem", None)
    if isinstance(agent, Agent) and (agent.round or agent._logged):
        raise ValueError("warm_start needs a new agent, or one that has just had begin_episode().")
    log = from_frame(history, context, problem if isinstance(problem, Problem) else None)
    log.teach(agent, log.events)


def to_frame(log: Log, round_zero: int) -> Any:
    import pandas as pd

    size, names = len(log.decisions), _reward_columns(log.problem)
    rewards, delays = np.full((size, len(names)), np.nan), np.full(size, np.nan)
    for event in log.events:
        for row, reward, delay in () if isinstance(event, Decision) else event:
            rewards[row], delays[row] = reward, delay
    contexts = np.reshape([d.context for d in log.decisions], (size, log.problem.dimension))
    columns = {
        "id": [decision.id for decision in log.decisions],
        "round": np.arange(size) - round_zero,
        "arm": np.array([decision.arm for decision in log.decisions], np.int64),
        "propensity": np.array([decision.propensity for decision in log.decisions], float),
        **dict(zip(names, rewards.T, strict=True)),
        "delay": pd.array(delays, dtype="Int64"),
        **{f"context_{j}": column for j, column in enumerate(contexts.T)},
    }
    return pd.DataFrame(columns)


def from_frame(history: Any, context: Sequence[str] | None, problem: Problem | None) -> Log:
    """Each reward follows the decision of the round in which it arrived, or else the last."""
    import pandas as pd

    if not isinstance(history, pd.DataFrame | dict):
        raise TypeError(f"A history must be a data frame, not a {type(history).__name__}.")
    frame = pd.DataFrame(history)
    if frame.columns.has_duplicates:
        raise ValueError("Two of the history's columns have the same name.")
    if "round" in frame and not frame["round"].is_monotonic_increasing:
        raise ValueError("The history must be oldest first: sort it by 'round'.")
    contexts = _contexts(frame, context, problem)
    log = Log(problem or _any_problem(contexts.shape[1]))
    rewards = np.column_stack([_numbers(frame, name) for name in _reward_columns(log.problem)])
    arms, size = _numbers(frame, "arm").tolist(), len(frame)
    delays = _numbers(frame, "delay", 0).tolist()
    propensities = _numbers(frame, "propensity", np.nan).tolist()
    ids = frame["id"].tolist() if "id" in frame else range(size)
    arrived = set(np.flatnonzero(~np.isnan(rewards).all(axis=1)).tolist())
    due = collections.defaultdict(list)
    for row, id in enumerate(ids):
        try:
            arm = checks.integer("arm", arms[row], 0, int(log.problem.action_space.n) - 1)
            propensity = None if math.isnan(propensities[row]) else propensities[row]
            log.add_decision(id, arm, propensity, log.shown(contexts[row]))
            if row in arrived:
                (arrival,) = log.checked_arrivals([(row, rewards[row], delays[row])])
                due[min(row + arrival.delay, size - 1)].append(arrival)
        except (TypeError, ValueError) as error:
            raise ValueError(f"Row {row} of the history (from 0): {error}") from None
        if row in due:
            log.add_arrivals(tuple(due.pop(row)))
    return log


def _reward_columns(problem: Problem) -> list[str]:
    return [f"reward_{m}" for m in range(len(problem.thresholds or ()))] or ["reward"]


def _contexts(frame: Any, names: Sequence[str] | None, problem: Problem | None) -> Floats:
    if names is None:
        count = sum(str(name).startswith("context_") for name in frame.columns)
        names = [f"context_{j}" for j in range(count)]
    names = [names] if isinstance(names, str) else list(names)
    if not names or (problem and len(names) != problem.dimension):
        needed = problem.dimension if problem else "at least 1"
        raise ValueError(
            f"The history has {len(names)} context columns and needs {needed}. Name them with "
            "context=[...], or call them context_0, context_1 and so on."
        )
    return np.column_stack([_numbers(frame, name) for name in names])


def _numbers(frame: Any, name: str, default: float | None = None) -> Floats:
    if name not in frame:
        # A default must not stand in for a column that is there but spelt otherwise.
        if default is None or name in (str(column).strip().lower() for column in frame.columns):
            raise ValueError(checks.unknown("history column", name, map(str, frame.columns)))
        return np.full(len(frame), default)
    if frame[name].dtype.kind in "mM":
        raise ValueError(f"The history's {name!r} holds times. Give numbers; delays count rounds.")
    try:
        return frame[name].to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise ValueError(f"The history's {name!r} must hold numbers: {error}.") from None


def _any_problem(dimension: int) -> Problem:
    """For an agent that does not keep its problem: as few limits as a problem can have."""
    box = gym.spaces.Box(-np.inf, np.inf, (dimension,), np.float64)
    return Problem(box, gym.spaces.Discrete(checks.MAX_ARMS), checks.MAX_ARMS)
