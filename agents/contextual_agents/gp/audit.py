"""Histograms of each arm's residuals, which assume no smoothness.

They catch what a smooth fit cannot see: a stretch where an arm was hardly tried, one where it
pays more than the fit says, and arms and stretches with more noise than the rest.
"""

import math
from typing import NamedTuple

import numpy as np

from contextual_agents.gp.basis import position
from contextual_agents.jit import compiled, helper, native
from contextual_envs.checks import Floats, Ints

_COARSE, _FINE, _GRID = 16, 128, 5  # bins along a covariate
_WATCHED, _MOST_CELLS = 4, 2**20
_COUNT, _HOPE, _SUM, _SQUARES = range(4)
_POOLING = 30  # rewards' worth of belief that noise is the same everywhere
_UNEVEN = 15  # the log likelihood that noise varying along a covariate must gain
# A view is a grid over two covariates, with its cells from `start` on. `cell` holds the context
# last placed.
_VIEW = np.dtype([(k, "i8") for k in ("down", "across", "rows", "columns", "start", "cell")])


class Loudness(NamedTuple):
    """Noise variance, as a multiple of the usual one: a factor for the arm times one for a bin."""

    arms: Floats
    covariate: int
    bins: Floats


@compiled
class Audit(NamedTuple):
    frame: Floats
    views: np.ndarray
    cells: Floats  # the cells of all views x arms x _COUNT ... _SQUARES
    loudness: Loudness

    def place(self, x: Floats) -> float:
        """Find the cells that hold `x`. Returns the loudness of its bin."""
        for i in range(len(self.views)):
            view = self.views[i]
            row = _bin(self.frame, x, view.down, view.rows)
            column = _bin(self.frame, x, view.across, view.columns)
            view.cell = view.start + row * view.columns + column
        return self.loudness.bins[_bin(self.frame, x, self.loudness.covariate, _COARSE)]

    def note(self, arm: int, residual: float, excess: float, hope: float) -> None:
        """Add a residual, unless it is NaN, to the placed cells. `excess` was clipped from it."""
        for i in range(len(self.views)):
            sums = self.cells[self.views[i].cell, arm]
            sums[_HOPE] += hope
            if not math.isnan(residual):
                sums[_COUNT] += 1
                sums[_SUM] += residual + excess
                sums[_SQUARES] += residual * residual

    def verdict(self, arm: int, chance: float) -> tuple[float, float]:
        """An arm's surplus and coverage in the placed cells.

        The surplus is the most by which its mean residual exceeds `chance` / sqrt(count). The
        coverage is the fewest rewards that it would have if all cells were like one of these.
        """
        surplus, coverage = 0.0, math.inf
        for i in range(len(self.views)):
            view = self.views[i]
            sums = self.cells[view.cell, arm]
            if sums[_SUM] > 0 and sums[_SUM] ** 2 > chance**2 * sums[_COUNT]:
                surplus = max(surplus, sums[_SUM] / sums[_COUNT] - chance / math.sqrt(sums[_COUNT]))
            if view.rows != _FINE:
                coverage = min(coverage, sums[_HOPE] * view.rows * view.columns)
        return surplus, coverage

    def drop_hopes(self) -> None:
        self.cells[..., _HOPE] = self.cells[..., _COUNT]


def even(n_arms: int) -> Loudness:
    return Loudness(np.ones(n_arms), 0, np.ones(_COARSE))


def make_audit(ranking: Ints, frame: Floats, loudness: Loudness) -> Audit:
    """Empty histograms along the covariates that come first in `ranking`."""
    n_arms, watched = len(loudness.arms), ranking[:_WATCHED]
    grids = [(i, i, _COARSE, 1) for i in watched]
    grids += [(watched[0], watched[1], _GRID, _GRID)] if len(watched) > 1 else []
    grids += [(i, i, _FINE, 1) for i in watched[:2]]
    views, start = [], 0
    for down, across, rows, columns in grids:
        if (start + rows * columns) * n_arms <= _MOST_CELLS:
            views.append((down, across, rows, columns, start, 0))
            start += rows * columns
    return Audit(frame, np.array(views, _VIEW), np.zeros((start, n_arms, 4)), loudness)


def review(audit: Audit, contexts: Floats, arms: Ints, residuals: Floats, excesses: Floats) -> None:
    """Note many residuals."""
    given = audit, contexts, arms, residuals, excesses
    native(_review, *given)(*given)


def _review(
    audit: Audit, contexts: Floats, arms: Ints, residuals: Floats, excesses: Floats
) -> None:
    for row in range(len(arms)):
        audit.place(contexts[row])
        audit.note(arms[row], residuals[row], excesses[row], 1.0)


@helper
def _bin(frame: Floats, x: Floats, covariate: int, bins: int) -> int:
    return int(min(max(position(frame, x, covariate) * bins, 0.0), bins - 1.0))


def _factors(counts: Floats, squares: Floats, pooling: float) -> Floats:
    usual = (squares.sum() + 1e-12) / max(counts.sum(), 1)
    return np.maximum((squares / usual + pooling) / (counts + pooling), 0.03)


def measure_loudness(audit: Audit) -> Loudness:
    """By arm, and along the covariate where that explains most, if it explains enough."""
    coarse = audit.views[audit.views["rows"] == _COARSE]
    cells = audit.cells[: len(coarse) * _COARSE].reshape(len(coarse), _COARSE, -1, 4)
    counts, squares = cells[..., _COUNT], cells[..., _SQUARES]
    arms = _factors(counts[0].sum(0), squares[0].sum(0), _POOLING)
    best, most = even(len(arms))._replace(arms=arms), _UNEVEN
    for view, count, square in zip(coarse, counts.sum(2), (squares / arms).sum(2), strict=True):
        bins = _factors(count, square, _POOLING / 4)
        gain = count @ (bins - 1 - np.log(bins)) / 2
        if gain > most:
            best, most = Loudness(arms, int(view["down"]), bins), gain
    return best


def loudness_of(loudness: Loudness, frame: Floats, contexts: Floats, arms: Ints) -> Floats:
    low, scale = frame[loudness.covariate]
    bins = ((contexts[:, loudness.covariate] - low) * scale * _COARSE).clip(0, _COARSE - 1)
    return loudness.arms[arms] * loudness.bins[bins.astype(int)]
