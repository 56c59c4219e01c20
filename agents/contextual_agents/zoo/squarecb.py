import math
from typing import Any, NamedTuple

import numpy as np

from contextual_agents.estimators.reward_range import RewardRange
from contextual_agents.estimators.ridge import Ridge
from contextual_agents.jit import Record
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules import common
from contextual_agents.shell import CompiledAgent
from contextual_envs import checks
from contextual_envs.checks import Floats


@common.rule
class InverseGaps(NamedTuple):
    estimator: Any
    rewards: RewardRange
    gamma: float
    means: Floats
    chances: Floats

    def distribution(self, x: Floats, clock: Record) -> None:
        means, chances, n_arms = self.means, self.chances, len(self.means)
        self.estimator.predict(x, means)
        if common.favour_unknown(means, chances):
            return
        rate = self.gamma * math.sqrt(n_arms * clock.observed) / (self.rewards.book.width or 1.0)
        best, ties, left = common.largest(means), 0, 1.0
        for arm in range(n_arms):
            chances[arm] = 1 / (n_arms + rate * (best - means[arm]))
            ties += means[arm] == best
            left -= chances[arm]
        for arm in range(n_arms):
            chances[arm] += (means[arm] == best) * left / ties

    def update(
        self, x: Floats, arm: int, reward: float, round: int, delay: int, clock: Record
    ) -> None:
        self.rewards.add(reward)
        self.estimator.add(x, arm, reward, clock)


@register("squarecb")
class SquareCB(CompiledAgent):
    """Inverse gap weighting (Foster and Rakhlin, 2020), on `linucb`'s ridge model for each arm.

    With K arms, one whose estimate trails the best by g has probability 1 / (K + rate g), and the
    best arm takes the rest.

    Departures: the paper fixes the rate from the horizon and the regression's regret, and here it
    is `gamma` sqrt(K t) after t observed rewards. Unless rewards are 0 or 1, g is divided by their
    range: that seen so far, within three standard deviations of their mean. An arm with no
    observed reward is played first.
    """

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        gamma: float = 10.0,
        ridge: float = 1.0,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        gamma = checks.number("gamma", gamma, 0, 1e12)
        estimator = Ridge.new(problem.n_arms, problem.dimension, ridge)
        self.start(InverseGaps(estimator, RewardRange.new(), gamma, *np.zeros((2, problem.n_arms))))
