from typing import Any

import numpy as np

from contextual_envs import checks
from contextual_envs.checks import Floats
from contextual_envs.regret import RegretEnv


class Linear(RegretEnv):
    """Any number of arms, each linear in any number of covariates.

    Contexts are uniform on [-1, 1] ^ `dimension`. Each arm's coefficients are a random unit
    vector, fixed by `instance_seed`.
    """

    def __init__(
        self,
        n_arms: int = 10,
        dimension: int = 20,
        sigma: float = 0.5,
        instance_seed: int = 0,
        horizon: int = 10_000,
        **options: Any,
    ) -> None:
        dimension = checks.integer("dimension", dimension, 1, checks.MAX_COVARIATES)
        n_arms = checks.integer("n_arms", n_arms, 1, checks.MAX_ARMS)
        rng = np.random.default_rng(checks.integer("instance_seed", instance_seed))
        directions = rng.standard_normal((dimension, n_arms))
        self.coefficients = directions / np.linalg.norm(directions, axis=0)
        super().__init__(-np.ones(dimension), 1, n_arms, horizon, sigma, **options)

    def means(self, contexts: Floats) -> Floats:
        # Not a BLAS product, whose last bits depend on the number of threads.
        return np.einsum("nd,dk->nk", contexts, self.coefficients)
