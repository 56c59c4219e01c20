import math
from typing import Any, NamedTuple

import numpy as np

from contextual_agents.estimators.neighbours import Neighbours
from contextual_agents.jit import Record
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules import common
from contextual_agents.shell import CompiledAgent
from contextual_envs import checks
from contextual_envs.checks import Floats


@common.rule
class NearestOptimism(NamedTuple):
    neighbours: Neighbours
    theta: float  # times sigma^2
    phi: float
    uncertainties: Floats
    scores: Floats
    chances: Floats

    def estimates(self, x: Floats, clock: Record, means: Floats) -> None:
        """Also leaves each estimate's uncertainty in `uncertainties`."""
        self.neighbours.search(x)
        balls, level = self.neighbours.balls, self.theta * math.log(clock.observed + 1)
        for arm in range(len(means)):
            least, chosen = np.inf, 0
            for shell in range(len(balls)):
                bias = self.phi * self.neighbours.step * (shell + 1)
                if bias >= least:
                    break
                # Squared, the comparison needs no root or division until it succeeds.
                if level < balls[shell, arm] * (least - bias) ** 2:
                    least, chosen = bias + math.sqrt(level / balls[shell, arm]), shell
            count = balls[chosen, arm]
            means[arm] = balls[chosen, len(means) + arm] / count if count else np.nan
            self.uncertainties[arm] = least

    def distribution(self, x: Floats, clock: Record) -> None:
        self.estimates(x, clock, self.scores)
        if not common.favour_unknown(self.scores, self.chances):
            for arm in range(len(self.scores)):
                self.scores[arm] += self.uncertainties[arm]
            common.favour_best(self.scores, 0.0, self.chances)

    def update(
        self, x: Floats, arm: int, reward: float, round: int, delay: int, clock: Record
    ) -> None:
        self.neighbours.store.add(x, arm, reward)


@register("knn-ucb")
class KNNUCB(CompiledAgent):
    """UCB on each arm's nearest rewards, as many as are least uncertain (Reeve et al., 2018).

    The N rewards of an arm within distance r of the context have the uncertainty
    U = sigma sqrt(theta ln t / N) + phi r. Each arm takes the r with the least U, and the arm with
    the highest average + U is played. Distances are Euclidean in the unit cube, `phi` is in the
    rewards' units, and `sigma` defaults to the scale that the env states, and else to 1.

    Departures: t is one more than the number of observed rewards. To bound the cost, r is a
    multiple of 1/128 of the cube's diagonal, and with 1, 2 or 3 covariates past contexts are
    rounded to 128, 24 or 10 bins an axis. With more, an arm keeps its latest 512 rewards, or fewer
    where arms x covariates exceeds 65,536.
    """

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        theta: float = 2.0,
        phi: float = 1.0,
        sigma: float | None = None,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        scale = problem.sigma or 1.0 if sigma is None else sigma
        variance = checks.number("sigma", scale, 0, checks.MAX_REWARD) ** 2
        theta = checks.number("theta", theta, 0, 1e6) * variance
        phi = checks.number("phi", phi, 0, checks.MAX_REWARD)
        neighbours = Neighbours.new(problem.n_arms, problem.dimension)
        self.start(NearestOptimism(neighbours, theta, phi, *np.zeros((3, problem.n_arms))))
