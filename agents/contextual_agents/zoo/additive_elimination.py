import math
from typing import Any

from contextual_agents.estimators.additive import Additive
from contextual_agents.estimators.refitted import Refitted
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.elimination import Elimination
from contextual_agents.shell import CompiledAgent


@register("additive-elimination")
class AdditiveElimination(CompiledAgent):
    """Kim, Lai and Xu's arm elimination on a sparse additive model, for many covariates (S2).

    The rule is that of `local-linear-elimination`. Each arm's mean is a sum of splines of the few
    covariates that prove to matter, refitted whenever the rewards observed pass a power of `base`.

    The paper names no estimator, so this one is ours: forward selection of up to 32 covariates,
    then ridge regression. The rule soon stops exploring, so each arm first gathers `opening`
    rewards: by default 8 log(1 + covariates), but within a tenth of the horizon for all arms.
    """

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        epsilon: float = 0.05,
        base: float = 2.0,
        opening: int | None = None,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        shape = problem.n_arms, problem.dimension
        if opening is None:
            affordable = (problem.horizon or math.inf) / (10 * problem.n_arms)
            opening = math.ceil(min(8 * math.log1p(problem.dimension), affordable))
        estimator = Refitted.new(Additive.new(problem.n_arms), *shape, opening, base)
        self.start(Elimination.new(estimator, *shape, epsilon, estimator.history.base))
