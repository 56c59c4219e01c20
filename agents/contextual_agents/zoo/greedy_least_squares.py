from typing import Any

from contextual_agents.estimators.ridge import Ridge
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.randomised import Fixed, Randomised
from contextual_agents.shell import CompiledAgent


@register("greedy-least-squares")
class GreedyLeastSquares(CompiledAgent):
    """Always the best estimate of `linucb`'s model: a baseline that never explores.

    It learns only from the variety of the contexts, so it can stay on a wrong arm for ever. It
    starts with `opening` rounds of round robin, and then plays any arm that is still unobserved.
    """

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        ridge: float = 1.0,
        opening: int = 0,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        estimator = Ridge.new(problem.n_arms, problem.dimension, ridge)
        self.start(Randomised.new(estimator, problem.n_arms, Fixed(0.0), opening))
