"""Optimism in the face of uncertainty: play the highest upper confidence bound."""

import math
from typing import Any, NamedTuple

import numpy as np

from contextual_agents.jit import Record
from contextual_agents.rules import common
from contextual_envs import checks
from contextual_envs.checks import Floats


@common.rule
class Optimism(NamedTuple):
    """The highest mean + alpha / sqrt(n), n being the estimate's support.

    If `growing`, the bonus is alpha sqrt(2 log t / n), where t sums n over the arms. An arm with
    no estimate is played first.
    """

    estimator: Any
    alpha: float
    growing: bool
    scores: Floats
    counts: Floats
    chances: Floats

    @classmethod
    def new(cls, estimator: Any, n_arms: int, alpha: float, growing: bool) -> Optimism:
        alpha = checks.number("alpha", alpha, 0, checks.MAX_REWARD)
        return cls(estimator, alpha, growing, *np.zeros((3, n_arms)))

    def distribution(self, x: Floats, clock: Record) -> None:
        scores, counts = self.scores, self.counts
        self.estimator.predict(x, scores)
        if common.favour_unknown(scores, self.chances):
            return
        self.estimator.support(x, counts)
        total = 0.0
        for arm in range(len(counts)):
            total += counts[arm]
        level = 2 * math.log(max(total, 1.0)) if self.growing else 1.0
        for arm in range(len(scores)):
            scores[arm] += self.alpha * math.sqrt(level / max(counts[arm], 1e-12))
        common.favour_best(scores, 0.0, self.chances)
