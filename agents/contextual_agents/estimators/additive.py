"""A sparse additive model for `Refitted`: a spline of each covariate that proves to matter."""

import functools
from typing import Any, NamedTuple

import numpy as np

from contextual_agents.algebra import add_scaled, copy
from contextual_agents.jit import compiled
from contextual_envs.checks import Floats, Ints

MAX_TERMS = 32
_NODES = 4096  # splines are tabulated, so that compiled code can evaluate them
_KNOTS = 4
_RIDGE = 0.3
_FALSE_ALARM = 0.05  # the chance that a fit admits a covariate that does not matter
_SCREENED = 2**19  # at most this many of an arm's context entries serve to choose covariates


@compiled
class Additive(NamedTuple):
    """Each arm's mean is a constant plus a quadratic spline of each chosen covariate.

    The arms share their covariates. These join one at a time, the most telling first, while a
    chi-squared test on the residuals, corrected for the number of covariates, finds one.
    """

    splines: Floats  # nodes x basis functions
    chosen: Ints
    intercepts: Floats
    coefficients: Floats  # chosen x basis functions x arms

    @classmethod
    def new(cls, n_arms: int) -> Additive:
        return cls(_splines(), np.zeros(0, np.int64), np.zeros(n_arms), np.zeros((0, 0, n_arms)))

    def predict(self, x: Floats, means: Floats) -> None:
        copy(means, self.intercepts)
        for term in range(len(self.chosen)):
            values = self.splines[int(x[self.chosen[term]] * _NODES + 0.5)]
            for k in range(len(values)):
                add_scaled(means, values[k], self.coefficients[term, k])

    def fit(self, data: list[tuple[Floats, Floats]]) -> Additive:
        most = max(256, _SCREENED // data[0][0].shape[1])
        chosen = _choose([(contexts[:most], rewards[:most]) for contexts, rewards in data])
        fits = [_ridge(_expand(contexts[:, chosen]), rewards) for contexts, rewards in data]
        intercepts, coefficients = (np.stack([fit[i] for fit in fits], axis=-1) for i in (0, 1))
        return Additive(self.splines, np.array(chosen, np.int64), intercepts, coefficients)


@functools.cache
def _splines() -> Floats:
    from sklearn.preprocessing import SplineTransformer

    nodes = np.linspace(0, 1, _NODES + 1)[:, None]
    return np.ascontiguousarray(SplineTransformer(_KNOTS, degree=2).fit_transform(nodes))


def _expand(contexts: Floats) -> Floats:
    """Rewards x covariates x basis functions."""
    return _splines()[(contexts * _NODES + 0.5).astype(np.int64)]


def _ridge(features: Floats, rewards: Floats) -> tuple[Any, Floats, Floats]:
    """The intercept, coefficients and residuals."""
    from sklearn.linear_model import ridge_regression

    flat, level = features.reshape(len(rewards), -1), rewards.mean()
    centre, slopes = flat.mean(axis=0), np.zeros(0)
    if flat.size:
        slopes = ridge_regression(
            flat - centre, rewards - level, _RIDGE, solver="cholesky", check_input=False
        )
    intercept = level - centre @ slopes
    return intercept, slopes.reshape(features.shape[1:]), rewards - intercept - flat @ slopes


def _choose(data: list[tuple[Floats, Floats]]) -> list[int]:
    from scipy.special import chdtri

    dimension, size = data[0][0].shape[1], _splines().shape[1]
    features = [_expand(contexts) for contexts, _ in data]
    for block in features:
        block -= block.mean(axis=0)
    inverses = [
        np.linalg.inv(block.transpose(1, 2, 0) @ block.transpose(1, 0, 2) + _RIDGE * np.eye(size))
        for block in features
    ]
    # The basis functions sum to one, so each arm's spline has one degree of freedom fewer.
    needed = chdtri(len(data) * (size - 1), _FALSE_ALARM / dimension)
    total = sum(len(rewards) for _, rewards in data)
    chosen: list[int] = []
    while len(chosen) < min(dimension, MAX_TERMS):
        explained, unexplained = np.zeros(dimension), 0.0
        for block, inverse, (_, rewards) in zip(features, inverses, data, strict=True):
            residuals = _ridge(block[:, chosen], rewards)[2]
            scores = np.tensordot(residuals, block, 1)
            explained += np.einsum("ji,jik,jk->j", scores, inverse, scores)
            unexplained += float(residuals @ residuals)
        explained[chosen] = 0
        if explained.max() * total <= needed * (unexplained - explained.max()):
            break
        chosen.append(int(explained.argmax()))
    return chosen
