"""Averages over bins that shrink in stages (Kim, Lai and Xu's binned estimator)."""

import math
from typing import NamedTuple

import numpy as np

from contextual_agents.algebra import fill, squared_distance
from contextual_agents.estimators.cells import Cells
from contextual_agents.estimators.history import FEW_COVARIATES, SEARCHED, History
from contextual_agents.jit import Record, compiled
from contextual_agents.schedules import Schedule
from contextual_envs.checks import Floats


@compiled
class Binned(NamedTuple):
    """The fewest bins an axis that are narrower than 2b, b being the bandwidth at stage n_i.

    With many covariates a cell is nearly always empty, so there it widens to the arm's nearest
    reward.
    """

    history: History
    cells: Cells
    bandwidth: Schedule
    nearest: Floats

    @classmethod
    def new(cls, n_arms: int, dimension: int, bandwidth: Schedule, base: float) -> Binned:
        return cls(History.new(dimension, base), Cells.new(1), bandwidth, np.zeros(n_arms)).upkeep()

    def add(self, x: Floats, arm: int, reward: float, clock: Record) -> None:
        self.history.append(x, arm, reward, clock)

    def predict(self, x: Floats, means: Floats) -> None:
        contexts, arms, rewards, book, _, _ = self.history
        for row in range(book.filed, book.kept):
            self.cells.file(contexts[row], arms[row], rewards[row])
        book.filed = book.kept
        self.cells.predict(x, means)
        if len(x) > FEW_COVARIATES:
            self.widen(x, means)

    def widen(self, x: Floats, means: Floats) -> None:
        contexts, arms, rewards, book, _, _ = self.history
        fill(self.nearest, -1.0)
        first = book.kept
        for arm in range(len(means)):
            if math.isnan(means[arm]):
                self.nearest[arm], first = np.inf, max(0, book.kept - SEARCHED)
        for row in range(first, book.kept):
            distance = squared_distance(x, contexts[row])
            if distance < self.nearest[arms[row]]:
                self.nearest[arms[row]], means[arms[row]] = distance, rewards[row]

    def support(self, x: Floats, counts: Floats) -> None:
        self.cells.support(x, counts)
        for arm in range(len(counts)):
            counts[arm] = max(counts[arm], 1.0)

    def upkeep(self) -> Binned:
        history = self.history.advanced()
        rows, dimension = history.contexts.shape
        # At every fifth power of 2, 1 / 2b is whole, and rounding must not decide the matter.
        bins = int(1 / (2 * self.bandwidth.at(history.stage)) + 1e-9) + 1
        room = min(rows, bins**dimension * len(self.nearest))
        return self._replace(history=history, cells=Cells.new(bins, room))
