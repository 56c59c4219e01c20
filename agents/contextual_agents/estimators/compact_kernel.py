"""The Nadaraya-Watson estimator with a compact kernel and Arya and Yang's fallback (S2.4)."""

from typing import NamedTuple

import numpy as np

from contextual_agents.algebra import copy, fill, squared_distance
from contextual_agents.estimators.clusters import Clusters
from contextual_agents.estimators.history import FEW_COVARIATES, History
from contextual_agents.jit import Record, compiled
from contextual_agents.schedules import Schedule
from contextual_envs.checks import Floats

POWERS = {"epanechnikov": 1, "biweight": 2, "triweight": 3}
# Clusters are trusted while the mean weight in the window exceeds this and 1.5 c5.
_THIN = 0.02


@compiled
class CompactKernel(NamedTuple):
    """The average of an arm's rewards, weighted by max(0, 1 - |X - x|^2 / h^2)^power.

    The window holds the rewards within h of x on every axis. Where their weights sum to less than
    `c5` times their number, they count equally. With many covariates the window is nearly always
    empty, so there it widens to the arm's nearest reward.
    """

    history: History
    clusters: Clusters  # not in use with many covariates
    bandwidth: Schedule
    power: int
    c5: float
    weights: Floats
    sums: Floats  # for `exact`: five numbers for each arm

    @classmethod
    def new(
        cls, n_arms: int, dimension: int, bandwidth: Schedule, power: int, c5: float
    ) -> "CompactKernel":
        history, clusters = History.new(dimension, first=32), Clusters.new(n_arms, 1, 1.0, 1)
        scratch = np.zeros(n_arms), np.zeros((5, n_arms))
        return cls(history, clusters, bandwidth, power, c5, *scratch).upkeep()

    def add(self, x: Floats, arm: int, reward: float, clock: Record) -> None:
        self.history.append(x, arm, reward, clock)

    def predict(self, x: Floats, means: Floats) -> None:
        width = self.bandwidth.at(self.history.book.kept)
        if len(x) > FEW_COVARIATES or not self.summarised(x, width, means):
            self.exact(x, width, means)

    def summarised(self, x: Floats, width: float, means: Floats) -> bool:
        """Sum over clusters, and say whether that was accurate enough."""
        clusters, d, power = self.clusters, len(self.clusters.axes), self.power
        clusters.catch_up(self.history)
        for arm in range(len(means)):
            weight = total = count = plain = merged = 0.0
            for position in range(clusters.gather(x, arm, width)):
                at = clusters.found[position]
                size, reward = clusters.counts[at], clusters.means[at, d]
                room, spread, reach, tilt = 1.0, 0.0, 0.0, 0.0
                for i in range(d):
                    offset = clusters.means[at, i] - x[i]
                    reach = max(reach, abs(offset))
                    room -= (offset / width) ** 2
                    spread += clusters.scatters[at, i, i] / (size * width**2)
                    tilt -= 2 * offset * clusters.scatters[at, i, d] / width**2
                merged += spread
                if reach <= width:
                    count, plain = count + size, plain + size * reward
                if room > spread:
                    # The tilt is the covariance of weight and reward within the cluster.
                    slope = (room - spread) ** (power - 1)
                    weight += slope * (room - spread) * size
                    total += slope * ((room - spread) * size * reward + power * tilt)
            if merged and weight <= max(_THIN, 1.5 * self.c5) * count:
                return False
            self.settle(arm, weight, total, count, plain, means)
        return True

    def exact(self, x: Floats, width: float, means: Floats) -> None:
        contexts, arms, rewards, book, _, _ = self.history
        weight, total, count = self.sums[0], self.sums[1], self.sums[2]
        plain, nearest = self.sums[3], self.sums[4]
        for arm in range(len(means)):
            weight[arm] = total[arm] = count[arm] = plain[arm] = 0.0
        fill(nearest, np.inf)
        for row in range(book.kept):
            arm, distance = arms[row], squared_distance(x, contexts[row])
            if distance < nearest[arm]:
                nearest[arm], means[arm] = distance, rewards[row]
            axis = 0
            while axis < len(x) and abs(contexts[row, axis] - x[axis]) <= width:
                axis += 1
            if axis == len(x):
                term = max(0.0, 1 - distance / width**2) ** self.power
                weight[arm] += term
                total[arm] += term * rewards[row]
                count[arm] += 1
                plain[arm] += rewards[row]
        for arm in range(len(means)):
            if len(x) > FEW_COVARIATES and not count[arm] and nearest[arm] < np.inf:
                count[arm], plain[arm] = 1.0, means[arm]
            self.settle(arm, weight[arm], total[arm], count[arm], plain[arm], means)

    def settle(
        self, arm: int, weight: float, total: float, count: float, plain: float, means: Floats
    ) -> None:
        self.weights[arm] = max(weight, self.c5 * count)
        if weight < self.c5 * count:
            weight, total = count, plain
        means[arm] = total / weight if count else np.nan

    def support(self, x: Floats, counts: Floats) -> None:
        copy(counts, self.weights)

    def upkeep(self) -> "CompactKernel":
        history, clusters = self.history.advanced(), self.clusters
        rows, dimension = history.contexts.shape
        if dimension <= FEW_COVARIATES:
            clusters = Clusters.new(len(self.weights), dimension, self.bandwidth.at(rows), rows)
        return self._replace(history=history, clusters=clusters)
