"""Rewards filed by place, so that a window holds a bounded number of entries for each arm."""

import math
from typing import NamedTuple

import numpy as np

from contextual_agents.estimators.history import History
from contextual_agents.estimators.table import Table, cell_key, mix
from contextual_agents.jit import Record, compiled, record
from contextual_envs.checks import Floats, Ints

# By the number of covariates: rewards that a cell keeps apart, and fine bins along its side.
_APART = {1: 12, 2: 12, 3: 8}
_FINE = {1: 8, 2: 4, 3: 3}


@compiled
class Clusters(NamedTuple):
    """For up to three covariates. Cells are half a bandwidth wide.

    An arm's first rewards in a cell are clusters of one, so sparse data is exact. Later ones are
    merged by fine bin into their count, mean and scatter, which lose only the way that a kernel's
    weight varies within the bin.
    """

    cells: Table  # cell and arm
    latest: Ints  # each cell's newest cluster
    sizes: Ints  # each cell's rewards
    bins: Table  # fine bin and arm
    merged: Ints  # each fine bin's cluster
    earlier: Ints  # each cluster's predecessor in its cell, or -1
    counts: Floats
    means: Floats  # clusters x (covariates, reward)
    scatters: Floats  # clusters x covariates x (covariates, reward)
    found: Ints
    book: Record
    axes: tuple[int, ...]  # a tuple's length is known when compiling, which unrolls loops
    side: int
    fine: int
    apart: int

    @classmethod
    def new(cls, n_arms: int, dimension: int, bandwidth: float, rewards: int) -> "Clusters":
        """With room for `rewards`, for windows of about that half-width."""
        side, fine, apart = math.ceil(2 / bandwidth), _FINE[dimension], _APART[dimension]
        cells = min(rewards, n_arms * side**dimension)
        bins = min(rewards, cells * fine**dimension)
        room = min(rewards, cells * apart + bins)
        return cls(
            Table.new(cells),
            np.full(cells, -1),
            np.zeros(cells, np.int64),
            Table.new(bins),
            np.full(bins, -1),
            np.zeros(room, np.int64),
            np.zeros(room),
            np.zeros((room, dimension + 1)),
            np.zeros((room, dimension, dimension + 1)),
            np.zeros(room, np.int64),
            record(used=0),
            tuple(range(dimension)),
            side,
            fine,
            apart,
        )

    def catch_up(self, history: History) -> None:
        contexts, arms, rewards, book, _, _ = history
        for row in range(book.filed, book.kept):
            self.merge(self.place(contexts[row], arms[row]), contexts[row], rewards[row])
        book.filed = book.kept

    def place(self, x: Floats, arm: int) -> int:
        """The cluster that a new reward belongs to."""
        cell = self.cells.insert(mix(cell_key(x, self.side), arm))
        self.sizes[cell] += 1
        cluster = self.book.used
        if self.sizes[cell] > self.apart:
            fine = self.bins.insert(mix(cell_key(x, self.side * self.fine), arm))
            if self.merged[fine] >= 0:
                return self.merged[fine]
            self.merged[fine] = cluster
        self.earlier[cluster], self.latest[cell] = self.latest[cell], cluster
        self.book.used += 1
        return cluster

    def merge(self, cluster: int, x: Floats, reward: float) -> None:
        """Welford's update."""
        d, mean = len(self.axes), self.means[cluster]
        self.counts[cluster] += 1
        share = 1 / self.counts[cluster]
        for j in range(d + 1):
            offset = (x[j] if j < d else reward) - mean[j]
            for i in range(d):
                self.scatters[cluster, i, j] += (1 - share) * (x[i] - mean[i]) * offset
        for j in range(d + 1):
            mean[j] += share * ((x[j] if j < d else reward) - mean[j])

    def span(self, x: Floats, axis: int, reach: float) -> tuple[int, int]:
        if axis >= len(self.axes):
            return 0, 1
        first = min(int(max(x[axis] - reach, 0.0) * self.side), self.side - 1)
        return first, min(int((x[axis] + reach) * self.side) + 1, self.side)

    def gather(self, x: Floats, arm: int, reach: float) -> int:
        """List in `found` the arm's clusters in the cells within `reach` of x, and count them."""
        d, count = len(self.axes), 0
        for i in range(*self.span(x, 0, reach)):
            for j in range(*self.span(x, 1, reach)):
                for k in range(*self.span(x, 2, reach)):
                    key = mix(0, i)
                    key = mix(key, j) if d > 1 else key
                    key = mix(key, k) if d > 2 else key
                    cell = self.cells.find(mix(key, arm))
                    cluster = self.latest[cell] if cell >= 0 else -1
                    while cluster >= 0:
                        self.found[count] = cluster
                        count += 1
                        cluster = self.earlier[cluster]
        return count
