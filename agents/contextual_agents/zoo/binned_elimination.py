from typing import Any

from contextual_agents.estimators.binned import Binned
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.elimination import Elimination, Stages
from contextual_agents.shell import CompiledAgent


@register("binned-elimination")
class BinnedElimination(CompiledAgent):
    """Kim, Lai and Xu's arm elimination on averages over bins (their phi_opt^bin).

    The rule is that of `local-linear-elimination`, with the fewest bins an axis that are narrower
    than 2b. With more than three covariates, an empty cell widens to the arm's nearest reward.
    """

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        epsilon: float = 0.05,
        bandwidth: float = 0.5,
        base: float = 2.0,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        shape, stages = (problem.n_arms, problem.dimension), Stages.checked(bandwidth, base)
        self.start(Elimination.new(Binned.new(*shape, *stages), *shape, epsilon, stages.base))
