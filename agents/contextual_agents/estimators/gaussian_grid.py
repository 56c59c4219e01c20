"""Gaussian kernel sums at a cost that does not grow with the number of rewards."""

import math
from typing import NamedTuple

import numpy as np

from contextual_agents.algebra import add_scaled, fill
from contextual_agents.jit import compiled
from contextual_envs.checks import Floats, Ints

_STENCIL = 6  # nodes an axis that share each reward
_NODES_A_BANDWIDTH = 2.5
_REACH = 5.5  # bandwidths, past which a weight is below 3e-7
_MAX_ENTRIES = 2**25
_LAGRANGE = (-1 / 120, 1 / 24, -1 / 12, 1 / 12, -1 / 24, 1 / 120)


@compiled
class GaussianGrid(NamedTuple):
    """Spreads each reward over nearby nodes with the weights of quintic interpolation.

    Summing a kernel over the nodes then gives its interpolated sum over the rewards, for any
    bandwidth that is wide beside the spacing. With fewer than three covariates, the leading axes
    have one node.
    """

    sums: Floats  # nodes x nodes x (nodes x arms x (count, reward))
    steps: int  # between 0 and 1; 0 for a grid that is not in use
    factors: Floats  # for each axis, the weights of the nodes in `spans`
    spans: Ints  # for each axis, the first node in use and their number
    line: Floats

    @classmethod
    def new(cls, n_arms: int, dimension: int, bandwidth: float, rewards: int) -> GaussianGrid:
        """A grid for bandwidths from this one up, in use only if it beats a sum over `rewards`."""
        steps = math.ceil(_NODES_A_BANDWIDTH / bandwidth)
        nodes, used = steps + _STENCIL, min(steps + _STENCIL, 2 * _REACH * _NODES_A_BANDWIDTH)
        # An exact term costs about as much as 30 of a grid's.
        if (
            dimension > 3
            or 2 * n_arms * used**dimension > 30 * rewards
            or 2 * n_arms * nodes**dimension > _MAX_ENTRIES
        ):
            steps, nodes = 0, 1
        shape = [nodes if dimension > 2 else 1, nodes if dimension > 1 else 1, 2 * n_arms * nodes]
        spans = np.array([[0, 1]] * 3)
        return cls(np.zeros(shape), steps, np.ones((3, nodes)), spans, np.zeros(shape[2]))

    def deposit(self, x: Floats, arm: int, n_arms: int, reward: float) -> None:
        factors, spans = self.factors, self.spans
        for j in range(len(x)):
            axis, first = 3 - len(x) + j, int(x[j] * self.steps)
            place = x[j] * self.steps - first + 2  # node 2 lies at x = 0
            spans[axis, 0], spans[axis, 1] = first, _STENCIL
            for node in range(_STENCIL):
                factor = _LAGRANGE[node]
                for other in range(_STENCIL):
                    factor *= place - other if other != node else 1.0
                factors[axis, node] = factor
        for i in range(spans[0, 1]):
            for j in range(spans[1, 1]):
                line = self.sums[spans[0, 0] + i, spans[1, 0] + j]
                for k in range(_STENCIL):
                    weight = factors[0, i] * factors[1, j] * factors[2, k]
                    at = 2 * ((spans[2, 0] + k) * n_arms + arm)
                    line[at] += weight
                    line[at + 1] += weight * reward

    def total(self, x: Floats, bandwidth: float, weights: Floats, totals: Floats) -> None:
        """Each arm's sum of kernel weights at x, and of weighted rewards."""
        factors, spans, width = self.factors, self.spans, bandwidth * self.steps
        shrink = math.exp(-1 / width**2)
        for j in range(len(x)):
            axis, place = 3 - len(x) + j, x[j] * self.steps + 2
            first = int(max(0.0, place - _REACH * width))
            last = int(min(self.steps + _STENCIL - 1.0, place + _REACH * width + 1))
            spans[axis, 0], spans[axis, 1] = first, last + 1 - first
            # The ratios of a Gaussian's evenly spaced values form a geometric series.
            factor = math.exp(-((first - place) ** 2) / (2 * width**2))
            ratio = math.exp((place - first - 0.5) / width**2)
            for node in range(spans[axis, 1]):
                factors[axis, node] = factor
                factor, ratio = factor * ratio, ratio * shrink
        stride = 2 * len(weights)
        start, length = spans[2, 0] * stride, spans[2, 1] * stride
        fill(self.line[:length], 0.0)
        for i in range(spans[0, 1]):
            for j in range(spans[1, 1]):
                line = self.sums[spans[0, 0] + i, spans[1, 0] + j, start : start + length]
                add_scaled(self.line, factors[0, i] * factors[1, j], line)
        for arm in range(len(weights)):
            weight = total = 0.0
            for k in range(spans[2, 1]):
                weight += factors[2, k] * self.line[k * stride + 2 * arm]
                total += factors[2, k] * self.line[k * stride + 2 * arm + 1]
            weights[arm], totals[arm] = weight, total
