"""The Nadaraya-Watson estimator with a compact kernel and Arya and Yang's fallback (S2.4)."""

from typing import NamedTuple

import numpy as np

from contextual_agents.algebra import copy, fill, squared_distance
from contextual_agents.estimators.history import FEW_COVARIATES, History
from contextual_agents.estimators.moment_tree import MomentTree
from contextual_agents.jit import Record, compiled
from contextual_agents.schedules import Schedule
from contextual_envs.checks import Floats

KERNELS = ("epanechnikov", "uniform")


@compiled
class CompactKernel(NamedTuple):
    """The average of an arm's rewards, weighted by max(0, 1 - |X - x|^2 / h^2).

    The window holds the rewards within h of x on every axis. If the kernel is `uniform`, or their
    weights sum to less than `c5` times their number, they count equally. With many covariates the
    window is nearly always empty, so there it widens to the arm's nearest reward.
    """

    history: History
    tree: MomentTree  # not in use with many covariates
    bandwidth: Schedule
    uniform: bool
    c5: float
    # For each arm: the sums of weights and of weighted rewards, by either kernel.
    weights: Floats
    totals: Floats
    counts: Floats
    sums: Floats
    nearest: Floats

    @classmethod
    def new(
        cls, n_arms: int, dimension: int, bandwidth: Schedule, kernel: str, c5: float
    ) -> CompactKernel:
        history, tree = History.new(dimension, first=32), MomentTree.new(1, 1, 1.0, 1)
        scratch = np.zeros((5, n_arms))
        return cls(history, tree, bandwidth, kernel == "uniform", c5, *scratch).upkeep()

    def add(self, x: Floats, arm: int, reward: float, clock: Record) -> None:
        self.history.append(x, arm, reward, clock)

    def predict(self, x: Floats, means: Floats) -> None:
        width = self.bandwidth.at(self.history.book.kept)
        for sums in (self.weights, self.totals, self.counts, self.sums):
            fill(sums, 0.0)
        if len(x) > FEW_COVARIATES:
            self.scan(x, width, means)
        else:
            self.tree.catch_up(self.history)
            for arm in range(len(means)):
                self.look_up(x, arm, width)
        for arm in range(len(means)):
            equal = self.uniform or self.weights[arm] < self.c5 * self.counts[arm]
            weight = self.counts[arm] if equal else self.weights[arm]
            total = self.sums[arm] if equal else self.totals[arm]
            means[arm] = total / weight if weight else np.nan
            self.weights[arm] = weight if self.uniform else self.weights[arm]

    def look_up(self, x: Floats, arm: int, width: float) -> None:
        tree, d = self.tree, len(self.tree.axes)
        if not self.uniform:
            boxes, rows = tree.gather(x, arm, width, False)
            for box in tree.boxes[:boxes]:
                if tree.weigh(box, x, width):
                    self.weights[arm] += tree.weighted(box, d, d) / width**2
                    self.totals[arm] += tree.weighted(box, d, d + 1) / width**2
            for row in tree.rows[:rows]:
                self.take_weighted(row, squared_distance(x, self.history.contexts[row]), width)
            if self.weights[arm] >= self.c5 * tree.at_most(x, arm, width):
                return
        boxes, rows = tree.gather(x, arm, width, True)
        for box in tree.boxes[:boxes]:
            count, total = tree.overlap(box, x, width)
            self.counts[arm] += count
            self.sums[arm] += total
        for row in tree.rows[:rows]:
            self.take_equally(row, x, width)

    def scan(self, x: Floats, width: float, closest: Floats) -> None:
        contexts, arms, rewards, book, _, _ = self.history
        fill(self.nearest, np.inf)
        for row in range(book.kept):
            distance = squared_distance(x, contexts[row])
            if distance < self.nearest[arms[row]]:
                self.nearest[arms[row]], closest[arms[row]] = distance, rewards[row]
            if distance <= len(x) * width**2 * 1.001:
                self.take_equally(row, x, width)
                self.take_weighted(row, distance, width)
        for arm in range(len(closest)):
            if not self.counts[arm] and self.nearest[arm] < np.inf:
                self.counts[arm], self.sums[arm] = 1.0, closest[arm]

    def take_equally(self, row: int, x: Floats, width: float) -> None:
        contexts, arms, rewards, _, _, _ = self.history
        for axis in range(len(x)):
            if abs(contexts[row, axis] - x[axis]) > width:
                return
        self.counts[arms[row]] += 1
        self.sums[arms[row]] += rewards[row]

    def take_weighted(self, row: int, distance: float, width: float) -> None:
        arm, weight = self.history.arms[row], max(0.0, 1 - distance / width**2)
        self.weights[arm] += weight
        self.totals[arm] += weight * self.history.rewards[row]

    def support(self, x: Floats, counts: Floats) -> None:
        copy(counts, self.weights)

    def upkeep(self) -> CompactKernel:
        history, tree = self.history.advanced(), self.tree
        rows, dimension = history.contexts.shape
        if dimension <= FEW_COVARIATES:
            tree = MomentTree.new(len(self.weights), dimension, self.bandwidth.at(rows), rows)
        return self._replace(history=history, tree=tree)
