"""Thompson sampling with a Gaussian posterior."""

import math
from typing import Any, NamedTuple

import numpy as np

from contextual_agents.jit import Record
from contextual_agents.problem import Problem
from contextual_agents.rules import common
from contextual_envs import checks
from contextual_envs.checks import Floats


@common.rule
class Sampling(NamedTuple):
    """The highest draw from N(mean, sigma^2 / n), n being the estimate's support.

    An arm with no estimate is played first.
    """

    estimator: Any
    sigma: float
    scores: Floats
    counts: Floats
    chances: Floats

    @classmethod
    def new(cls, estimator: Any, problem: Problem, sigma: float | None) -> Sampling:
        """`sigma` defaults to the scale that the problem states, and else to 1."""
        sigma = checks.positive("sigma", problem.sigma or 1.0 if sigma is None else sigma)
        return cls(estimator, sigma, *np.zeros((3, problem.n_arms)))

    def choose(self, x: Floats, clock: Record, rng: np.random.Generator) -> int:
        scores, counts = self.scores, self.counts
        self.estimator.predict(x, scores)
        if not common.favour_unknown(scores, self.chances):
            self.estimator.support(x, counts)
            for arm in range(len(scores)):
                spread = self.sigma / math.sqrt(max(counts[arm], 1e-12))
                scores[arm] += spread * rng.standard_normal()
            common.favour_best(scores, 0.0, self.chances)
        return common.draw(self.chances, rng)
