"""Small dense linear algebra that compiled code can do in place."""

import numpy as np

from contextual_agents.jit import helper, reduction
from contextual_envs.checks import Floats


@reduction
def dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@reduction
def squared_distance(a: Floats, b: Floats) -> float:
    total = 0.0
    for j in range(len(a)):
        total += (a[j] - b[j]) * (a[j] - b[j])
    return total


@reduction
def add_scaled(target: Floats, factor: float, source: Floats) -> None:
    for j in range(len(source)):
        target[j] += factor * source[j]


@helper
def fill(target: Floats, value: float) -> None:
    for j in range(len(target)):
        target[j] = value


@helper
def copy(target: Floats, source: Floats) -> None:
    for j in range(len(source)):
        target[j] = source[j]


def extended(array: np.ndarray, length: int) -> np.ndarray:
    """A copy of `array` with zeros added along its first axis. For use in `upkeep`."""
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
