from collections.abc import Sequence
from typing import Any

import numpy as np

from contextual_envs import checks
from contextual_envs.checks import Floats
from contextual_envs.regret import RegretEnv


class LinearTwoArm(RegretEnv):
    """Two arms whose means are lines in one covariate (Goldenshluger and Zeevi, equation 2).

    Arm i pays alpha_i + beta_i x, with `theta` = (alpha1, beta1, alpha2, beta2). `covariates`
    lists equally likely values of x, or is "uniform" on (-1, 1).
    """

    def __init__(
        self,
        theta: Sequence[float] = (0, 0, 0, 0.5),
        sigma: float = 1.0,
        covariates: Sequence[float] | str = (-1, 1),
        horizon: int = 10_000,
        **options: Any,
    ) -> None:
        self.theta = checks.finite_array("theta", theta, 1)
        if len(self.theta) != 4:
            raise ValueError(f"theta must be (alpha1, beta1, alpha2, beta2), not {theta!r}.")
        self.atoms: Floats | None = None
        if isinstance(covariates, str):
            checks.choice("covariates", covariates, ["uniform"])
        else:
            self.atoms = checks.finite_array("covariates", covariates, 1)
        low, high = (-1, 1) if self.atoms is None else (self.atoms.min(), self.atoms.max())
        super().__init__(low, high, 2, horizon, sigma, **options)

    def contexts(self, rng: np.random.Generator, n: int) -> Floats:
        return super().contexts(rng, n) if self.atoms is None else rng.choice(self.atoms, (n, 1))

    def means(self, contexts: Floats) -> Floats:
        return self.theta[0::2] + self.theta[1::2] * contexts
