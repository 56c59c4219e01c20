"""The Nadaraya-Watson estimator with a Gaussian kernel."""

import math
from typing import NamedTuple

import numpy as np

from contextual_agents.algebra import copy, squared_distance
from contextual_agents.estimators.gaussian_grid import GaussianGrid
from contextual_agents.estimators.history import History
from contextual_agents.jit import Record, compiled
from contextual_agents.schedules import Schedule
from contextual_envs.checks import Floats, Ints

# The grid is trusted with an arm whose weight exceeds this, plus the share of its rewards below.
_THIN, _THIN_SHARE = 0.05, 5e-5
_NEGLIGIBLE = 36.0  # exp(-36) of the largest weight is lost in rounding


@compiled
class NadarayaWatson(NamedTuple):
    """The average of an arm's rewards, weighted by exp(-|X - x|^2 / 2h^2).

    h is the bandwidth at the number of rewards observed. The sum is exact where that is cheaper
    than the grid, and far from the data, where the grid would be inaccurate.
    """

    history: History
    grid: GaussianGrid
    bandwidth: Schedule
    earlier: Ints  # each reward's predecessor of the same arm, or -1
    latest: Ints
    counts: Floats
    weights: Floats

    @classmethod
    def new(cls, n_arms: int, dimension: int, bandwidth: Schedule) -> NadarayaWatson:
        history, grid = History.new(dimension, first=32), GaussianGrid.new(n_arms, 1, 1.0, 0)
        links, (counts, weights) = np.zeros(n_arms, np.int64), np.zeros((2, n_arms))
        return cls(history, grid, bandwidth, links, links, counts, weights).upkeep()

    def add(self, x: Floats, arm: int, reward: float, clock: Record) -> None:
        self.history.append(x, arm, reward, clock)
        self.counts[arm] += 1

    def predict(self, x: Floats, means: Floats) -> None:
        contexts, arms, rewards, book, _, _ = self.history
        gridded, bandwidth = self.grid.steps > 0, self.bandwidth.at(book.kept)
        for row in range(book.filed, book.kept):
            self.earlier[row], self.latest[arms[row]] = self.latest[arms[row]], row
            if gridded:
                self.grid.deposit(contexts[row], arms[row], len(means), rewards[row])
        book.filed = book.kept
        if gridded:
            self.grid.total(x, bandwidth, self.weights, means)
        for arm in range(len(means)):
            if gridded and self.weights[arm] > _THIN + _THIN_SHARE * self.counts[arm]:
                means[arm] /= self.weights[arm]
            else:
                means[arm], self.weights[arm] = self.exact(x, arm, bandwidth)

    def exact(self, x: Floats, arm: int, bandwidth: float) -> tuple[float, float]:
        """Weights are kept relative to the largest, as in many dimensions all would underflow."""
        least, weight, total, row = np.inf, 0.0, 0.0, self.latest[arm]
        sharpness = 1 / (2 * bandwidth**2)
        while row >= 0:
            exponent = squared_distance(x, self.history.contexts[row]) * sharpness
            if exponent < least:
                fading = math.exp(exponent - least)
                least, weight, total = exponent, weight * fading, total * fading
            if exponent < least + _NEGLIGIBLE:
                term = math.exp(least - exponent)
                weight, total = weight + term, total + term * self.history.rewards[row]
            row = self.earlier[row]
        return total / weight if weight else np.nan, weight * math.exp(-least)

    def support(self, x: Floats, counts: Floats) -> None:
        copy(counts, self.weights)

    def upkeep(self) -> NadarayaWatson:
        history, n_arms = self.history.advanced(), len(self.counts)
        rows, dimension = history.contexts.shape
        grid = GaussianGrid.new(n_arms, dimension, self.bandwidth.at(rows), 3 * rows // 4)
        earlier, latest = np.zeros(rows, np.int64), np.full(n_arms, -1)
        return self._replace(history=history, grid=grid, earlier=earlier, latest=latest)
