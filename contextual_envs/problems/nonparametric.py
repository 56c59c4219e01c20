from collections.abc import Callable
from typing import Any

import numpy as np

from contextual_envs import checks
from contextual_envs.checks import Floats
from contextual_envs.regret import RegretEnv


def _parallel(x: Floats) -> list[Floats]:
    wave = 2 * np.sin(20 * np.pi * x)
    return [3 - wave, 2 - wave]


def _ramps(x: Floats) -> list[Floats]:
    falling = np.interp(x, [0.5, 0.6], [1, 0])
    return [falling, 1 - falling, np.interp(x, [0.3, 0.4, 0.6, 0.7], [0, 2, 2, 0])]


def _crossing(x: Floats) -> list[Floats]:
    return [2 + 2 * np.cos(5 * np.pi * x), 2 - 2 * np.sin(5 * np.pi * x)]


def _spike(x: Floats) -> list[Floats]:
    return [np.ones_like(x), np.interp(x, [0.5, 0.502, 0.503, 0.505], [0, 200, 200, 0])]


def _surfaces(x1: Floats, x2: Floats) -> list[Floats]:
    return [0.7 * (x1 + x2), 0.5 * x1**0.75 + np.sin(x2), 2 * x1 / (0.5 + (1.5 + x2) ** 1.5)]


_CURVES: dict[str, Callable[[Floats], list[Floats]]] = {
    "parallel": _parallel,
    "ramps": _ramps,
    "crossing": _crossing,
    "spike": _spike,
}
SETUPS = (*_CURVES, "surfaces")


class Nonparametric(RegretEnv):
    """Rough and smooth means on the unit square (Arya and Yang).

    `setup` is "crossing", "parallel", "ramps" or "spike", with means g_i(x1) x2, or g_i(x1)
    when `dimension` is 1, over 8000 rounds; or "surfaces", three smooth surfaces over 10000.
    """

    def __init__(
        self,
        setup: str = "crossing",
        sigma: float = 0.5,
        dimension: int = 2,
        horizon: int | None = None,
        **options: Any,
    ) -> None:
        self.setup = checks.choice("setup", setup, SETUPS)
        fewest = 2 if setup == "surfaces" else 1
        dimension = checks.integer(f"The dimension of {setup!r}", dimension, fewest, 2)
        if horizon is None:
            horizon = 10_000 if setup == "surfaces" else 8000
        n_arms = self.means(np.zeros((1, dimension))).shape[1]
        super().__init__(np.zeros(dimension), 1, n_arms, horizon, sigma, **options)

    def means(self, contexts: Floats) -> Floats:
        if self.setup == "surfaces":
            return np.column_stack(_surfaces(*contexts.T))
        curves = np.column_stack(_CURVES[self.setup](contexts[:, 0]))
        return curves * contexts[:, 1:] if contexts.shape[1] == 2 else curves
