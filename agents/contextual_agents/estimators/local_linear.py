"""Local linear regression with an Epanechnikov kernel (Kim, Lai and Xu, (S1) to (S3))."""

from typing import Any, NamedTuple

import numpy as np

from contextual_agents.algebra import copy
from contextual_agents.estimators.clusters import Clusters
from contextual_agents.estimators.history import FEW_COVARIATES, History
from contextual_agents.estimators.wide_linear import WideLinear
from contextual_agents.jit import Record, compiled
from contextual_agents.schedules import Schedule
from contextual_envs.checks import Floats


@compiled
class LocalLinear(NamedTuple):
    """The intercept a that minimises sum w (y - a - s.u)^2 + ridge |s|^2.

    u = (X - x) / b and w = max(0, 1 - |u|^2), where b is the bandwidth at the current stage n_i.
    """

    history: History
    clusters: Clusters
    bandwidth: Schedule
    width: float
    ridge: float
    moments: Floats  # the normal equations of (slopes, intercept), and their right-hand side
    weights: Floats

    @classmethod
    def new(
        cls, n_arms: int, dimension: int, bandwidth: Schedule, base: float, ridge: float
    ) -> Any:
        """The estimator that suits the number of covariates."""
        history = History.new(dimension, base)
        if dimension > FEW_COVARIATES:
            return WideLinear.new(n_arms, history, bandwidth, ridge)
        clusters = Clusters.new(n_arms, dimension, 1.0, 1)
        moments = np.zeros((dimension + 1, dimension + 2))
        return cls(history, clusters, bandwidth, 1.0, ridge, moments, np.zeros(n_arms)).upkeep()

    def add(self, x: Floats, arm: int, reward: float, clock: Record) -> None:
        self.history.append(x, arm, reward, clock)

    def predict(self, x: Floats, means: Floats) -> None:
        self.clusters.catch_up(self.history)
        d = len(self.clusters.axes)
        for arm in range(len(means)):
            self.accumulate(x, self.clusters.gather(x, arm, self.width))
            self.weights[arm] = self.moments[d, d]
            means[arm] = self.intercept() if self.weights[arm] > 0 else np.nan

    def accumulate(self, x: Floats, found: int) -> None:
        """Fill the upper triangle of `moments` from the clusters found."""
        clusters, moments, d = self.clusters, self.moments, len(self.clusters.axes)
        means, scatters, sharpness = clusters.means, clusters.scatters, 1 / self.width**2
        for i in range(d + 1):
            for j in range(d + 2):
                moments[i, j] = self.ridge * self.width**2 if i == j < d else 0.0
        for position in range(found):
            at = np.uint64(clusters.found[position])  # unsigned, to skip the check for a wrap
            count, reward, distance = clusters.counts[at], means[at, d], 0.0
            for i in range(d):
                distance += (means[at, i] - x[i]) ** 2
            weight = max(0.0, 1 - distance * sharpness)
            for i in range(d):
                lever = count * (means[at, i] - x[i])
                for j in range(i, d):
                    moments[i, j] += weight * (scatters[at, i, j] + lever * (means[at, j] - x[j]))
                moments[i, d] += weight * lever
                moments[i, d + 1] += weight * (scatters[at, i, d] + lever * reward)
            moments[d, d] += weight * count
            moments[d, d + 1] += weight * count * reward

    def intercept(self) -> float:
        """Eliminate the slopes, which leaves one equation."""
        moments, d = self.moments, len(self.clusters.axes)
        for pivot in range(d):
            for i in range(pivot + 1, d + 1):
                factor = moments[pivot, i] / moments[pivot, pivot]
                for j in range(i, d + 2):
                    moments[i, j] -= factor * moments[pivot, j]
        return moments[d, d + 1] / moments[d, d]

    def support(self, x: Floats, counts: Floats) -> None:
        copy(counts, self.weights)

    def upkeep(self) -> "LocalLinear":
        history = self.history.advanced()
        rows, dimension = history.contexts.shape
        width = self.bandwidth.at(history.stage)
        clusters = Clusters.new(len(self.weights), dimension, width, rows)
        return self._replace(history=history, clusters=clusters, width=width)
