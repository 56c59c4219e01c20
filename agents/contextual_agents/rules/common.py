"""Steps that most rules share."""

import math
from typing import Any

import numpy as np

from contextual_agents.jit import Record, compiled, helper
from contextual_envs.checks import Floats


@helper
def draw(chances: Floats, rng: np.random.Generator) -> int:
    """An arm with these probabilities; never one that has none, whatever the rounding."""
    left, chosen = rng.random(), 0
    for arm in range(len(chances)):
        chosen = arm if (chances[arm] > 0) & (left >= 0) else chosen
        left -= chances[arm]
    return chosen


@helper
def favour_unknown(means: Floats, chances: Floats) -> bool:
    """Share the chances among the arms with no estimate, if there are any."""
    unknown = 0
    for arm in range(len(means)):
        unknown += math.isnan(means[arm])
    if unknown:
        for arm in range(len(means)):
            chances[arm] = math.isnan(means[arm]) / unknown
    return unknown > 0


@helper
def largest(scores: Floats) -> float:
    best = -np.inf
    for arm in range(len(scores)):
        best = scores[arm] if scores[arm] > best else best
    return best


@helper
def favour_best(scores: Floats, each_other: float, chances: Floats) -> None:
    """Give the best arm all but `each_other` for each other arm. Tied arms share equally."""
    best, ties = largest(scores), 0
    for arm in range(len(scores)):
        ties += scores[arm] == best
    each_best = (1 - (len(scores) - ties) * each_other) / ties
    for arm in range(len(scores)):
        chances[arm] = each_best if scores[arm] == best else each_other


def rule[Class: type](cls: Class) -> Class:
    """`@compiled`, after adding the usual methods that the class does not write itself.

    `choose` draws from its `distribution`. `update`, `estimates` and `upkeep` pass on to its
    `estimator`, if it has one.
    """
    usual: list[Any] = (
        [choose, update, estimates, upkeep] if hasattr(cls, "estimator") else [choose]
    )
    for method in usual:
        if not hasattr(cls, method.__name__):
            setattr(cls, method.__name__, method)
    return compiled(cls)


def choose(self: Any, x: Floats, clock: Record, rng: np.random.Generator) -> int:
    self.distribution(x, clock)
    return draw(self.chances, rng)


def update(
    self: Any, x: Floats, arm: int, reward: float, round: int, delay: int, clock: Record
) -> None:
    self.estimator.add(x, arm, reward, clock)


def estimates(self: Any, x: Floats, clock: Record, means: Floats) -> None:
    self.estimator.predict(x, means)


def upkeep(self: Any, clock: Record) -> Any:
    return self._replace(estimator=self.estimator.upkeep())
