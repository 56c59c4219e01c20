from typing import Any

from contextual_agents.estimators.cells import Cells
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.optimism import Optimism
from contextual_agents.shell import CompiledAgent


@register("ucb")
class UCB(CompiledAgent):
    """UCB1 (Auer, Cesa-Bianchi and Fischer, 2002), which ignores the context.

    It plays the highest mean + alpha sqrt(2 ln t / n), where n counts the arm's observed rewards
    and t all of them. `alpha` is in the rewards' units.
    """

    reads_context = False

    def __init__(
        self, problem: Problem, seed: int | None = None, alpha: float = 1.0, **unknown: Any
    ) -> None:
        super().__init__(problem, seed, **unknown)
        averages = Cells.new(1, room=problem.n_arms + 1)
        self.start(Optimism.new(averages, problem.n_arms, alpha, growing=True))
