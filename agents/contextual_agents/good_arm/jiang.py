"""The stopping test that Jiang, Hashima, Hatano and Takimoto's four agents share."""

import math
from typing import Any, NamedTuple

import numpy as np

from contextual_agents.good_arm.agent import GoodArmAgent
from contextual_agents.good_arm.search import DROPPED, OPEN, PASSED, Search
from contextual_agents.jit import Record, compiled, helper
from contextual_envs.checks import Floats


@helper
def shifted_gap(shortfalls: Floats, sigmas: Floats, shift: float) -> float:
    """g + shift sigma, where the gap g is the largest shortfall; sigma may vary by objective."""
    gap = -np.inf
    for m in range(len(shortfalls)):
        gap = max(gap, shortfalls[m] + shift * sigmas[m])
    return gap


@compiled
class Ranking(NamedTuple):
    """The index level - bonus / sqrt(n), which puts an arm with no reward first."""

    terms: Any
    sweeps: bool = True

    def level(self, shortfalls: Floats, count: float) -> float:
        return self.terms.level(shortfalls, count)

    def bonus(self, clock: Record) -> float:
        return self.terms.bonus(clock)

    def priority(self, level: float, spread: float, pulls: float, bonus: float) -> float:
        return level - bonus * spread


@compiled
class UnionBound(NamedTuple):
    """Drop an arm when g > alpha(n), and else pass it when g + alpha(n) <= epsilon.

    alpha(n) = sqrt(2 sigma^2 ln(pi^2 K M n^2 / (3 delta)) / n).
    """

    sigmas: Floats
    log_factor: float
    epsilon: float

    def verdict(self, arm: int, shortfalls: Floats, count: float) -> int:
        radius = math.sqrt(2 * (self.log_factor + 2 * math.log(count)) / count)
        if shifted_gap(shortfalls, self.sigmas, -radius) > 0:
            return DROPPED
        return PASSED if shifted_gap(shortfalls, self.sigmas, radius) <= self.epsilon else OPEN


def search(agent: GoodArmAgent, terms: Any) -> Search:
    log_factor = math.log(math.pi**2 * agent.comparisons / 3) - math.log(agent.delta)
    test = UnionBound(agent.sigmas, log_factor, agent.epsilon)
    return Search.new(agent.problem, Ranking(terms), test)
