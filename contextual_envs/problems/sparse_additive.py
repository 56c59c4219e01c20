from typing import Any

import numpy as np

from contextual_envs import checks
from contextual_envs.changes import Shift
from contextual_envs.checks import Floats
from contextual_envs.regret import RegretEnv


class SparseAdditive(RegretEnv):
    """Many covariates of which a few matter, each through a smooth term (Kim, Lai and Xu, S2).

    Contexts are uniform on [0, 1] ^ `dimension`. An arm's mean is a sum over the `relevant`
    covariates of sine waves with amplitude 0.5, a random phase and 0.5 to 1.5 periods, all fixed
    by `instance_seed`. The paper gives the class of problems; this instance is ours.
    """

    def __init__(
        self,
        dimension: int = 50,
        relevant: int = 4,
        n_arms: int = 4,
        sigma: float = 0.5,
        instance_seed: int = 0,
        horizon: int = 10_000,
        **options: Any,
    ) -> None:
        dimension = checks.integer("dimension", dimension, 1, 1000)
        relevant = checks.integer("relevant", relevant, 1, dimension)
        n_arms = checks.integer("n_arms", n_arms, 1, checks.MAX_ARMS)
        rng = np.random.default_rng(checks.integer("instance_seed", instance_seed))
        self.relevant = rng.choice(dimension, relevant, replace=False)
        self.periods = rng.uniform(0.5, 1.5, (relevant, n_arms))
        self.phases = rng.random((relevant, n_arms))
        super().__init__(np.zeros(dimension), 1, n_arms, horizon, sigma, **options)

    def means(self, contexts: Floats) -> Floats:
        means = np.zeros((len(contexts), self.phases.shape[1]))
        for column, periods, phases in zip(self.relevant, self.periods, self.phases, strict=True):
            means += 0.5 * np.sin(2 * np.pi * (contexts[:, [column]] * periods + phases))
        return means

    def _check_shift(self, shift: Shift) -> None:
        shift.settle(self.contexts(np.random.default_rng(0), 2), default=self.relevant[0])
