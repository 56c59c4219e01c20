from typing import Any

from contextual_agents.estimators.local_linear import LocalLinear
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.elimination import Elimination, Stages
from contextual_agents.shell import CompiledAgent
from contextual_envs import checks


@register("local-linear-elimination")
class LocalLinearElimination(CompiledAgent):
    """Kim, Lai and Xu's arm elimination on local linear estimates (their phi_opt).

    Arms within sqrt(2 log t / t) of the best estimate lead. With probability `epsilon` it plays a
    non-leader that has not been eliminated, and otherwise a leader. The kernel is Epanechnikov, of
    half-width b = bandwidth n_i^-1/5, where n_i is the first power of `base` that is at least t.

    Our choices: t counts observed rewards; the printed (m_j - m*)+ is always zero, so we reverse
    it; survivors are found afresh for each context; slopes have a small `ridge`. An arm with no
    data in the window is played first, but with more than three covariates the window widens.
    """

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        epsilon: float = 0.05,
        bandwidth: float = 0.5,
        base: float = 2.0,
        ridge: float = 0.1,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        shape, stages = (problem.n_arms, problem.dimension), Stages.checked(bandwidth, base)
        estimator = LocalLinear.new(*shape, *stages, checks.number("ridge", ridge, 1e-8, 1e12))
        self.start(Elimination.new(estimator, *shape, epsilon, stages.base))
