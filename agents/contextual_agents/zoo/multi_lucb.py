import math
from typing import Any, NamedTuple

from contextual_agents.good_arm import jiang
from contextual_agents.good_arm.agent import GoodArmAgent
from contextual_agents.jit import Record, compiled
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_envs.checks import Floats


@compiled
class LUCBIndex(NamedTuple):
    sigmas: Floats
    log_factor: float
    divisor: float

    def level(self, shortfalls: Floats, count: float) -> float:
        radius = math.sqrt((self.log_factor + 2 * math.log(count)) / (self.divisor * count))
        return jiang.shifted_gap(shortfalls, self.sigmas, -radius)

    def bonus(self, clock: Record) -> float:
        return 0.0


@register("multi-lucb")
class MultiLUCB(GoodArmAgent):
    """LUCB for good arms with several objectives, as in Jiang et al.

    The index is g - sqrt(sigma^2 ln(4 K M n^2 / delta) / n). It stops as `multi-tucb` does.

    The paper's tables are reproduced only with delta outside the logarithm, as in its authors'
    code: g - sqrt(sigma^2 ln(4 K M n^2) / (delta n)). We read that as a misplaced bracket, and
    `published=True` selects it.
    """

    def __init__(
        self, problem: Problem, seed: int | None = None, published: bool = False, **params: Any
    ) -> None:
        super().__init__(problem, seed, **params)
        if published not in (True, False):
            raise ValueError(f"published must be True or False, not {published!r}.")
        inside, outside = (1.0, self.delta) if published else (self.delta, 1.0)
        log_factor = math.log(4 * self.comparisons) - math.log(inside)
        self.start(jiang.search(self, LUCBIndex(self.sigmas, log_factor, outside)))
