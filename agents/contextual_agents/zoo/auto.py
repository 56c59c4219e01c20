from typing import Any

from contextual_agents.gp.rule import AutoRule
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.shell import CompiledAgent


@register("auto")
class Auto(CompiledAgent):
    """A Gaussian-process bandit that picks its own kernel, noise level and scale: nothing to tune.

    Each time the rewards have grown by a fixed factor, two models are fitted by marginal
    likelihood and the one with more evidence is kept: a weighted sum of linear, additive and
    pairwise kernels, from smooth to rough, or one Gaussian kernel over all covariates. In between,
    each reward updates the posterior exactly. The agent plays the highest mean plus the largest of
    three bonuses: a multiple of the posterior's standard deviation, which counts pending decisions
    as likely to arrive; what histograms of the residuals say the fit has missed; and an insurance
    for rarely played arms. Where the problem has an attribution window, a reward is held until
    its window closes. The method is ours, and has no proven regret bound: see docs/auto.md.
    """

    def __init__(self, problem: Problem, seed: int | None = None, **unknown: Any) -> None:
        super().__init__(problem, seed, **unknown)
        self.start(AutoRule.new(problem.n_arms, problem.dimension, problem.window or 0))
