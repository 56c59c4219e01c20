"""The series' features: products of two smooth orthonormal functions, each of one covariate."""

from functools import cache
from typing import NamedTuple

import numpy as np

from contextual_agents.jit import helper, native, reduction
from contextual_envs.checks import Floats, Ints

DEGREES = 64
_CELLS = 512
_CHUNK = 64


@cache
def _table() -> Floats:
    """Column k is the function of degree k on a grid: a quintic spline's k-th natural mode.

    The first three are Legendre's polynomials. Later ones resemble cosines, so they resolve the
    whole interval evenly, but they force no slope on the ends.
    """
    grid = np.linspace(-1, 1, _CELLS + 1)
    polynomials = np.linalg.qr(np.vander(grid, 3, increasing=True))[0]
    waves = np.cos(np.outer(grid + 1, np.arange(1, 2 * DEGREES)) * np.pi / 2)
    span = np.linalg.qr(np.column_stack([polynomials, waves]))[0][:, 3:]
    modes = span @ np.linalg.eigh(span.T @ abs(grid[:, None] - grid) ** 5 @ span)[1]
    table = np.column_stack([polynomials, modes])[:, : DEGREES + 1]
    return np.ascontiguousarray(table * np.sign(table[-1]) * np.sqrt(len(grid)))


class Basis(NamedTuple):
    table: Floats
    frame: Floats  # a row a covariate: where its range begins, and one over its width
    terms: Ints  # a row a feature: covariate, degree, covariate, degree


def frame_of(contexts: Floats) -> Floats:
    """The unit box, narrowed along covariates that use little of it."""
    columns = np.ascontiguousarray(contexts.T)
    low, high = columns.min(1), columns.max(1)
    margin = (high - low) * (0.1 + 8 / len(contexts))
    narrow = (margin > 1e-15) & (high - low + 2 * margin < 0.6)
    low, high = np.where(narrow, [np.maximum(low - margin, 0), high + margin], [[0], [1]])
    return np.column_stack([low, 1 / (high - low)])


def make_basis(terms: Ints, frame: Floats) -> Basis:
    return Basis(_table(), frame, terms)


@helper
def position(frame: Floats, x: Floats, covariate: int) -> float:
    return (x[covariate] - frame[covariate, 0]) * frame[covariate, 1]


@helper
def _cell(place: float) -> tuple[int, float]:
    """The grid cell that holds a position, and how far into it that lies."""
    place = min(max(place, 0.0), 1 - 1e-12) * _CELLS
    return int(place), place - int(place)


@helper
def _mode(table: Floats, degree: int, cell: int, part: float) -> float:
    return table[cell, degree] + part * (table[cell + 1, degree] - table[cell, degree])


@helper
def expand(basis: Basis, x: Floats, out: Floats) -> None:
    """Write the features of one context to `out`."""
    table, frame, terms = basis
    located, cell, part = -1, 0, 0.0
    for feature in range(len(terms)):
        if terms[feature, 0] != located:
            located = terms[feature, 0]
            cell, part = _cell(position(frame, x, located))
        value = _mode(table, terms[feature, 1], cell, part)
        if terms[feature, 3]:
            other, rest = _cell(position(frame, x, terms[feature, 2]))
            value *= _mode(table, terms[feature, 3], other, rest)
        out[feature] = value


def design(basis: Basis, contexts: Floats) -> Floats:
    """The features of many contexts, a row each."""
    out = np.empty((len(contexts), len(basis.terms)))
    native(_expand_all, basis, contexts, out)(basis, contexts, out)
    return out


def _expand_all(basis: Basis, contexts: Floats, out: Floats) -> None:
    for row in range(len(contexts)):
        expand(basis, contexts[row], out[row])


def correlate(basis: Basis, data: list[tuple[Floats, Floats]]) -> Floats:
    """For each pair of contexts and values, each feature's sum of products and sum of squares.

    It builds no design matrix, as there may be thousands of features.
    """
    tops = np.zeros(len(basis.frame), np.int64)
    np.maximum.at(tops, basis.terms[:, ::2].ravel(), basis.terms[:, 1::2].ravel())
    modes = np.empty((len(tops), tops.max() + 1, _CHUNK))
    out = np.zeros((len(data), 2, len(basis.terms)))
    add = native(_correlate, basis, *data[0], tops, modes, out[0])
    for (contexts, values), sums in zip(data, out, strict=True):
        add(basis, contexts, values, tops, modes, sums)
    return out


def _correlate(
    basis: Basis, contexts: Floats, values: Floats, tops: Ints, modes: Floats, out: Floats
) -> None:
    table, frame, terms = basis
    for start in range(0, len(contexts), _CHUNK):
        rows = min(_CHUNK, len(contexts) - start)
        for i in range(len(frame)):
            for row in range(rows):
                cell, part = _cell(position(frame, contexts[start + row], i))
                for degree in range(tops[i] + 1):
                    modes[i, degree, row] = _mode(table, degree, cell, part)
        for feature in range(len(terms)):
            left = modes[terms[feature, 0], terms[feature, 1]]
            right = modes[terms[feature, 2], terms[feature, 3]]
            product, square = _sums(left, right, values[start : start + rows])
            out[0, feature] += product
            out[1, feature] += square


@reduction
def _sums(left: Floats, right: Floats, values: Floats) -> tuple[float, float]:
    product = square = 0.0
    for row in range(len(values)):
        feature = left[row] * right[row]
        product += feature * values[row]
        square += feature * feature
    return product, square
