"""Noise laws, and the rule that turns a mean and a draw into a reward."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from contextual_envs import checks
from contextual_envs.checks import Floats

_UNIT_VARIANCE: dict[str, Callable[[np.random.Generator, tuple[int, int]], Floats]] = {
    "gaussian": lambda rng, shape: rng.standard_normal(shape),
    "laplace": lambda rng, shape: rng.laplace(scale=1 / math.sqrt(2), size=shape),
    "student-t": lambda rng, shape: rng.standard_t(3, shape) / math.sqrt(3),
}
LAWS = (*_UNIT_VARIANCE, "bernoulli")


def payoff(mean: Any, draw: Any, binary: bool) -> Any:
    """The reward for one noise draw. It serves floats, arrays and the compiled runner."""
    return (draw < mean) * 1.0 if binary else mean + draw


def refuse_noise(env: object, options: dict[str, Any]) -> None:
    """For problems whose rewards carry their own randomness."""
    for keyword in sorted(options.keys() & {"noise", "sigma"}):
        raise TypeError(f"{type(env).__name__} adds no noise to its rewards: drop {keyword}=.")


class Noise:
    """A law with standard deviation `sigma`: one number, or one for each objective."""

    def __init__(self, law: str, sigma: Any, objectives: int = 1) -> None:
        self.law = checks.choice("noise", law, LAWS)
        self.binary = law == "bernoulli"
        self.objectives = objectives
        self.sigma = checks.finite_array("sigma", sigma, 0, 1)
        if (self.sigma < 0).any() or self.sigma.size not in (1, objectives):
            each = f", or one for each of the {objectives} objectives" if objectives > 1 else ""
            raise ValueError(f"sigma must be one number of at least 0{each}, not {sigma!r}.")

    @property
    def scale(self) -> float | tuple[float, ...] | None:
        """The sub-Gaussian scale, for the laws that have one."""
        if self.law != "gaussian":
            return 0.5 if self.binary else None
        return self.sigma.item() if self.sigma.size == 1 else tuple(self.sigma.tolist())

    def draw(self, rng: np.random.Generator, rounds: int) -> Floats:
        shape = (rounds, self.objectives)
        return (
            rng.random(shape) if self.binary else self.sigma * _UNIT_VARIANCE[self.law](rng, shape)
        )

    def check_means(self, means: Floats) -> None:
        if self.binary and not 0 <= means.min() <= means.max() <= 1:
            raise ValueError(
                "noise='bernoulli' needs means in [0, 1], but this problem's run from "
                f"{means.min():.3g} to {means.max():.3g}."
            )
