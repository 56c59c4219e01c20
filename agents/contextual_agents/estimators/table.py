"""A hash table that numbers the occupied cells of a grid, so that empty ones cost nothing."""

from typing import NamedTuple

import numpy as np

from contextual_agents.algebra import extended
from contextual_agents.jit import Record, compiled, helper, native, record
from contextual_envs.checks import Floats, Ints

_MIXER = -0x61C8864680B583EB  # 2^64 over the golden ratio, as a signed odd number


@helper
def mix(key: int, coordinate: int) -> int:
    """Extend a key by a coordinate. Two cells share a key with a chance of about 2^-64."""
    mixed = (key + coordinate + 1) * _MIXER
    return mixed ^ ((mixed >> 32) & 0xFFFFFFFF)


@helper
def cell_key(x: Floats, bins: int) -> int:
    """The key of x's cell, with `bins` equal bins on each axis of the unit cube."""
    key = 0
    for j in range(len(x)):
        key = mix(key, min(int(x[j] * bins), bins - 1))
    return key


@compiled
class Table(NamedTuple):
    """Gives keys the numbers 0, 1, 2, ... Its owner must not insert more than `len(keys)`."""

    slots: Ints  # a key's number, or -1; under half are in use
    keys: Ints
    book: Record

    @classmethod
    def new(cls, room: int) -> Table:
        slots = np.full(2 << room.bit_length(), -1)
        return cls(slots, np.zeros(room, np.int64), record(used=0))

    def slot(self, key: int) -> int:
        mask = len(self.slots) - 1
        slot = key & mask
        while self.slots[slot] >= 0 and self.keys[self.slots[slot]] != key:
            slot = (slot + 1) & mask
        return slot

    def find(self, key: int) -> int:
        """The key's number, or -1."""
        return self.slots[self.slot(key)]

    def insert(self, key: int) -> int:
        """The key's number, which is the next unused one if the key is new."""
        slot = self.slot(key)
        if self.slots[slot] < 0:
            self.slots[slot] = self.book.used
            self.keys[self.book.used] = key
            self.book.used += 1
        return self.slots[slot]

    def grown(self, room: int) -> Table:
        table = Table.new(room)._replace(keys=extended(self.keys, room))
        native(_reinsert, table, 0)(table, int(self.book["used"]))
        return table


def _reinsert(table: Table, used: int) -> None:
    for number in range(used):
        table.insert(table.keys[number])
