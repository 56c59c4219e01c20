"""The one compiled loop, which plays a compiled agent through a block of rounds."""

from typing import NamedTuple

import numpy as np

from contextual_agents.algebra import extended
from contextual_agents.jit import Record, compiled, helper, record
from contextual_agents.machine import Machine, decide, observe
from contextual_envs.base import Block
from contextual_envs.checks import MAX_HORIZON, Floats, Ints
from contextual_envs.noise import payoff

_BITS = MAX_HORIZON.bit_length()
helper(payoff)


@compiled
class Queue(NamedTuple):
    """Pending rewards in a binary heap, ordered by when they are due and then by their round."""

    keys: Ints
    slots: Ints  # where each entry's decision is stored; those past the heap's end are free
    contexts: Floats
    arms: Ints
    paid: Floats  # slots x objectives
    book: Record

    @classmethod
    def new(cls, dimension: int, objectives: int) -> Queue:
        keys, slots, arms = np.zeros((3, 0), np.int64)
        contexts, paid = np.zeros((0, dimension)), np.zeros((0, objectives))
        return cls(keys, slots, contexts, arms, paid, record(waiting=0))

    def with_room(self, more: int) -> Queue:
        old, needed = len(self.keys), int(self.book["waiting"]) + more
        if needed <= old:
            return self
        room = max(needed, 3 * old // 2)
        keys, slots, contexts, arms, paid = (extended(array, room) for array in self[:5])
        slots[old:] = np.arange(old, room)
        return Queue(keys, slots, contexts, arms, paid, self.book)

    def push(self, due: int, round: int) -> None:
        """Add the decision that was stored in the first free slot."""
        at, key = self.book.waiting, due << _BITS | round
        slot = self.slots[at]
        self.book.waiting += 1
        while at and self.keys[(at - 1) >> 1] > key:
            parent = (at - 1) >> 1
            self.keys[at], self.slots[at], at = self.keys[parent], self.slots[parent], parent
        self.keys[at], self.slots[at] = key, slot

    def pop(self) -> tuple[int, int, int]:
        """The slot, round and delay of the first entry."""
        keys, slots = self.keys, self.slots
        self.book.waiting -= 1
        end, first, freed = self.book.waiting, keys[0], slots[0]
        at, child = 0, 1
        while child < end:
            child += (child + 1 < end) & (keys[child + 1] < keys[child])
            if keys[child] > keys[end]:
                break
            keys[at], slots[at], at, child = keys[child], slots[child], child, 2 * child + 1
        keys[at], slots[at] = keys[end], slots[end]
        slots[end] = freed
        round = first & ((1 << _BITS) - 1)
        return freed, round, (first >> _BITS) - round

    def post(self, block: Block, row: int, arm: int, binary: bool, horizon: int) -> None:
        """Pay for a pull, unless its reward is due too late to be delivered."""
        start, _, means, noise, delays = block
        due = start + row + delays[row, arm if delays.shape[1] > 1 else 0]
        if due < horizon:
            slot, mean = self.slots[self.book.waiting], means[row if len(means) > 1 else 0, arm]
            self.arms[slot] = arm
            for m in range(len(mean)):
                self.paid[slot, m] = payoff(mean[m], noise[row, m], binary)
            self.push(due, start + row)


def advance(
    machine: Machine,
    queue: Queue,
    rewards: Floats,
    block: Block,
    binary: bool,
    horizon: int,
    actions: Ints,
) -> bool:
    """Fill `actions`, pausing for upkeep or, with True, after an action that is not a pull.

    `rewards` is `queue.paid` as the agent takes it: a number or a vector in each slot.
    """
    rule, clock, rng, scaler, _, n_arms = machine
    while not clock.upkeep:
        if queue.book.waiting and queue.keys[0] >> _BITS < clock.round:
            slot, round, delay = queue.pop()
            observe(
                rule, queue.contexts[slot], queue.arms[slot], rewards[slot], round, delay, clock
            )
            continue
        row = clock.round - block.start
        if row == len(actions):
            break
        x = queue.contexts[queue.slots[queue.book.waiting]]
        scaler.rescale(block.contexts[row], x)
        action = decide(rule, x, clock, rng, n_arms)
        actions[row] = action
        if not 0 <= action < n_arms:
            return True
        queue.post(block, row, action, binary, horizon)
    return False
