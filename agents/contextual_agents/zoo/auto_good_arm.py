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
    untried: float  # the level at z = 0
    sweeps: bool = False

    def level(self, shortfalls: Floats, count: float) -> float:
        least, chance = math.inf, 1.0
        for m in range(len(shortfalls)):
            if self.sigmas[m] > 0:
                z = math.sqrt(count) * (self.epsilon - shortfalls[m]) / self.sigmas[m]
                least, chance = min(least, z), chance * math.erfc(-z / math.sqrt(2)) / 2
        return 1 / ((1 + max(least, 0.0)) ** 2 * math.sqrt(max(chance, 1e-200)))

    def bonus(self, clock: Record) -> float:
        return 0.0

    def priority(self, level: float, spread: float, pulls: float, bonus: float) -> float:
        return self.untried * (pulls + 0.5) if level == -math.inf else level * pulls


@register("auto-good-arm")
class AutoGoodArm(GoodArmAgent):
    """Finds one good arm, or all of them, by betting; it has the guarantee of `multi-tucb`.

    Each objective of each arm carries a mixture of bets that it meets its threshold, and another
    that it does not. Their stakes come out of `delta`, and most go to the arms that are pulled
    most. docs/good-arm.md gives the test and its proof.

    Let z be the standard errors by which an objective beats threshold - epsilon. The arm pulled
    has the least p / ((1 + max(0, min z))^2 sqrt(prod Phi(z))), where p counts its pulls, pending
    and lost ones included, so no silent arm starves the others. An arm with no reward has z = 0
    and half a pull more, so a clear winner can end the search before all are tried.
    """

    def __init__(self, problem: Problem, seed: int | None = None, **params: Any) -> None:
        super().__init__(problem, seed, **params)
        ranking = Effort(self.sigmas, self.epsilon, 2 ** (int((self.sigmas > 0).sum()) / 2))
        self.start(Search.new(problem, ranking, Betting.new(self)))
