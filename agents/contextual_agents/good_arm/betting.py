"""A stopping test that bets on each arm. docs/good-arm.md proves its guarantee."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contextual_agents.good_arm.agent import GoodArmAgent
from contextual_agents.good_arm.search import DROPPED, OPEN, PASSED
from contextual_agents.jit import compiled, helper
from contextual_envs.checks import Floats

# A bet of size b suits a gap of b sigma. The least suits a search of 10^9 pulls.
SIZES = 4 * 2 ** (-np.arange(32) / 2)
_EVEN_SHARE = 0.2  # of a small bet's budget; the rest waits in the purse
_DROP_SHARE = 0.3  # of delta, when one good arm is enough


def size_weights() -> Floats:
    """Most weight near 0.05 sigma, as small gaps cost most, and some to decide in a pull or two."""
    weights = np.minimum((SIZES / 0.05) ** 2, (SIZES / 0.05) ** -0.25)
    weights *= 0.82 / weights.sum()
    weights[:2] += 0.09
    return weights


@helper
def growth(size: float, excess: float, count: float) -> float:
    """What a bet has multiplied its stake by, after rewards whose excesses have this sum."""
    return math.exp(size * (excess - count * size / 2))


@helper
def wealth(stakes: Floats, excess: float, count: float) -> float:
    total = 0.0
    for j in range(len(stakes)):
        total += stakes[j] * growth(SIZES[j], excess, count)
    return total


@helper
def log_ceiling(excess: float, count: float) -> float:
    """No bet's growth has a larger logarithm, which spares most rounds the sum over bets."""
    return max(excess, 0.0) ** 2 / (2 * count)


@compiled
class Betting(NamedTuple):
    """An arm passes once each objective has passed, and is dropped once one has failed.

    An objective passes when the bets that it beats threshold - epsilon are worth 1, and fails when
    the bets that it misses its threshold are.
    """

    sigmas: Floats
    epsilon: float
    stakes: Floats  # arms x objectives x sizes; a later grant is divided by the growth before it
    needed: Floats  # arms x objectives: -log of the stakes' sum
    passed: NDArray[np.bool_]
    purse: Floats  # by size
    against: Floats  # by size, for each arm and objective
    needed_against: float

    @classmethod
    def new(cls, agent: GoodArmAgent) -> Betting:
        n_arms, delta, shape = agent.problem.n_arms, agent.delta, agent.sigmas.shape
        weights, even = size_weights(), np.ones_like(SIZES)
        share = against = delta / n_arms
        # With every arm to settle, or with few, there is no gain in favouring some.
        if agent.problem.goal != "all" and n_arms > 3:
            against = _DROP_SHARE * delta
            share = (delta - against) / (n_arms - 1)
            even[SIZES < 0.9] = _EVEN_SHARE
        stakes = np.tile(share * even * weights, (n_arms, *shape, 1))
        purse = (n_arms - 1) * share * (1 - even) * weights
        needed = -np.log(stakes.sum(axis=2))
        against /= len(agent.sigmas)
        state = stakes, needed, np.zeros(needed.shape, bool), purse
        return cls(agent.sigmas, agent.epsilon, *state, against * weights, -math.log(against))

    def verdict(self, arm: int, shortfalls: Floats, count: float) -> int:
        waiting, refuted = 0, False
        for m in range(len(shortfalls)):
            if not self.passed[arm, m]:
                self.passed[arm, m] = self.passes(arm, m, shortfalls[m], count)
            if not self.passed[arm, m]:
                waiting += 1
                refuted |= self.fails(m, shortfalls[m], count)
        if not waiting:
            return PASSED
        if refuted:
            return DROPPED
        if int(count) & (int(count) - 1) == 0:
            self.grant(arm, shortfalls, count)
        return OPEN

    def excess(self, m: int, shortfall: float, count: float) -> float:
        """The rewards' sum over threshold - epsilon, in units of sigma."""
        return count * (self.epsilon - shortfall) / self.sigmas[m]

    def passes(self, arm: int, m: int, shortfall: float, count: float) -> bool:
        if self.sigmas[m] == 0:
            return shortfall <= self.epsilon
        excess = self.excess(m, shortfall, count)
        if log_ceiling(excess, count) < self.needed[arm, m]:
            return False
        return wealth(self.stakes[arm, m], excess, count) >= 1

    def fails(self, m: int, shortfall: float, count: float) -> bool:
        if self.sigmas[m] == 0:
            return shortfall > 0
        deficit = count * shortfall / self.sigmas[m]
        if log_ceiling(deficit, count) < self.needed_against:
            return False
        return wealth(self.against, deficit, count) >= 1

    def grant(self, arm: int, shortfalls: Floats, count: float) -> None:
        """Half of what the purse holds for each size b with count b^2 equal to 1/2, 1 or 2."""
        for j in range(len(SIZES)):
            if 0.4 < count * SIZES[j] ** 2 < 2.5:
                self.purse[j] /= 2
                for m in range(len(shortfalls)):
                    if not self.passed[arm, m]:
                        excess = self.excess(m, shortfalls[m], count)
                        stake = self.purse[j] / growth(SIZES[j], excess, count)
                        self.stakes[arm, m, j] += stake
                        self.needed[arm, m] = -math.log(math.exp(-self.needed[arm, m]) + stake)
