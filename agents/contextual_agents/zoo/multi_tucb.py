import math
from typing import Any, NamedTuple

from contextual_agents.good_arm import jiang
from contextual_agents.good_arm.agent import GoodArmAgent
from contextual_agents.jit import Record, compiled
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_envs.checks import Floats


@compiled
class TUCBIndex(NamedTuple):
    sigmas: Floats
    comparisons: float

    def level(self, shortfalls: Floats, count: float) -> float:
        radius = math.sqrt(2 * math.log(self.comparisons * count) / count)
        return jiang.shifted_gap(shortfalls, self.sigmas, -radius)

    def bonus(self, clock: Record) -> float:
        return 0.0


@register("multi-tucb")
class MultiTUCB(GoodArmAgent):
    """Jiang et al.'s good-arm agent, which pulls by a bound that ignores the round and delta.

    With g an arm's estimated gap and n its rewards, the index is
    g - sqrt(2 sigma^2 ln(K M n) / n). An arm is dropped when g > alpha(n) and declared when
    g + alpha(n) <= epsilon, with alpha(n) = sqrt(2 sigma^2 ln(pi^2 K M n^2 / (3 delta)) / n).
    """

    def __init__(self, problem: Problem, seed: int | None = None, **params: Any) -> None:
        super().__init__(problem, seed, **params)
        self.start(jiang.search(self, TUCBIndex(self.sigmas, self.comparisons)))
