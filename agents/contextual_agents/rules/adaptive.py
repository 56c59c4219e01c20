"""Exploration for `Randomised` that chooses, at each context, between pi(n) and pi(tau)."""

import math
from typing import Any, NamedTuple

import numpy as np

from contextual_agents.estimators.history import History
from contextual_agents.jit import Record, compiled, record
from contextual_agents.schedules import Schedule
from contextual_envs.checks import Floats


@compiled
class BySupport(NamedTuple):
    """pi(n) where every arm's support is at least `threshold` log n, and else pi(tau)."""

    schedule: Schedule
    threshold: float
    counts: Floats

    def rate(self, estimator: Any, x: Floats, means: Floats, clock: Record) -> float:
        estimator.support(x, self.counts)
        needed, sure = self.threshold * math.log(clock.played + 1), True
        for arm in range(len(means)):
            sure &= self.counts[arm] >= needed
        return self.schedule.at(clock.played + 1 if sure else clock.observed)


@compiled
class ByMargin(NamedTuple):
    """pi(n) where the leader beats the runner-up by `threshold` standard errors, and else pi(tau).

    An estimate's squared standard error is the variance of all observed rewards over its support.
    """

    schedule: Schedule
    threshold: float
    counts: Floats
    book: Record

    @classmethod
    def new(cls, schedule: Schedule, threshold: float, n_arms: int) -> ByMargin:
        return cls(schedule, threshold, np.zeros(n_arms), record(seen=0, mean=0.0, scatter=0.0))

    def variance(self, history: History) -> float:
        book = self.book
        while book.seen < history.book.kept:
            surprise = history.rewards[book.seen] - book.mean
            book.seen += 1
            book.mean += surprise / book.seen
            book.scatter += surprise**2 * (1 - 1 / book.seen)
        return book.scatter / book.seen

    def rate(self, estimator: Any, x: Floats, means: Floats, clock: Record) -> float:
        estimator.support(x, self.counts)
        first = second = 0
        for arm in range(1, len(means)):
            if means[arm] > means[first]:
                first, second = arm, first
            elif second == first or means[arm] > means[second]:
                second = arm
        spread = 1 / self.counts[first] + 1 / self.counts[second]
        error = math.sqrt(self.variance(estimator.history) * spread)
        sure = means[first] - means[second] >= self.threshold * error
        return self.schedule.at(clock.played + 1 if sure else clock.observed)
