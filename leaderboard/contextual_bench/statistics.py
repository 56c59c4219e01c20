"""Intervals, ties and scores, from arrays with an entry for each seed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

LEVEL = 0.05
LEAST_RATIO = 1e-4  # so that one task without regret cannot make a geometric mean zero


def margin(values: Any) -> Any:
    """Half the width of the 95% t interval for the mean along the first axis; NaN for one seed."""
    values = np.asarray(values, dtype=float)
    if (n := len(values)) < 2:
        return np.full(values.shape[1:], np.nan)[()]
    return special.stdtrit(n - 1, 1 - LEVEL / 2) * values.std(axis=0, ddof=1) / np.sqrt(n)


def tied(one: pd.Series, best: pd.Series) -> bool:
    """Whether the interval for the difference on shared seeds (the index) reaches zero.

    Losing on every seed is no tie, however wide a few seeds leave the interval.
    """
    differences = (one - best).dropna()
    return bool(differences.min() <= 0 and differences.mean() <= margin(differences))


def exceeds(errors: int, runs: int, delta: float) -> bool:
    """Whether so many errors are significantly more than a rate of `delta`: an exact test."""
    return errors > 0 and bool(special.bdtrc(errors - 1, runs, delta) < LEVEL)


def geometric_mean(
    values: Sequence[pd.Series], baselines: Sequence[pd.Series] = ()
) -> tuple[float, float, float]:
    """Over tasks, of the mean value relative to the baseline's mean; with a 95% interval.

    The interval is the delta method's. Tasks share seeds, so each seed's effect on the logarithm
    is summed over the tasks before it is squared.
    """
    logs, effects = [], []
    for index, series in enumerate(values):
        ratio = series.mean() / (baselines[index].mean() if baselines else 1)
        logs.append(np.log(max(ratio, LEAST_RATIO)))
        if ratio > LEAST_RATIO:
            effects += [_effect(series), *([-_effect(baselines[index])] if baselines else [])]
    centre, n = np.mean(logs), min(map(len, values))
    total = pd.concat(effects).groupby(level=0).sum() / len(values) if effects else np.zeros(1)
    reach = special.stdtrit(n - 1, 1 - LEVEL / 2) * np.sqrt((total**2).sum()) if n > 1 else np.nan
    return float(np.exp(centre)), float(np.exp(centre - reach)), float(np.exp(centre + reach))


def _effect(series: pd.Series) -> pd.Series:
    """Each seed's share in the error of the mean's logarithm: the squares sum to its variance."""
    n = len(series)
    return (series / series.mean() - 1) / np.sqrt(n * max(n - 1, 1))
