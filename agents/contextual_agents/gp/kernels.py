"""The series' candidate kernels. Each is a spectrum: a prior variance for every feature."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from contextual_agents.gp.basis import DEGREES
from contextual_envs.checks import Floats, Ints

FOCUS = 4  # covariates whose curved interactions are candidates
_MOST_FOR_ALL_PAIRS = 32
# A curve's roughness, as the degree at which its spectrum has fallen by e, and its prior share
# of the reward's variance.
_LINE, _BEND = 0, 1.7
_SHARES = {_LINE: 0.2, _BEND: 0.3, 4: 0.1, 8: 0.04, 16: 0.015, 32: 0.004}
_LEVEL, _INTERACTION = 0.2, 2
# Only good arms are played, so arms look more alike than they are. A smooth shared part could
# explain that away and stop exploration, so it starts unlikely. Rough is a mean degree over 6.
_SMOOTH_SHARING, _ROUGH_SHARING, _ROUGH = 0.05, 1.0, 6

Term = tuple[int, int, int, int]
Spectrum = dict[Term, float]


class Kernels(NamedTuple):
    terms: Ints  # every candidate feature, as in `Basis`; the constant is first
    spectra: sparse.csr_array  # kernels x features; rows sum to 1
    squares: sparse.csr_array  # the same, squared
    mixer: sparse.csr_array  # its transpose
    prior: Floats  # the centre of each kernel's log weight: shared by all arms, and an arm's own
    pairs: Ints  # for each kernel, the pair of focus covariates that it joins, or -1


def _curve(roughness: float, degrees: int) -> dict[int, float]:
    top = min(degrees, int(3.5 * roughness) + 1)
    return {k: np.exp(-((k / roughness) ** 2)) if roughness else 1 for k in range(1, top + 1)}


def _main_effects(d: int) -> Iterator[tuple[Spectrum, float]]:
    yield {(0, 0, 0, 0): 1}, _LEVEL
    degrees = int(np.clip(1024 // d, 6, DEGREES))
    for roughness, share in _SHARES.items():
        if roughness > degrees:
            break
        curve = _curve(roughness, degrees)
        for i in range(d):
            yield {(i, k, 0, 0): value for k, value in curve.items()}, share / d**2
        if d > 1 and roughness <= _BEND:  # every covariate matters a little
            spectrum = {(i, k, 0, 0): value for i in range(d) for k, value in curve.items()}
            yield spectrum, share * (min(d / 4, 3) if roughness == _LINE else 1 / 8)
    if FOCUS < d <= _MOST_FOR_ALL_PAIRS:
        for i, j in combinations(range(d), 2):
            yield {(i, 1, j, 1): 1}, _SHARES[_LINE] / d**4


def _interactions(i: int, j: int, d: int) -> Iterator[tuple[Spectrum, float]]:
    """Products of two curves, each with a level, so that main effects come along."""
    for (first, a), (second, b) in product(_SHARES.items(), repeat=2):
        smoother, rougher = sorted((first, second))
        if smoother * rougher > 64 or smoother == _BEND < rougher:
            continue
        left, right = ({0: 1 if r else 2} | _curve(r, DEGREES) for r in (first, second))
        spectrum = {
            (i, k, j, m) if k and m else (i, k, 0, 0) if k else (j, m, 0, 0): u * v
            for (k, u), (m, v) in product(left.items(), right.items())
            if k + m and k * m <= 96
        }
        yield spectrum, _INTERACTION * a * b * (2 / d) ** 3


@lru_cache(maxsize=16)
def _template(d: int) -> Kernels:
    """The candidates, with covariate d + i standing for the i-th in focus if there is a choice."""
    kernels = [(spectrum, share, -1) for spectrum, share in _main_effects(d)]
    focus = range(d) if d <= FOCUS else range(d, d + FOCUS)
    for pair, (i, j) in enumerate(combinations(focus, 2)):
        kernels += [(*kernel, pair) for kernel in _interactions(i, j, d)]
    columns: dict[Term, int] = {}
    cells = []
    for row, (spectrum, _, _) in enumerate(kernels):
        total = sum(spectrum.values())
        for term, value in spectrum.items():
            cells.append((value / total, row, columns.setdefault(term, len(columns))))
    values, *places = zip(*cells, strict=True)
    spectra = sparse.csr_array((values, places))
    _, shares, pairs = zip(*kernels, strict=True)
    terms = np.array(list(columns))
    rough = spectra @ terms[:, 1::2].max(1) > _ROUGH
    prior = np.log([np.where(rough, _ROUGH_SHARING, _SMOOTH_SHARING) * shares, shares])
    return Kernels(terms, spectra, spectra**2, spectra.T.tocsr(), prior, np.array(pairs))


def candidates(d: int, focus: Ints) -> Kernels:
    """The candidates for `d` covariates. Their number and order do not depend on `focus`."""
    kernels = _template(d)
    terms = kernels.terms.copy()
    terms[:, ::2] = np.append(np.arange(d), focus)[terms[:, ::2]]
    return kernels._replace(terms=terms)


def ranking(weights: Floats, focus: Ints, d: int) -> Ints:
    """The covariates, by the variance of the features that depend on them, largest first."""
    kernels = candidates(d, focus)
    variances = (kernels.mixer @ np.exp(weights).sum(0))[:, None] * (kernels.terms[:, 1::2] > 0)
    totals = np.bincount(kernels.terms[:, ::2].ravel(), variances.ravel(), d)
    return np.argsort(-totals, kind="stable")


def refocus(weights: Floats, focus: Ints, d: int) -> tuple[Floats, Ints]:
    """Move the focus to the most relevant covariates. A pair that changes starts afresh."""
    if d <= FOCUS:
        return weights, focus
    wanted = ranking(weights, focus, d)[:FOCUS]
    leaving = ~np.isin(focus, wanted)
    focus = focus.copy()
    focus[leaving] = np.setdiff1d(wanted, focus)
    changed = np.flatnonzero([a or b for a, b in combinations(leaving, 2)])
    kernels = _template(d)
    fresh = np.isin(kernels.pairs, changed)
    return np.where(fresh, np.minimum(weights, kernels.prior), weights), focus
