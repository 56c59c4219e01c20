import math
from typing import Any, NamedTuple

from contextual_agents.good_arm import jiang
from contextual_agents.good_arm.agent import GoodArmAgent
from contextual_agents.jit import Record, compiled
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.common import largest
from contextual_envs.checks import Floats


@compiled
class HDoCIndex(NamedTuple):
    divisor: float = 2.0

    def level(self, shortfalls: Floats, count: float) -> float:
        return largest(shortfalls)

    def bonus(self, clock: Record) -> float:
        return math.sqrt(math.log(clock.played + 1) / self.divisor)


@register("multi-hdoc")
class MultiHDoC(GoodArmAgent):
    """Kano et al.'s HDoC for several objectives, as in Jiang et al.

    The index is g - sqrt(ln t / (2 n)) in round t. It stops as `multi-tucb` does.
    """

    def __init__(self, problem: Problem, seed: int | None = None, **params: Any) -> None:
        super().__init__(problem, seed, **params)
        self.start(jiang.search(self, HDoCIndex()))
