"""What `auto` keeps of the stream: its recent decisions and its rewards."""

import math
from typing import NamedTuple

import numpy as np

from contextual_agents.algebra import copy, extended
from contextual_agents.jit import Record, compiled, record
from contextual_envs.checks import Floats, Ints

CLOSED, PENDING, HELD = range(3)
_REACH, _MOST_KEPT, _FEW = 2**12, 2**16, 64
_NUMBERS, _NUMBERS_FOR_A_WINDOW = 2**23, 2**27
_DECISION = np.dtype(
    [(k, "i8") for k in ("round", "arm", "status")] + [("hope", "f8"), ("reward", "f8")]
)
_TALLY = np.dtype([(k, "f8") for k in ("played", "observed", "hoped", "total", "fitted")])


@compiled
class Decisions(NamedTuple):
    """The latest decisions, in a ring, and how each arm's rewards have been arriving."""

    window: int
    ring: np.ndarray  # `hope` is how much of a reward the model already counts on
    contexts: Floats
    tallies: np.ndarray  # an arm each; `hoped` adds the hopes to the observed rewards
    totals: Record

    @classmethod
    def new(cls, n_arms: int, d: int, window: int) -> Decisions:
        size = max(min(_REACH, _NUMBERS // 4 // d), window + 2)
        most = _NUMBERS_FOR_A_WINDOW // (d + _DECISION.itemsize // 8) - 2
        if window > most:
            raise ValueError(
                f"auto holds decisions until their window closes, so with {d} covariates the "
                f"window must be at most {most} rounds, not {window}."
            )
        ring, tallies = np.zeros(size, _DECISION), np.zeros(n_arms, _TALLY)
        return cls(
            window, ring, np.zeros((size, d)), tallies, record(rewards=0, squared_delays=0.0)
        )

    def slot(self, round: int, status: int) -> int:
        """Where the ring has this round with this status, or -1."""
        slot = round % len(self.ring)
        return slot if self.ring[slot].round == round and self.ring[slot].status == status else -1

    def open(self, x: Floats, arm: int, round: int, clock: Record) -> None:
        self.tallies[arm].played += 1
        if clock.round - round < len(self.ring):
            slot = round % len(self.ring)
            decision = self.ring[slot]
            decision.round, decision.arm, decision.status, decision.hope = round, arm, PENDING, 0.0
            copy(self.contexts[slot], x)

    def close(self, slot: int, arm: int, reward: float, delay: int) -> float:
        """Count a reward. Returns how much of one the model did not yet count on."""
        fresh = 1.0
        if slot >= 0:
            self.ring[slot].status = CLOSED
            fresh -= self.ring[slot].hope
        self.tallies[arm].observed += 1
        self.tallies[arm].hoped += fresh
        self.tallies[arm].total += reward
        self.totals.rewards += 1
        self.totals.squared_delays += float(delay) ** 2
        return fresh

    def delay(self) -> float:
        """The root mean square of the delays so far."""
        return math.sqrt(self.totals.squared_delays / max(self.totals.rewards, 1))

    def count_on(self, slot: int, ripe: float) -> float:
        """Hope for a reward as often as its arm's have come, if a share `ripe` has had time to."""
        decision = self.ring[slot]
        tally = self.tallies[decision.arm]
        decision.hope = min(1.0, (tally.observed + 1) / (tally.played * ripe + 1))
        tally.hoped += decision.hope
        return decision.hope

    def has_doubled(self, arm: int) -> bool:
        """Whether the last fit had few of an arm's rewards, and more have come since."""
        tally = self.tallies[arm]
        return tally.fitted < _FEW and tally.observed >= 2 * tally.fitted + 8

    def drop_hopes(self) -> None:
        self.ring["hope"] = 0
        self.tallies["hoped"] = self.tallies["observed"]


@compiled
class Archive(NamedTuple):
    """The rewards to fit on. It grows at each refit, up to a limit, and then keeps the latest."""

    contexts: Floats
    arms: Ints
    rewards: Floats

    @classmethod
    def new(cls, d: int, size: int) -> Archive:
        return cls(np.zeros((size, d)), np.zeros(size, np.int64), np.zeros(size))

    def keep(self, number: int, x: Floats, arm: int, reward: float) -> None:
        slot = number % len(self.rewards)
        copy(self.contexts[slot], x)
        self.arms[slot], self.rewards[slot] = arm, reward

    def grown(self, size: int) -> Archive:
        size = min(max(size, len(self.rewards)), _MOST_KEPT, _NUMBERS // self.contexts.shape[1])
        return Archive(*(extended(array, size) for array in self))
