"""Epsilon-greedy allocation with arm elimination (Kim, Lai and Xu)."""

import math
from typing import Any, NamedTuple

import numpy as np

from contextual_agents.algebra import copy
from contextual_agents.jit import Record, record
from contextual_agents.rules import common
from contextual_agents.schedules import Schedule, stage_for
from contextual_envs import checks
from contextual_envs.checks import Floats


@common.rule
class Elimination(NamedTuple):
    """With t rewards observed, n_i the first power of `base` from t up, and m the estimates:

    1. Leaders are within sqrt(2 log t / t) of the best estimate m*.
    2. Arm j's evidence sums (m* - m_j)^2 / ((y - m_j)^2 + (y - m*)^2) over its rewards y as a
       non-leader, with the estimates from just before y arrived.
    3. A non-leader survives while its evidence is at most log(n_i / n_j), n_j being its rewards.
    4. Play a survivor with probability `epsilon`, if there is one, and otherwise a leader.

    An arm with no estimate is played first.
    """

    estimator: Any
    epsilon: float
    base: float
    counts: Floats
    evidence: Floats
    allowance: Floats  # log(n_i / n_j)
    book: Record
    place: Floats  # where `means` was predicted, while `book.fresh`
    means: Floats
    chances: Floats

    @classmethod
    def new(
        cls, estimator: Any, n_arms: int, dimension: int, epsilon: float, base: float
    ) -> Elimination:
        epsilon = checks.number("epsilon", epsilon, 0, 1)
        counts, evidence, allowance, means, chances = np.zeros((5, n_arms))
        book, place = record(stage=1.0, margin=0.0, fresh=False), np.zeros(dimension)
        return cls(
            estimator, epsilon, base, counts, evidence, allowance, book, place, means, chances
        )

    def look(self, x: Floats) -> None:
        """Predict at x. Without delay, a reward finds its decision's prediction still here."""
        same = self.book.fresh
        for j in range(len(x)):
            same &= x[j] == self.place[j]
        if not same:
            self.estimator.predict(x, self.means)
            copy(self.place, x)
            self.book.fresh = True

    def distribution(self, x: Floats, clock: Record) -> None:
        self.look(x)
        means, chances = self.means, self.chances
        if common.favour_unknown(means, chances):
            return
        best, leaders, survivors = common.largest(means), 0, 0
        for arm in range(len(means)):
            leads = best - means[arm] <= self.book.margin
            leaders += leads
            survivors += (not leads) & (self.evidence[arm] <= self.allowance[arm])
        each_leader = (1 - self.epsilon if survivors else 1.0) / leaders
        each_survivor = self.epsilon / max(survivors, 1)
        for arm in range(len(means)):
            chance = each_survivor if self.evidence[arm] <= self.allowance[arm] else 0.0
            chances[arm] = each_leader if best - means[arm] <= self.book.margin else chance

    def update(
        self, x: Floats, arm: int, reward: float, round: int, delay: int, clock: Record
    ) -> None:
        self.look(x)
        book, best, mean = self.book, common.largest(self.means), self.means[arm]
        if best - mean > book.margin:
            self.evidence[arm] += (best - mean) ** 2 / ((reward - mean) ** 2 + (reward - best) ** 2)
        self.estimator.add(x, arm, reward, clock)
        self.counts[arm] += 1
        book.fresh = False
        book.margin = math.sqrt(2 * math.log(clock.observed) / clock.observed)
        self.allowance[arm] = math.log(book.stage / self.counts[arm])
        if clock.observed > book.stage:
            book.stage = stage_for(clock.observed, book.stage, self.base)
            for other in range(len(self.counts)):
                self.allowance[other] = math.log(book.stage / max(self.counts[other], 1.0))


class Stages(NamedTuple):
    """The paper's stages n_i = base^i, and its bandwidth b = bandwidth n_i^-1/5 at each."""

    bandwidth: Schedule
    base: float

    @classmethod
    def checked(cls, bandwidth: float, base: float) -> Stages:
        schedule = Schedule(checks.number("bandwidth", bandwidth, 1e-3, 1e3), 1 / 5)
        return cls(schedule, checks.number("base", base, 1.1, 10))
