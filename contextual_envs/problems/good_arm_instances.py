"""The named instances of `GoodArm`."""

from typing import Any, NamedTuple

import numpy as np


class Instance(NamedTuple):
    means: Any  # arms x objectives
    thresholds: Any
    sigma: float = 1.0
    noise: str = "gaussian"


INSTANCES = {
    # Jiang, Hashima, Hatano and Takimoto; a row here is an objective.
    "synthetic": Instance(
        np.transpose(
            [
                [0.1, 0.1, 0.1, 0.35, 0.45, 0.55, 0.65, 0.2, 0.2, 0.2],
                [0.2, 0.36, 0.392, 0.3984, 0.3984, 0.45, 0.55, 0.601, 0.61, 0.7],
                [0.05, 0.1, 0.15, 0.2, 0.45, 0.55, 0.65, 0.7, 0.75, 0.8],
                [0.5, 0.5, 0.5, 0.5, 0.6, 0.6, 0.6, 0.6, 0.7, 0.7],
            ]
        ),
        [0.6, 0.5, 0.6, 0.5],
        sigma=1.2,
    ),
    "medical": Instance(
        np.transpose([[0.36, 0.59, 0.85, 0.95, 0.79], [0.375, 0.475, 0.7625, 0.8375, 0.975]]),
        [0.48, 0.75],
    ),
    # One objective, the problem of Kano et al. (2019).
    "bernoulli-spread": Instance(
        [0.1, 0.1, 0.1, 0.35, 0.45, 0.55, 0.65, 0.9, 0.9, 0.9], 0.5, noise="bernoulli"
    ),
    "bernoulli-ladder": Instance([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], 0.35, noise="bernoulli"),
    "bernoulli-close": Instance([0.55] * 3 + [0.45] * 7, 0.5, noise="bernoulli"),
}
