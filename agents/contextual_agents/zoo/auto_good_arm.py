import math
from typing import Any, NamedTuple

from contextual_agents.good_arm.agent import GoodArmAgent
from contextual_agents.good_arm.betting import Betting
from contextual_agents.good_arm.search import Search
from contextual_agents.jit import Record, compiled
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_envs.checks import Floats


@compiled
class Effort(NamedTuple):
    """Grows with the pulls that an arm still needs, and with the odds that they are wasted."""

    sigmas: Floats
    epsilon: float
    untried: float  # the level of an arm with one reward, which lies at z = 0
    sweeps: bool = False

    def level(self, shortfalls: Floats, count: float) -> float:
        least, chance = math.inf, 1.0
        for m in range(len(shortfalls)):
            if self.sigmas[m] > 0:
                z = math.sqrt(count) * (self.epsilon - shortfalls[m]) / self.sigmas[m]
                least, chance = min(least, z), chance * math.erfc(-z / math.sqrt(2)) / 2
        return count / ((1 + max(least, 0.0)) ** 2 * math.sqrt(max(chance, 1e-200)))

    def bonus(self, clock: Record) -> float:
        """The share of pulls whose rewards have arrived."""
        return (clock.observed + 1) / (clock.played + 1)

    def priority(self, level: float, spread: float, pulls: float, arrived: float) -> float:
        if level == -math.inf:
            return self.untried * (1 + arrived * pulls)
        return level * (1 + arrived * pulls * spread**2)


@register("auto-good-arm")
class AutoGoodArm(GoodArmAgent):
    """Finds one good arm, or all of them, by betting; it has the guarantee of `multi-tucb`.

    Each objective of each arm carries a mixture of bets that it meets its threshold, and another
    that it does not. Their stakes come out of `delta`, and most go to the arms that are pulled
    most. docs/good-arm.md gives the test and its proof.

    With n rewards, let z be the standard errors by which an objective beats threshold - epsilon.
    The arm pulled has the least (n + r p) / ((1 + max(0, min z))^2 sqrt(prod Phi(z))), where p
    counts its pulls and r is the share of all pulls whose rewards have arrived. So pending pulls
    count against an arm, and lost ones do so only if it loses more than the others. An arm with
    no reward counts as n = 1 and z = 0, so a clear winner ends the search before all are tried.
    """

    def __init__(self, problem: Problem, seed: int | None = None, **params: Any) -> None:
        super().__init__(problem, seed, **params)
        ranking = Effort(self.sigmas, self.epsilon, 2 ** (int((self.sigmas > 0).sum()) / 2))
        self.start(Search.new(problem, ranking, Betting.new(self)))
