"""The search for good arms: pull by an index until a test passes or drops each arm."""

import math
from typing import Any, NamedTuple

import numpy as np

from contextual_agents.jit import Record, compiled, record
from contextual_agents.problem import Problem
from contextual_envs.checks import Floats, Ints

OPEN, DROPPED, PASSED, DECLARED = range(4)


@compiled
class Search(NamedTuple):
    """Pull the open arm of least index, after a pull of each arm in turn if `ranking.sweeps`.

    An arm's shortfalls are its thresholds less its mean rewards, signed so that good is negative.
    After its n-th reward, `test.verdict(arm, shortfalls, n)` returns OPEN, DROPPED or PASSED, and
    its level becomes `ranking.level(shortfalls, n)`. In each round its index is
    `ranking.priority(level, 1 / sqrt(n), pulls, ranking.bonus(clock))`.
    """

    ranking: Any
    test: Any
    thresholds: Floats
    signs: Floats
    find_all: bool
    pulls: Floats
    counts: Floats
    sums: Floats
    levels: Floats  # -inf while an arm is unobserved, and inf once it is settled
    spreads: Floats  # 1 / sqrt(n)
    status: Ints
    book: Record
    shortfalls: Floats

    @classmethod
    def new(cls, problem: Problem, ranking: Any, test: Any) -> Search:
        thresholds, n_arms = np.array(problem.thresholds, dtype=float), problem.n_arms
        return cls(
            ranking,
            test,
            thresholds,
            np.ones_like(thresholds) * (problem.signs or 1.0),
            problem.goal == "all",
            np.zeros(n_arms),
            np.zeros(n_arms),
            np.zeros((n_arms, len(thresholds))),
            np.full(n_arms, -np.inf),
            np.zeros(n_arms),
            np.full(n_arms, OPEN),
            record(open=n_arms, passed=0),
            np.zeros_like(thresholds),
        )

    def choose(self, x: Floats, clock: Record, rng: np.random.Generator) -> int:
        n_arms = len(self.counts)
        if self.book.passed:
            return n_arms + self.announce()
        if not self.book.open:
            return 2 * n_arms
        if self.ranking.sweeps and clock.played < n_arms and not self.counts[clock.played]:
            return clock.played
        bonus, least, chosen, ties = self.ranking.bonus(clock), np.inf, 0, 0
        for arm in range(n_arms):
            index = self.ranking.priority(
                self.levels[arm], self.spreads[arm], self.pulls[arm], bonus
            )
            if index < least:
                least, chosen, ties = index, arm, 1
            elif index == least and index < np.inf:
                ties += 1
                chosen = arm if rng.random() * ties < 1 else chosen
        return chosen

    def played(self, x: Floats, arm: int, round: int, clock: Record) -> None:
        self.pulls[arm] += 1

    def announce(self) -> int:
        arm = 0
        while self.status[arm] != PASSED:
            arm += 1
        if self.find_all:
            self.status[arm] = DECLARED
            self.book.passed -= 1
        return arm

    def update(
        self, x: Floats, arm: int, reward: Floats, round: int, delay: int, clock: Record
    ) -> None:
        if self.status[arm] != OPEN:
            return
        self.counts[arm] += 1
        count = self.counts[arm]
        for m in range(len(reward)):
            self.sums[arm, m] += reward[m]
            self.shortfalls[m] = self.signs[m] * (self.thresholds[m] - self.sums[arm, m] / count)
        self.status[arm] = self.test.verdict(arm, self.shortfalls, count)
        self.levels[arm] = self.ranking.level(self.shortfalls, count)
        self.spreads[arm] = 1 / math.sqrt(count)
        if self.status[arm] != OPEN:
            self.levels[arm] = np.inf
            self.book.open -= 1
            self.book.passed += self.status[arm] == PASSED

    def restart(self, clock: Record) -> None:
        """A new episode needs the answer again, and has nothing pending."""
        self.pulls[:] = self.counts
        self.status[self.status == DECLARED] = PASSED
        self.book["passed"] = (self.status == PASSED).sum()
