from typing import Any

from contextual_agents.estimators.ridge import Ridge
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.sampling import Sampling
from contextual_agents.shell import CompiledAgent


@register("lints")
class LinTS(CompiledAgent):
    """Linear Thompson sampling (Agrawal and Goyal, 2013), with `linucb`'s model for each arm.

    It plays the highest draw from N(estimate, sigma^2 z' A^-1 z). The posterior is not inflated as
    in the paper's proof: `sigma` defaults to the scale that the env states, and else to 1.
    """

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        sigma: float | None = None,
        ridge: float = 1.0,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        estimator = Ridge.new(problem.n_arms, problem.dimension, ridge)
        self.start(Sampling.new(estimator, problem, sigma))
