from typing import Any

from contextual_agents.estimators.binned import Binned
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.elimination import Stages
from contextual_agents.rules.randomised import Fixed, Randomised
from contextual_agents.shell import CompiledAgent


@register("binned-epsilon-greedy")
class BinnedEpsilonGreedy(CompiledAgent):
    """Epsilon-greedy play on averages over bins (Kim, Lai and Xu's phi^bin).

    It has the bins of `binned-elimination`, but no leaders' margin and no elimination: with
    probability `epsilon` it plays an arm other than the best.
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
        estimator = Binned.new(problem.n_arms, problem.dimension, *Stages.checked(bandwidth, base))
        self.start(Randomised.new(estimator, problem.n_arms, Fixed.checked(epsilon)))
