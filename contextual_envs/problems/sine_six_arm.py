from typing import Any

import numpy as np

from contextual_envs.checks import Floats
from contextual_envs.regret import RegretEnv

_PHASES = np.arange(1, 7)[:, None] * np.pi / 6


class SineSixArm(RegretEnv):
    """Six shifted sine waves over one covariate (Kim, Lai and Xu, section S1).

    x is uniform on (-2, 2), and action j - 1 has mean sin(x + j pi / 6).
    """

    def __init__(self, sigma: float = 0.1, horizon: int = 30_000, **options: Any) -> None:
        super().__init__(-2, 2, 6, horizon, sigma, **options)

    def means(self, contexts: Floats) -> Floats:
        # The angle-sum form takes two trigonometric calls a round in place of six.
        return (np.sin(contexts.T) * np.cos(_PHASES) + np.cos(contexts.T) * np.sin(_PHASES)).T
