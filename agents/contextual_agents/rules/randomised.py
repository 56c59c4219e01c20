"""Randomised allocation: the best estimate, and each other arm with a small probability."""

from typing import Any, NamedTuple

import numpy as np

from contextual_agents.algebra import fill
from contextual_agents.jit import Record, compiled
from contextual_agents.rules import common
from contextual_agents.schedules import Schedule
from contextual_envs import checks
from contextual_envs.checks import Floats


@compiled
class ByRound(NamedTuple):
    """pi(n), with n the round from 1."""

    schedule: Schedule

    def rate(self, estimator: Any, x: Floats, means: Floats, clock: Record) -> float:
        return self.schedule.at(clock.played + 1)


@compiled
class ByRewards(NamedTuple):
    """pi(tau), with tau the number of rewards observed."""

    schedule: Schedule

    def rate(self, estimator: Any, x: Floats, means: Floats, clock: Record) -> float:
        return self.schedule.at(clock.observed)


@compiled
class Fixed(NamedTuple):
    """A constant: `epsilon` in all, shared by the arms other than the best."""

    epsilon: float

    @classmethod
    def checked(cls, epsilon: float) -> Fixed:
        return cls(checks.number("epsilon", epsilon, 0, 1))

    def rate(self, estimator: Any, x: Floats, means: Floats, clock: Record) -> float:
        return self.epsilon / max(len(means) - 1, 1)


@common.rule
class Randomised(NamedTuple):
    """Round robin for `opening` rounds, then any arm with no estimate, and else the best.

    Each other arm has the probability that `exploration` gives, or 1 / arms if that is less.
    """

    estimator: Any
    exploration: Any
    opening: int
    means: Floats
    chances: Floats

    @classmethod
    def new(cls, estimator: Any, n_arms: int, exploration: Any, opening: int = 0) -> Randomised:
        opening = checks.integer("opening", opening, 0, checks.MAX_HORIZON)
        return cls(estimator, exploration, opening, np.zeros(n_arms), np.zeros(n_arms))

    def distribution(self, x: Floats, clock: Record) -> None:
        means, chances = self.means, self.chances
        if clock.played < self.opening:
            fill(chances, 0.0)
            chances[clock.played % len(chances)] = 1.0
            return
        self.estimator.predict(x, means)
        if not common.favour_unknown(means, chances):
            rate = self.exploration.rate(self.estimator, x, means, clock)
            common.favour_best(means, min(rate, 1 / len(means)), chances)
