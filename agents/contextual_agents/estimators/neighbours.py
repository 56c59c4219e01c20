"""Each arm's rewards by their distance from a context, at a cost that does not grow with them."""

import math
from typing import Any, NamedTuple

import numpy as np

from contextual_agents.algebra import copy, fill, squared_distance
from contextual_agents.estimators.history import FEW_COVARIATES
from contextual_agents.jit import compiled, helper
from contextual_envs.checks import Floats, Ints

SHELLS = 128  # distances are measured in such parts of the unit cube's diagonal
BINS = {1: 128, 2: 24, 3: 10}  # an axis, by the number of covariates
LATEST, _MAX_NUMBERS = 512, 2**25


@helper
def shell_of(x: Floats, other: Floats) -> int:
    return min(int(SHELLS * math.sqrt(squared_distance(x, other) / len(x))), SHELLS - 1)


@compiled
class Rounded(NamedTuple):
    """Keeps every reward, at the centre of its cell in a fixed grid."""

    centres: Floats
    totals: Floats  # cells x (each arm's count, then each arm's sum)
    bins: int

    def add(self, x: Floats, arm: int, reward: float) -> None:
        cell = 0
        for j in range(len(x)):
            cell = cell * self.bins + min(int(x[j] * self.bins), self.bins - 1)
        self.totals[cell, arm] += 1
        self.totals[cell, self.totals.shape[1] // 2 + arm] += reward

    def tally(self, x: Floats, shells: Floats) -> None:
        for cell in range(len(self.centres)):
            shell = shell_of(x, self.centres[cell])
            for column in range(shells.shape[1]):
                shells[shell, column] += self.totals[cell, column]


@compiled
class Latest(NamedTuple):
    """Keeps each arm's latest rewards, with their exact contexts."""

    contexts: Floats  # arms x room x covariates
    rewards: Floats
    counts: Ints

    def add(self, x: Floats, arm: int, reward: float) -> None:
        row = self.counts[arm] % self.rewards.shape[1]
        copy(self.contexts[arm, row], x)
        self.rewards[arm, row] = reward
        self.counts[arm] += 1

    def tally(self, x: Floats, shells: Floats) -> None:
        n_arms, room = self.rewards.shape
        for arm in range(n_arms):
            for row in range(min(self.counts[arm], room)):
                shell = shell_of(x, self.contexts[arm, row])
                shells[shell, arm] += 1
                shells[shell, n_arms + arm] += self.rewards[arm, row]


@compiled
class Neighbours(NamedTuple):
    """After `search`, row i of `balls` covers the rewards within (i + 1) `step` of the context."""

    store: Any
    balls: Floats  # SHELLS x (each arm's count, then each arm's sum)
    step: float

    @classmethod
    def new(cls, n_arms: int, dimension: int) -> Neighbours:
        store: Any
        if dimension <= FEW_COVARIATES:
            bins = BINS[dimension]
            centres = (np.array(list(np.ndindex((bins,) * dimension))) + 0.5) / bins
            store = Rounded(centres, np.zeros((len(centres), 2 * n_arms)), bins)
        else:
            shape = n_arms, min(LATEST, math.ceil(_MAX_NUMBERS / (n_arms * dimension)))
            contexts = np.zeros((*shape, dimension))
            store = Latest(contexts, np.zeros(shape), np.zeros(n_arms, np.int64))
        return cls(store, np.zeros((SHELLS, 2 * n_arms)), math.sqrt(dimension) / SHELLS)

    def search(self, x: Floats) -> None:
        for shell in range(SHELLS):
            fill(self.balls[shell], 0.0)
        self.store.tally(x, self.balls)
        for shell in range(1, SHELLS):
            for column in range(self.balls.shape[1]):
                self.balls[shell, column] += self.balls[shell - 1, column]
