from typing import Any

import numpy as np

from contextual_agents.estimators.compact_kernel import KERNELS, CompactKernel
from contextual_agents.estimators.nadaraya_watson import NadarayaWatson
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.adaptive import ByMargin, BySupport
from contextual_agents.rules.randomised import ByRewards, ByRound, Randomised
from contextual_agents.schedules import Schedule
from contextual_agents.shell import CompiledAgent
from contextual_envs import checks


class KernelAgent(CompiledAgent):
    """Randomised allocation on Nadaraya-Watson estimates. A subclass says how much to explore."""

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        pi: str | float = "1/log n",
        bandwidth: str | float = "1/log n",
        opening: int = 30,
        kernel: str = "gaussian",
        c5: float = 0.01,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        shape = problem.n_arms, problem.dimension, Schedule.parse("bandwidth", bandwidth)
        compact = checks.choice("kernel", kernel, ["gaussian", *KERNELS]) in KERNELS
        c5 = checks.number("c5", c5, 0, 1, "(]")
        estimator = CompactKernel.new(*shape, kernel, c5) if compact else NadarayaWatson.new(*shape)
        exploration = self.exploration(Schedule.parse("pi", pi))
        self.start(Randomised.new(estimator, problem.n_arms, exploration, opening))

    def exploration(self, pi: Schedule) -> Any:
        raise NotImplementedError


@register("kernel-eta1")
class KernelEta1(KernelAgent):
    """Arya and Yang's strategy eta1, whose exploration falls with the rounds played.

    After `opening` rounds of round robin, it plays the best Nadaraya-Watson estimate, and each
    other arm with probability pi(n) in round n. The bandwidth is h(tau), with tau the rewards
    observed. `pi` and `bandwidth` are "n^-1/4", "n^-1/6", "1/log n", "1/log^2 n" or a constant.
    `kernel` is "gaussian", or "epanechnikov" or "uniform" with half-width h. The Epanechnikov
    kernel falls back to the uniform one where the window's mean weight is below `c5` (S2.4).

    Our choices: a schedule's argument is at least 3, and pi is at most 1 / arms. After the opening
    it draws among the unobserved arms, as a fixed cycle can fall into step with periodic loss.
    An arm with an empty window counts as unobserved; past three covariates the window widens.
    """

    def exploration(self, pi: Schedule) -> Any:
        return ByRound(pi)


@register("kernel-eta2")
class KernelEta2(KernelAgent):
    """Arya and Yang's strategy eta2, whose exploration falls with the rewards observed.

    It is `kernel-eta1` with pi(tau) in place of pi(n).
    """

    def exploration(self, pi: Schedule) -> Any:
        return ByRewards(pi)


@register("kernel-adaptive1")
class KernelAdaptive1(KernelAgent):
    """Explores as `kernel-eta1` where data is plentiful, and as `kernel-eta2` elsewhere.

    It takes pi(n) at a context where every arm's sum of kernel weights is at least `lambda1` log n.
    Arya and Yang's supplement names a strategy adap1 without defining it, so this rule is ours.
    """

    def __init__(
        self, problem: Problem, seed: int | None = None, lambda1: float = 0.5, **params: Any
    ) -> None:
        self.lambda1 = checks.number("lambda1", lambda1, 0)
        super().__init__(problem, seed, **params)

    def exploration(self, pi: Schedule) -> Any:
        return BySupport(pi, self.lambda1, np.zeros(self.problem.n_arms))


@register("kernel-adaptive2")
class KernelAdaptive2(KernelAgent):
    """Explores as `kernel-eta1` where the leader is clear, and as `kernel-eta2` elsewhere.

    It takes pi(n) at a context where the leader beats the runner-up by `lambda2` standard errors.
    An estimate's variance is taken as that of all observed rewards over its sum of kernel weights.
    Arya and Yang's supplement names a strategy adap2 without defining it, so this rule is ours.
    """

    def __init__(
        self, problem: Problem, seed: int | None = None, lambda2: float = 0.5, **params: Any
    ) -> None:
        self.lambda2 = checks.number("lambda2", lambda2, 0)
        super().__init__(problem, seed, **params)

    def exploration(self, pi: Schedule) -> Any:
        return ByMargin.new(pi, self.lambda2, self.problem.n_arms)
