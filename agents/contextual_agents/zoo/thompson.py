from typing import Any

from contextual_agents.estimators.cells import Cells
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.sampling import Sampling
from contextual_agents.shell import CompiledAgent


@register("thompson")
class Thompson(CompiledAgent):
    """Gaussian Thompson sampling with a flat prior, which ignores the context.

    It plays the highest draw from N(mean, sigma^2 / n), where n counts the arm's observed rewards.
    `sigma` defaults to the scale that the env states, and else to 1.
    """

    reads_context = False

    def __init__(
        self, problem: Problem, seed: int | None = None, sigma: float | None = None, **unknown: Any
    ) -> None:
        super().__init__(problem, seed, **unknown)
        self.start(Sampling.new(Cells.new(1, room=problem.n_arms + 1), problem, sigma))
