"""Each arm's posterior between refits, updated exactly by every reward.

An arm's mean is a shared series plus its own coefficients times features: the series' first few
or, under the local kernel, one for each of the arm's centres. The coefficients' covariance is
kept as root' root with a lower-triangular root, which rounding cannot make indefinite. A second
root also counts pending decisions, as if their rewards had come.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from contextual_agents.algebra import add_scaled, copy
from contextual_agents.gp.basis import Basis, expand
from contextual_agents.jit import compiled, reduction
from contextual_envs.checks import Floats

SEEN, HOPED = 0, 1
LEAST_NOISE = 1e-5  # as a share of the rewards' variance
NOVELTY = 0.003  # a context is a new centre if the others leave this share of it unexplained
FAR = 60.0  # a squared distance at which the local kernel is as good as zero
_ARM = np.dtype(
    [
        ("size", "i8"),  # of its own coefficients
        ("root", "i8"),  # HOPED once the two roots differ
        ("mean", "f8"),  # this and the next describe the context last located
        ("unexplained", "f8"),
    ]
)


class Rewards(NamedTuple):
    """One arm's data, with standardised rewards."""

    arm: int
    contexts: Floats
    values: Floats
    loudness: Floats  # each reward's noise variance, as a multiple of the usual one


@compiled
class Posterior(NamedTuple):
    noise: float
    basis: Basis
    shared: Floats  # the coefficients common to all arms, fixed between refits
    arms: np.ndarray
    weights: Floats  # arms x features
    roots: Floats  # 2 x arms x features x features
    height: float  # the local kernel's variance, or 0 under the series
    rates: Floats
    centres: Floats  # arms x centres x covariates
    factors: Floats  # the Cholesky factor of the local kernel among an arm's centres
    features: Floats  # at the context last located: a row an arm, or the series in row 0
    gain: Floats  # scratch

    def locate(self, x: Floats, first: int, last: int) -> None:
        """Work out the features and means at `x` of the arms from `first` to before `last`."""
        level = self.shared[0]
        if not self.height:
            expand(self.basis, x, self.features[0])
            level = _dot(self.features[0], self.shared, len(self.shared))
        for arm in range(first, last):
            state, features = self.arms[arm], self.features[arm if self.height else 0]
            if self.height:
                centres, factor = self.centres[arm], self.factors[arm]
                _project(x, centres, factor, state.size, self.rates, self.height, features)
                state.unexplained = max(self.height - _dot(features, features, state.size), 0.0)
            state.mean = level + _dot(features, self.weights[arm], state.size)

    def variance(self, arm: int) -> float:
        """Of a located arm's mean, once pending rewards have come."""
        state = self.arms[arm]
        root, features = self.roots[state.root, arm], self.features[arm if self.height else 0]
        # With no room for a centre, what the others leave unexplained cannot be learnt.
        total = state.unexplained if state.size < len(root) else 0.0
        return total + _squared_length(root, features, state.size)

    def absorb(self, x: Floats, arm: int, noise: float, reward: float, hope: float) -> float:
        """Learn from a reward, unless it is NaN, and count `hope` of one in the hoped root.

        Returns the reward less the arm's new mean at `x`.
        """
        self.locate(x, arm, arm + 1)
        state, features = self.arms[arm], self.features[arm if self.height else 0]
        seen, hoped, new = self.roots[SEEN, arm], self.roots[HOPED, arm], state.size
        if state.unexplained > NOVELTY * self.height and new < len(seen):
            features[new] = math.sqrt(state.unexplained)
            copy(self.factors[arm, new], features[: new + 1])
            copy(self.centres[arm, new], x)
            seen[new, new] = hoped[new, new] = 1
            state.size, state.unexplained = new + 1, 0.0
        noise += state.unexplained
        if math.isnan(reward) and state.root == SEEN:
            state.root = HOPED
            for i in range(state.size):
                copy(hoped[i], seen[i])
        if state.root == HOPED and hope > 0:
            _narrow(hoped, features, state.size, noise / hope, self.gain)
        if math.isnan(reward):
            return reward
        step = (reward - state.mean) / _narrow(seen, features, state.size, noise, self.gain)
        add_scaled(self.weights[arm], step, self.gain[: state.size])
        return step * noise


class Fit(NamedTuple):
    posterior: Posterior
    evidence: float  # the log marginal likelihood, up to a term that all fits share
    residuals: list[Floats]


def blank(
    noise: float, basis: Basis, shared: Floats, n_arms: int, size: int, height: float = 0.0
) -> Posterior:
    d, centres = len(basis.frame), size if height else 0
    return Posterior(
        float(noise),
        basis,
        shared,
        np.zeros(n_arms, _ARM),
        np.zeros((n_arms, size)),
        np.zeros((2, n_arms, size, size)),
        float(height),
        np.zeros(d),
        np.zeros((n_arms, centres, d)),
        np.zeros((n_arms, centres, centres)),
        np.zeros((n_arms if height else 1, max(size, len(shared)))),
        np.zeros(size),
    )


def whiten(matrix: Floats) -> Floats:
    """The inverse of a positive definite matrix's lower Cholesky factor."""
    upper, failed = lapack.dpotrf(matrix.T)
    if failed:
        raise np.linalg.LinAlgError("A covariance matrix is not positive definite.")
    return lapack.dtrtri(upper, overwrite_c=True)[0].T


@reduction
def _dot(left: Floats, right: Floats, n: int) -> float:
    total = 0.0
    for i in range(n):
        total += left[i] * right[i]
    return total


@reduction
def _squared_length(root: Floats, features: Floats, size: int) -> float:
    """Of root @ features. Rows go in fours, as short loops are mostly overhead."""
    total = 0.0
    for i in range(size % 4):
        total += _dot(root[i], features, i + 1) ** 2
    for i in range(size % 4, size, 4):
        a = b = c = d = 0.0
        for j in range(i + 4):
            a += root[i, j] * features[j]
            b += root[i + 1, j] * features[j]
            c += root[i + 2, j] * features[j]
            d += root[i + 3, j] * features[j]
        total += a * a + b * b + c * c + d * d
    return total


@reduction
def _project(
    x: Floats, centres: Floats, factor: Floats, size: int, rates: Floats, height: float, out: Floats
) -> None:
    """The local kernel between `x` and the centres, in coordinates where theirs is white."""
    for i in range(size):
        distance = 0.0
        for j in range(len(x)):
            distance += rates[j] * (x[j] - centres[i, j]) ** 2
        out[i] = height * math.exp(-min(distance, FAR))
    for i in range(size):
        out[i] = (out[i] - _dot(factor[i], out, i)) / factor[i, i]


@reduction
def _narrow(root: Floats, features: Floats, size: int, noise: float, gain: Floats) -> float:
    """Carlson's update. Returns the reward's variance; `gain` gets covariance @ features."""
    before = noise
    for i in range(size):
        row = root[i]
        part = _dot(row, features, i + 1)
        after = before + part * part
        scale = 1 / math.sqrt(before * after)
        keep, turn = before * scale, part * scale
        gain[i] = 0.0
        for j in range(i + 1):
            old = row[j]
            row[j] = keep * old - turn * gain[j]
            gain[j] += part * old
        before = after
    return before
