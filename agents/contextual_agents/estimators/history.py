"""The observed rewards, kept for estimators that are rebuilt as their bandwidth shrinks."""

from typing import NamedTuple

import numpy as np

from contextual_agents.algebra import copy, extended
from contextual_agents.jit import Record, compiled, record
from contextual_agents.schedules import stage_for
from contextual_envs.checks import Floats, Ints

FEW_COVARIATES = 3  # up to here a grid summarises the rewards, and a round has a flat cost
SEARCHED = 8192  # with more, a search for the nearest rewards covers this many of the latest


@compiled
class History(NamedTuple):
    """Asks for upkeep whenever its size passes `stage`, which is a power of `base`."""

    contexts: Floats
    arms: Ints
    rewards: Floats
    book: Record  # `filed` of the `kept` rewards have reached the owner's summaries
    stage: float
    base: float

    @classmethod
    def new(cls, dimension: int, base: float = 2.0, first: int = 1) -> History:
        stage = stage_for(first, 1.0, base)
        room = int(stage) + 1
        arrays = np.zeros((room, dimension)), np.zeros(room, np.int64), np.zeros(room)
        return cls(*arrays, record(kept=0, filed=0), stage, base)

    def append(self, x: Floats, arm: int, reward: float, clock: Record) -> None:
        row = self.book.kept
        copy(self.contexts[row], x)
        self.arms[row], self.rewards[row] = arm, reward
        self.book.kept += 1
        if self.book.kept > self.stage:
            clock.upkeep = True

    def advanced(self) -> History:
        """The same rewards with room for the stage now reached, and none of them filed."""
        size = int(self.book["kept"])
        stage = stage_for(size, self.stage, self.base)
        contexts, arms, rewards = (extended(array, int(stage) + 1) for array in self[:3])
        return History(contexts, arms, rewards, record(kept=size, filed=0), stage, self.base)
