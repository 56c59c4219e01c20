"""A ridge regression for each arm, updated one reward at a time."""

from typing import NamedTuple

import numpy as np

from contextual_agents.algebra import add_scaled, dot
from contextual_agents.jit import Record, compiled
from contextual_envs import checks
from contextual_envs.checks import Floats

MAX_ENTRIES = 2**28  # arms x covariates^2, which is 2 GB


@compiled
class Ridge(NamedTuple):
    """Penalises the slopes on contexts scaled to [-1, 1], and leaves the intercept free.

    Centring each arm's data keeps the Sherman-Morrison updates accurate whatever the offset.
    """

    counts: Floats
    mean_rewards: Floats
    centres: Floats  # arms x covariates
    slopes: Floats
    inverses: Floats  # of each arm's centred scatter matrix plus the penalty
    offset: Floats
    gain: Floats

    @classmethod
    def new(cls, n_arms: int, dimension: int, ridge: float = 1.0) -> Ridge:
        # On [0, 1] slopes are twice as large, so the same penalty is a quarter.
        penalty = checks.number("ridge", ridge, 1e-8, 1e12) / 4
        checks.integer("Arms x covariates^2", n_arms * dimension**2, 0, MAX_ENTRIES)
        inverses = np.tile(np.eye(dimension) / penalty, (n_arms, 1, 1))
        counts, mean_rewards = np.zeros((2, n_arms))
        centres, slopes = np.zeros((2, n_arms, dimension))
        return cls(counts, mean_rewards, centres, slopes, inverses, *np.zeros((2, dimension)))

    def centre(self, x: Floats, arm: int) -> None:
        for j in range(len(x)):
            self.offset[j] = x[j] - self.centres[arm, j]

    def add(self, x: Floats, arm: int, reward: float, clock: Record) -> None:
        self.centre(x, arm)
        self.counts[arm] += 1
        share, inverse = 1 / self.counts[arm], self.inverses[arm]
        for j in range(len(x)):
            self.gain[j] = dot(inverse[j], self.offset)
        step = (1 - share) / (1 + (1 - share) * dot(self.gain, self.offset))
        surprise = reward - self.mean_rewards[arm]
        residual = surprise - dot(self.slopes[arm], self.offset)
        for j in range(len(x)):
            add_scaled(inverse[j], -step * self.gain[j], self.gain)
            self.slopes[arm, j] += step * residual * self.gain[j]
            self.centres[arm, j] += share * self.offset[j]
        self.mean_rewards[arm] += share * surprise

    def predict(self, x: Floats, means: Floats) -> None:
        for arm in range(len(means)):
            self.centre(x, arm)
            mean = self.mean_rewards[arm] + dot(self.slopes[arm], self.offset)
            means[arm] = mean if self.counts[arm] else np.nan

    def support(self, x: Floats, counts: Floats) -> None:
        for arm in range(len(counts)):
            self.centre(x, arm)
            leverage = 0.0
            for j in range(len(x)):
                leverage += self.offset[j] * dot(self.inverses[arm, j], self.offset)
            counts[arm] = 1 / (1 / self.counts[arm] + max(leverage, 0.0))

    def upkeep(self) -> Ridge:
        return self
