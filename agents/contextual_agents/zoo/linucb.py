from typing import Any

from contextual_agents.estimators.ridge import Ridge
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.optimism import Optimism
from contextual_agents.shell import CompiledAgent


@register("linucb")
class LinUCB(CompiledAgent):
    """Disjoint LinUCB (Li, Chu, Langford and Schapire, 2010, Algorithm 1).

    Each arm has a ridge regression, and the agent plays the highest estimate plus
    alpha sqrt(z' A^-1 z), where z is 1 and the context scaled to [-1, 1]. We leave the intercept
    unpenalised, so that adding a constant to the rewards changes nothing.
    """

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        alpha: float = 1.0,
        ridge: float = 1.0,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        estimator = Ridge.new(problem.n_arms, problem.dimension, ridge)
        self.start(Optimism.new(estimator, problem.n_arms, alpha, growing=False))
