from typing import Any

from contextual_agents.estimators.nadaraya_watson import NadarayaWatson
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.randomised import ByRewards, ByRound, Randomised
from contextual_agents.schedules import Schedule
from contextual_agents.shell import CompiledAgent


class KernelAgent(CompiledAgent):
    """Randomised allocation on Nadaraya-Watson estimates. A subclass says how much to explore."""

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        pi: str | float = "1/log n",
        bandwidth: str | float = "1/log n",
        opening: int = 30,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        width = Schedule.parse("bandwidth", bandwidth)
        estimator = NadarayaWatson.new(problem.n_arms, problem.dimension, width)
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

    Our choices: a schedule's argument is at least 3, and pi is at most 1 / arms. After the opening
    it draws among the unobserved arms, as a fixed cycle can fall into step with periodic loss.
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
