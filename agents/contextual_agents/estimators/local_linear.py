"""Local linear regression with an Epanechnikov kernel (Kim, Lai and Xu, (S1) to (S3))."""

from typing import Any, NamedTuple

import numpy as np

from contextual_agents.algebra import copy
from contextual_agents.estimators.history import FEW_COVARIATES, History
from contextual_agents.estimators.moment_tree import MomentTree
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
    tree: MomentTree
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
        tree = MomentTree.new(n_arms, dimension, 1.0, 1)
        moments = np.zeros((dimension + 1, dimension + 2))
        return cls(history, tree, bandwidth, 1.0, ridge, moments, np.zeros(n_arms)).upkeep()

    def add(self, x: Floats, arm: int, reward: float, clock: Record) -> None:
        self.history.append(x, arm, reward, clock)

    def predict(self, x: Floats, means: Floats) -> None:
        self.tree.catch_up(self.history)
        d = len(self.tree.axes)
        for arm in range(len(means)):
            self.accumulate(x, arm)
            self.weights[arm] = self.moments[d, d] / self.width**2
            means[arm] = self.intercept() if self.weights[arm] > 0 else np.nan

    def accumulate(self, x: Floats, arm: int) -> None:
        """Fill the upper triangle of `moments`, with b u in place of u and b^2 w in place of w."""
        tree, moments, d = self.tree, self.moments, len(self.tree.axes)
        contexts, rewards = self.history.contexts, self.history.rewards
        for i in range(d + 1):
            for j in range(d + 2):
                moments[i, j] = self.ridge * self.width**4 if i == j < d else 0.0
        boxes, rows = tree.gather(x, arm, self.width, False)
        for position in range(boxes):
            box = np.uint64(tree.boxes[position])  # unsigned, to skip the check for a wrap
            if tree.weigh(box, x, self.width):
                self.take_box(box)
        for position in range(rows):
            row, weight = np.uint64(tree.rows[position]), self.width**2
            for i in range(d):
                weight -= (contexts[row, i] - x[i]) ** 2
            weight = max(weight, 0.0)
            for i in range(d + 1):
                lever = weight * (contexts[row, i] - x[i]) if i < d else weight
                for j in range(i, d):
                    moments[i, j] += lever * (contexts[row, j] - x[j])
                moments[i, d] += lever
                moments[i, d + 1] += lever * rewards[row]

    def take_box(self, box: Any) -> None:
        """Add the sums of the box just weighed, moved from its origin to x."""
        tree, moments, d = self.tree, self.moments, len(self.tree.axes)
        weight, total = tree.weighted(box, d, d), tree.weighted(box, d, d + 1)
        for i in range(d):
            lever = tree.weighted(box, i, d) + tree.offset(i) * weight
            for j in range(i, d):
                moved = tree.offset(i) * tree.weighted(box, j, d) + tree.offset(j) * lever
                moments[i, j] += tree.weighted(box, i, j) + moved
            moments[i, d] += lever
            moments[i, d + 1] += tree.weighted(box, i, d + 1) + tree.offset(i) * total
        moments[d, d] += weight
        moments[d, d + 1] += total

    def intercept(self) -> float:
        """Eliminate the slopes, which leaves one equation."""
        moments, d = self.moments, len(self.tree.axes)
        for pivot in range(d):
            for i in range(pivot + 1, d + 1):
                factor = moments[pivot, i] / moments[pivot, pivot]
                for j in range(i, d + 2):
                    moments[i, j] -= factor * moments[pivot, j]
        return moments[d, d + 1] / moments[d, d]

    def support(self, x: Floats, counts: Floats) -> None:
        copy(counts, self.weights)

    def upkeep(self) -> LocalLinear:
        history = self.history.advanced()
        rows, dimension = history.contexts.shape
        width = self.bandwidth.at(history.stage)
        tree = MomentTree.new(len(self.weights), dimension, width, rows)
        return self._replace(history=history, tree=tree, width=width)
