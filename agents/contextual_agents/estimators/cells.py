"""Each arm's average reward in each cell of a fixed grid."""

from typing import NamedTuple

import numpy as np

from contextual_agents.algebra import extended
from contextual_agents.estimators.table import Table, cell_key, mix
from contextual_agents.jit import Record, compiled
from contextual_envs.checks import Floats

EVERY_VALUE = 2**48  # so many bins an axis that each distinct context has a cell of its own


@compiled
class Cells(NamedTuple):
    """Stores only the pairs of cell and arm that hold a reward. One bin ignores the context."""

    table: Table
    counts: Floats
    sums: Floats
    bins: int

    @classmethod
    def new(cls, bins: int, room: int = 64) -> Cells:
        return cls(Table.new(room), np.zeros(room), np.zeros(room), bins)

    def add(self, x: Floats, arm: int, reward: float, clock: Record) -> None:
        self.file(x, arm, reward)
        if self.table.book.used == len(self.sums):
            clock.upkeep = True

    def file(self, x: Floats, arm: int, reward: float) -> None:
        entry = self.table.insert(mix(cell_key(x, self.bins), arm))
        self.counts[entry] += 1
        self.sums[entry] += reward

    def predict(self, x: Floats, means: Floats) -> None:
        cell = cell_key(x, self.bins)
        for arm in range(len(means)):
            entry = self.table.find(mix(cell, arm))
            means[arm] = self.sums[entry] / self.counts[entry] if entry >= 0 else np.nan

    def support(self, x: Floats, counts: Floats) -> None:
        cell = cell_key(x, self.bins)
        for arm in range(len(counts)):
            entry = self.table.find(mix(cell, arm))
            counts[arm] = self.counts[entry] if entry >= 0 else 0.0

    def upkeep(self) -> Cells:
        room = 2 * len(self.sums)
        counts, sums = extended(self.counts, room), extended(self.sums, room)
        return Cells(self.table.grown(room), counts, sums, self.bins)
