"""Fit the local kernel, a Gaussian bump over all covariates at once.

Arms are independent, with a common level and covariance
`height exp(-rate sum_j factor_j (x_j - x'_j)^2)`, plus noise. The settings are the logs of
height, noise and rate, then the level, then the log of each covariate's factor.
"""

import numpy as np
from scipy.linalg import lapack

from contextual_agents.gp.basis import make_basis
from contextual_agents.gp.posterior import (
    FAR,
    LEAST_NOISE,
    NOVELTY,
    SEEN,
    Fit,
    Posterior,
    Rewards,
    blank,
    whiten,
)
from contextual_envs.checks import Floats

_HEIGHT, _NOISE, _RATE, _LEVEL, _FACTORS = range(5)
_CENTRE = np.array([np.log(0.7), np.log(0.1), np.log(2), 0])
_PRECISION = np.array([0.5, 2, 4, 1])
_MOST_FACTORS, _MOST_CENTRES = 128, 256
_SAMPLE, _STEPS = 600, 3
_CHUNK = 2048
_MANY = 32  # covariates
# In evidence, as the series has far more settings to overfit with, and more for each covariate.
_HEAD_START, _PER_COVARIATE, _MOST_COUNTED = 5.0, 0.16, 64


def first_settings(d: int) -> Floats:
    return np.append(_CENTRE, np.zeros(d if d <= _MOST_FACTORS else 0))


def fit(
    settings: Floats, data: list[Rewards], frame: Floats, n_arms: int, room: int
) -> tuple[Floats, Fit]:
    """Improve the settings, and condition on the data with at most `room` centres an arm."""
    sample = _sample(data)
    pooled = np.vstack([rewards.contexts for rewards in sample])
    # In these units the squared distance between two contexts averages 1.
    unit = frame[:, 1] ** 2 / max(float(2 * pooled.var(0) @ frame[:, 1] ** 2), 1e-6)
    middle = pooled.mean(0)
    sample = [r._replace(contexts=(r.contexts - middle) * np.sqrt(unit)) for r in sample]
    settings, cost = _climb(settings, sample)

    height, noise = np.exp(settings[:_RATE])
    basis = make_basis(np.zeros((1, 4), np.int64), frame)
    room = min(room, _MOST_CENTRES)
    # With many covariates every context is far from the data, so the posterior's spread is about
    # the same for all arms. A raised level then draws an arm to where it is least known.
    level = settings[[_LEVEL]] + min(len(frame) / _MANY, 1) * np.sqrt(height)
    model = blank(noise, basis, level, n_arms, room, height)
    model.rates[:] = _rates(settings) * unit
    evidences, residuals = zip(*(_condition(model, rewards) for rewards in data), strict=True)
    head_start = _HEAD_START + _PER_COVARIATE * min(len(frame), _MOST_COUNTED)
    return settings, Fit(model, sum(evidences) - cost + head_start, list(residuals))


def _spaced(n: int, most: int) -> np.ndarray:
    return np.arange(min(n, most)) * n // min(n, most)


def _sample(data: list[Rewards]) -> list[Rewards]:
    """Evenly spaced rewards of the busiest arms."""
    busiest = sorted(data, key=lambda rewards: -len(rewards.values))[:16]
    most = min(max(_SAMPLE // len(busiest), 60), 200)
    rows = [_spaced(len(rewards.values), most) for rewards in busiest]
    return [
        Rewards(arm, contexts[taken], values[taken], loudness[taken])
        for (arm, contexts, values, loudness), taken in zip(busiest, rows, strict=True)
    ]


def _rates(settings: Floats) -> Floats:
    return np.exp(settings[_RATE] + (settings[_FACTORS:] if len(settings) > _FACTORS else 0))


def _distances(left: Floats, right: Floats) -> Floats:
    """Squared, between two sets of rows."""
    squares = -2 * left @ right.T
    squares += np.einsum("ij,ij->i", left, left)[:, None]
    squares += np.einsum("ij,ij->i", right, right)
    return squares.clip(0, FAR, out=squares)


def _derivatives(settings: Floats, rewards: Rewards) -> tuple[Floats, Floats]:
    """The log likelihood's gradient, and the average of observed and expected information."""
    height, noise = np.exp(settings[:_RATE])
    z, noises = rewards.contexts * np.sqrt(_rates(settings)), noise * rewards.loudness
    distances = _distances(z, z)
    kernel = height * np.exp(-distances)
    white = whiten(kernel + np.diag(noises))
    inverse = white.T @ white
    dual = inverse @ (rewards.values - settings[_LEVEL])

    # For each setting: the covariance's derivative times `dual`, and its trace against `inverse`.
    z = z[:, : len(settings) - _FACTORS]
    pulled, both, squares = kernel * dual, kernel * inverse, z**2
    total = pulled.sum(1)
    moves = np.empty((len(z), len(settings)))
    moves[:, :_LEVEL] = np.array([total, noises * dual, -(pulled * distances).sum(1)]).T
    moves[:, _LEVEL] = np.sqrt(2)
    moves[:, _FACTORS:] = 2 * z * (pulled @ z) - squares * total[:, None] - pulled @ squares
    traces = np.append(
        [both.sum(), noises @ inverse.diagonal(), -np.vdot(both, distances), 0],
        2 * ((z * (both @ z)).sum(0) - both.sum(1) @ squares),
    )
    gradient = (dual @ moves - traces) / 2
    gradient[_LEVEL] = dual.sum()
    moves = white @ moves
    information = moves.T @ moves / 2
    apart = np.arange(len(settings)) == _LEVEL
    return gradient, information * (apart == apart[:, None])


def _climb(settings: Floats, sample: list[Rewards]) -> tuple[Floats, float]:
    """Damped Newton steps towards the posterior mode. Also what the prior loses there."""
    factors = len(settings) - _FACTORS
    centre = first_settings(factors)
    precision = np.append(_PRECISION, np.full(factors, 4 * (factors + 4) / 64))
    for _ in range(_STEPS):
        parts = [_derivatives(settings, rewards) for rewards in sample]
        gradient, information = (sum(part) for part in zip(*parts, strict=True))
        gradient -= precision * (settings - centre)
        step = np.linalg.solve(information + np.diag(precision + 1), gradient)
        settings = np.clip(settings + step / max(1, abs(step).max() / 1.5), np.log(LEAST_NOISE), 5)
        if abs(step).max() < 0.3:
            break
    return settings, precision @ (settings - centre) ** 2 / 2


def _condition(model: Posterior, rewards: Rewards) -> tuple[float, Floats]:
    """Choose an arm's centres by pivoted Cholesky and set its posterior.

    What the centres leave unexplained counts as noise. Returns the evidence and the residuals.
    """
    arm, contexts, values, loudness = rewards
    room, values = model.centres.shape[1], values - model.shared[0]
    z = (contexts - contexts[0]) * np.sqrt(model.rates)
    pool = _spaced(len(z), 2 * room)
    factor, order, size, _ = lapack.dpstrf(np.exp(-_distances(z[pool], z[pool])), NOVELTY, lower=1)
    size = min(size, room * 7 // 8)  # leaves room for contexts unlike any so far
    chosen, factor = pool[order[:size] - 1], np.tril(factor[:size, :size]) * np.sqrt(model.height)
    projection = model.height * lapack.dtrtri(factor, lower=1)[0].T
    features = np.empty((len(z), size))
    for start in range(0, len(z), _CHUNK):
        rows = slice(start, start + _CHUNK)
        features[rows] = np.exp(-_distances(z[rows], z[chosen])) @ projection
    unexplained = np.maximum(model.height - np.einsum("ij,ij->i", features, features), 0)
    spread = np.sqrt(model.noise * loudness + unexplained)
    features /= spread[:, None]
    values /= spread
    root = whiten(np.eye(size) + features.T @ features)
    lifted = root @ (values @ features)

    model.arms["size"][arm] = size
    model.centres[arm, :size], model.factors[arm, :size, :size] = contexts[chosen], factor
    model.roots[SEEN, arm, :size, :size], model.weights[arm, :size] = root, lifted @ root
    misfit = values @ values - lifted @ lifted + np.log(spread**2 / loudness).sum()
    residuals = (values - features @ model.weights[arm, :size]) * spread
    return np.log(root.diagonal()).sum() - misfit / 2, residuals
