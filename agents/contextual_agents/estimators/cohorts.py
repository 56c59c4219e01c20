"""Decisions summed by arm and by when they were made, so that all can be reweighted at once."""

from typing import NamedTuple

import numpy as np

from contextual_agents.algebra import add_scaled, copy, fill
from contextual_agents.estimators.delay_laws import DelayLaws
from contextual_agents.estimators.ridge import MAX_ENTRIES
from contextual_agents.jit import compiled
from contextual_envs import checks
from contextual_envs.checks import Floats, Ints

MOST, FEWEST = 48, 8  # cohorts to a window: fewer, where each is large
_NUMBERS = 2**22


@compiled
class Cohorts(NamedTuple):
    """Sums of z z' in a ring of cohorts. z starts with a 1, so a sum starts with its count."""

    span: int
    width: int  # rounds to a cohort
    labels: Ints  # arms x slots: the cohort that each slot holds
    rounds: Floats  # arms x slots: the sum of its decisions' rounds
    sums: Floats  # arms x slots x features^2
    settled: Floats  # arms x features^2, of decisions whose outcome is known
    abandoned: Floats  # arms x bins: the ages that an earlier episode's pending decisions missed

    @classmethod
    def new(cls, n_arms: int, features: int, laws: DelayLaws) -> Cohorts:
        size, span = features**2, int(laws.span)
        count = min(max(_NUMBERS // (n_arms * size), FEWEST), MOST, span)
        checks.integer("Arms x (covariates + 1)^2", n_arms * size, 0, MAX_ENTRIES // (FEWEST + 4))
        ring = n_arms, count + 1
        sums = np.zeros(ring), np.zeros((*ring, size)), np.zeros((n_arms, size))
        return cls(span, -(-span // count), np.zeros(ring, np.int64), *sums, 0 * laws.passed)

    def add(self, z: Floats, arm: int, round: int, now: int) -> None:
        if now - round >= self.span:
            self.add_to(self.settled[arm], z, 1.0)
            return
        label = round // self.width
        slot = label % self.labels.shape[1]
        if self.labels[arm, slot] != label:
            add_scaled(self.settled[arm], 1.0, self.sums[arm, slot])
            fill(self.sums[arm, slot], 0.0)
            self.labels[arm, slot], self.rounds[arm, slot] = label, 0.0
        self.add_to(self.sums[arm, slot], z, 1.0)
        self.rounds[arm, slot] += round

    def settle(self, z: Floats, arm: int, round: int, now: int) -> None:
        """Count a decision in full, as its outcome is known before its window has closed."""
        if now - round < self.span:
            slot = round // self.width % self.labels.shape[1]
            self.add_to(self.sums[arm, slot], z, -1.0)
            self.rounds[arm, slot] -= round
            self.add_to(self.settled[arm], z, 1.0)

    def add_to(self, total: Floats, z: Floats, weight: float) -> None:
        for j in range(len(z)):
            add_scaled(total[j * len(z) :], weight * z[j], z)

    def age(self, arm: int, slot: int, now: int) -> float:
        return now - self.rounds[arm, slot] / self.sums[arm, slot, 0]

    def expose(self, laws: DelayLaws, arm: int, now: int) -> None:
        """Tell `laws` how many of the arm's decisions have reached each age."""
        passed = laws.passed[arm]
        fill(passed, self.settled[arm, 0])
        add_scaled(passed, -1.0, self.abandoned[arm])
        for slot in range(self.labels.shape[1]):
            if self.sums[arm, slot, 0] > 0:
                laws.expose(passed, self.age(arm, slot, now), self.sums[arm, slot, 0])

    def weigh(self, laws: DelayLaws, arm: int, now: int, total: Floats) -> None:
        """The sum of z z', each weighted by the chance that a conversion would have shown."""
        copy(total, self.settled[arm])
        for slot in range(self.labels.shape[1]):
            if self.sums[arm, slot, 0] > 0:
                add_scaled(total, laws.cdf(arm, self.age(arm, slot, now)), self.sums[arm, slot])

    def abandon(self, laws: DelayLaws, now: int) -> None:
        """Keep the evidence of the pending decisions as it stands, since no more will come."""
        for arm, settled in enumerate(self.settled):
            self.expose(laws, arm, now)
            self.weigh(laws, arm, now, settled)
            self.abandoned[arm] = settled[0] - laws.passed[arm]
        self.sums.fill(0.0)
        self.rounds.fill(0.0)
