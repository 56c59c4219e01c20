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
class APTIndex(NamedTuple):
    epsilon: float

    def level(self, shortfalls: Floats, count: float) -> float:
        return math.sqrt(count) * abs(largest(shortfalls) - self.epsilon)

    def bonus(self, clock: Record) -> float:
        return 0.0


@register("multi-apt")
class MultiAPT(GoodArmAgent):
    """Locatelli et al.'s thresholding rule for several objectives, as in Jiang et al.

    The index is sqrt(n) |g - epsilon|, so it dwells on the arms nearest the boundary and can run
    out of time. It stops as `multi-tucb` does.
    """

    def __init__(self, problem: Problem, seed: int | None = None, **params: Any) -> None:
        super().__init__(problem, seed, **params)
        self.start(jiang.search(self, APTIndex(self.epsilon)))
