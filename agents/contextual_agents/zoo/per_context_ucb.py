from typing import Any

from contextual_agents.estimators.cells import EVERY_VALUE, Cells
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.optimism import Optimism
from contextual_agents.shell import CompiledAgent


@register("per-context-ucb")
class PerContextUCB(CompiledAgent):
    """An independent UCB1 for each distinct context (Goldenshluger and Zeevi, section II.C).

    The bonus is alpha sqrt(2 ln t / n), with both counts taken over that context's observed
    rewards. Where no context repeats, it plays uniformly.
    """

    def __init__(
        self, problem: Problem, seed: int | None = None, alpha: float = 1.0, **unknown: Any
    ) -> None:
        super().__init__(problem, seed, **unknown)
        self.start(Optimism.new(Cells.new(EVERY_VALUE), problem.n_arms, alpha, growing=True))
