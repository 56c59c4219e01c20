"""Fit the series: weigh its kernels and estimate the noise by marginal likelihood.

Arm a's mean is features . (shared + own_a), with independent normal coefficients. Arrays with a
first axis of length 2 hold the shared part, then the arms' own.
"""

from typing import Any, NamedTuple

import numpy as np

from contextual_agents.gp import kernels
from contextual_agents.gp.basis import Basis, correlate, design, make_basis
from contextual_agents.gp.kernels import Kernels
from contextual_agents.gp.posterior import LEAST_NOISE, SEEN, Fit, Rewards, blank, whiten
from contextual_envs.checks import Floats, Ints

_SPREAD = 3.5  # the standard deviation of a log weight's prior
_NOISE, _NOISE_SPREAD = 0.1, 2.0  # the noise variance's prior: its centre, and its log's spread
_LEAST_OWN = 0.01  # the part of a feature's shared variance that each arm also has alone
_NEGLIGIBLE = 1.5  # a signal-to-noise ratio over all rewards
_FEWEST_CURVED, _CURVED = 8, 96  # features beyond one for each covariate
_WORK = 8000  # arms x features cubed, which is what a step costs, for each reward
_STEPS, _SETTLED = 4, 0.15
_FEWEST_TO_SEARCH, _ARMS_SEARCHED = 24, 64


class Settings(NamedTuple):
    """The hyperparameters, which the next fit starts from."""

    weights: Floats  # 2 x kernels, logs
    noise: float
    focus: Ints


class _Moments(NamedTuple):
    """Sufficient statistics, with each reward weighted by one over its loudness."""

    gram: Floats  # arms x features x features
    products: Floats
    squares: float
    size: int


class _Solution(NamedTuple):
    shared: Floats  # posterior mean coefficients
    own: Floats
    roots: Floats  # of each arm's own covariance, given the shared part
    fits: Floats  # 2 x features: (f' C^-1 y)^2, with C the rewards' prior covariance
    precisions: Floats  # and f' C^-1 f; both are summed over arms
    evidence: float


def first_settings(d: int) -> Settings:
    focus = np.arange(min(d, kernels.FOCUS))
    return Settings(kernels.candidates(d, focus).prior, _NOISE, focus)


def fit(
    settings: Settings, data: list[Rewards], frame: Floats, n_arms: int, room: int
) -> tuple[Settings, Fit]:
    """Improve the settings, and condition on the data with at most `room` features."""
    d, busiest = len(frame), max(len(rewards.values) for rewards in data)
    contexts = np.concatenate([rewards.contexts for rewards in data])
    count, ends = len(contexts), np.cumsum([len(rewards.values) for rewards in data])
    weights, focus = kernels.refocus(settings.weights, settings.focus, d)
    known, noise = kernels.candidates(d, focus), settings.noise
    effective = count**2 / sum(len(rewards.values) ** 2 for rewards in data)  # number of arms
    affordable = max(int((_WORK * count / len(data)) ** (1 / 3)), d + _FEWEST_CURVED)
    most = min(room, d + _CURVED, affordable)
    for search in (count >= _FEWEST_TO_SEARCH, False):
        used = _select(_variances(known, weights) * [[count], [busiest]] / noise, most)
        basis = make_basis(known.terms[used], frame)
        designs = np.split(design(basis, contexts), ends[:-1])
        moments = _moments(designs, data)
        weights, noise, solution = _climb(moments, known, used, weights, noise)
        residuals = [
            rewards.values - features @ (solution.shared + own)
            for rewards, features, own in zip(data, designs, solution.own, strict=True)
        ]
        if not search:
            break
        fits, precisions = _scan(basis._replace(terms=known.terms), data, residuals, noise)
        fits[:, used], precisions[:, used] = solution.fits, solution.precisions
        proposed = _propose(known, weights, fits, precisions, effective, count)
        if (proposed == weights).all():
            break
        weights = proposed

    own = _variances(known, weights)[1, used]
    size = _needed(own * busiest / noise)
    model, played = blank(noise, basis, solution.shared, n_arms, size), [r.arm for r in data]
    model.arms["size"] = size
    model.roots[SEEN] = np.diag(np.sqrt(own[:size]))
    model.roots[SEEN, played] = solution.roots[:, :size, :size]
    model.weights[played] = solution.own[:, :size]
    cost = ((weights - known.prior) ** 2).sum() / (2 * _SPREAD**2)
    return Settings(weights, noise, focus), Fit(model, solution.evidence - cost, residuals)


def _variances(known: Kernels, weights: Floats) -> Floats:
    shared, own = (known.mixer @ np.exp(weights).T).T
    return np.array([shared, own + _LEAST_OWN * shared])


def _needed(worth: Floats) -> int:
    """How many features to take, in this order, for the rest to be negligible together."""
    return max(1, int((np.cumsum(worth[::-1]) > _NEGLIGIBLE).sum()))


def _select(worth: Floats, most: int) -> Ints:
    """The features that can matter most: the constant, then those that arms differ most in."""
    worth[:, 0] = np.inf
    total = worth.sum(0)
    best = np.argsort(-total, kind="stable")
    best = best[: min(_needed(total[best]), most)]
    return best[np.argsort(-worth[1, best], kind="stable")]


def _moments(designs: list[Floats], data: list[Rewards]) -> _Moments:
    grams, products, squares = [], [], 0.0
    for features, (_, _, values, loudness) in zip(designs, data, strict=True):
        weighted = features / np.sqrt(loudness)[:, None]
        grams.append(weighted.T @ weighted)
        products.append((values / loudness) @ features)
        squares += float(values @ (values / loudness))
    return _Moments(np.array(grams), np.array(products), squares, sum(map(len, designs)))


def _solve(moments: _Moments, variances: Floats, noise: float) -> _Solution:
    """The exact posterior: eliminate each arm's own coefficients, then solve for the shared."""
    identity, (common, own) = np.eye(variances.shape[1]), np.sqrt(variances)
    outer, products = np.outer(own, own), moments.products * (own / noise)
    # These arrays are large, so they are reused in place.
    whites = moments.gram * (outer / noise)
    for matrix in whites:
        matrix[:] = whiten(matrix + identity)
    precision = whites.mT @ whites
    score = (precision @ products[:, :, None])[:, :, 0]
    precision -= identity
    precision /= -outer
    unfitted = moments.squares / noise - np.vdot(score, products)
    score /= own

    white = whiten(identity + precision.sum(0) * np.outer(common, common))
    root = white * common
    lifted = root @ score.sum(0)
    shared = lifted @ root
    score -= precision @ shared
    explained = precision.reshape(-1, len(own)) @ root.T
    explained = np.einsum("ij,ij->i", explained, explained).reshape(score.shape)
    fits = np.array([score.sum(0) ** 2, (score**2).sum(0)])
    precisions = [
        (1 - (white**2).sum(0)) / variances[0],
        np.einsum("aii->i", precision) - explained.sum(0),
    ]
    evidence = np.log(np.einsum("aii->ai", whites)).sum() + np.log(white.diagonal()).sum()
    evidence -= (unfitted - lifted @ lifted + moments.size * np.log(noise)) / 2
    whites *= own
    return _Solution(
        shared, variances[1] * score, whites, fits, np.maximum(precisions, 0), evidence
    )


def _step(fit: Any, freedom: Any, excess: Any, spread: float) -> Any:
    """MacKay's fixed-point step for a log variance that lies `excess` above its prior's centre."""
    pull = 2 / spread**2
    up, down = 1 + np.maximum(-excess, 0), 1 + np.maximum(excess, 0)
    return np.log((fit + pull * up) / (freedom + pull * down))


def _climb(
    moments: _Moments, known: Kernels, used: Ints, weights: Floats, noise: float
) -> tuple[Floats, float, _Solution]:
    """Move the log weights and the noise variance towards their posterior mode."""
    sums = np.zeros((len(known.terms), 4))
    for remaining in range(_STEPS, -1, -1):
        variances = _variances(known, weights)[:, used]
        solution = _solve(moments, variances, noise)
        if not remaining:
            break
        sums[used, :2], sums[used, 2:] = solution.fits.T, solution.precisions.T
        sums[:, ::2] += _LEAST_OWN * sums[:, 1::2]
        fit, freedom = (known.spectra @ sums).T.reshape(2, 2, -1) * np.exp(weights)
        step = _step(fit, freedom, weights - known.prior, _SPREAD)
        both = solution.shared + solution.own
        fitted = (moments.gram @ both[:, :, None])[:, :, 0]
        errors = max(moments.squares + np.vdot(both, fitted - 2 * moments.products), 0)
        spare = max(moments.size - freedom.sum(), 0)
        change = _step(errors / noise, spare, np.log(noise / _NOISE), _NOISE_SPREAD)
        if max(abs(step).max(), 2 * abs(change)) < _SETTLED:
            break
        weights, noise = np.minimum(weights + step, 4), max(noise * np.exp(change), LEAST_NOISE)
    return weights, noise, solution


def _scan(
    everything: Basis, data: list[Rewards], residuals: list[Floats], noise: float
) -> tuple[Floats, Floats]:
    """Every feature's fit and precision against the residuals, as if features were orthogonal."""
    busiest = np.argsort([-len(values) for values in residuals], kind="stable")[:_ARMS_SEARCHED]
    sums = correlate(
        everything, [(data[i].contexts, residuals[i] / data[i].loudness) for i in busiest]
    )
    scores = sums[:, 0] / noise
    precisions = np.array([(1 / data[i].loudness).mean() for i in busiest]) @ sums[:, 1] / noise
    return np.array([scores.sum(0) ** 2, (scores**2).sum(0)]), np.array([precisions, precisions])


def _propose(
    known: Kernels, weights: Floats, fits: Floats, precisions: Floats, arms: float, count: int
) -> Floats:
    """Raise the weights that the residuals call for, which small steps would never reach.

    A kernel's score statistic is about a scaled chi-square. That gives the best weight to add and
    the likelihood it would gain, which must outweigh what the prior loses.
    """
    fit, freedom = ((known.spectra @ sums.T).T + 1e-100 for sums in (fits, precisions))
    information = (known.squares @ precisions.T**2).T / [[1], [arms]] + 1e-200
    ratio = np.maximum(fit / freedom, 1)
    gain = (ratio - 1 - np.log(ratio)) / (information / freedom**2 + 1 / count) / 2
    raised = np.log(np.exp(weights) + np.minimum((ratio - 1) * freedom / information, 3))
    gain -= ((raised - known.prior) ** 2 - (weights - known.prior) ** 2) / (2 * _SPREAD**2)
    # Kernels overlap, so only the best few are taken at a time.
    bar = max(1.0, np.sort(gain, axis=None)[-min(gain.size, 4 + gain.shape[1] // 50)])
    return np.where(gain >= bar, raised, weights)
