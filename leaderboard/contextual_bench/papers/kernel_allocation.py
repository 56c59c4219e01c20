"""The page for Arya and Yang: randomised kernel allocation with delayed rewards."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np

from contextual_bench.papers.experiments import (
    DELAYS,
    HARD_DELAYS,
    READINGS,
    SETUPS,
    SHARED,
    STRATEGIES,
    VARIANTS,
    name,
)
from contextual_bench.papers.page import Page, band, by_cell, finals, interval
from contextual_bench.results import Results
from contextual_envs.problems.nonparametric import Nonparametric

HORIZON = 8000
# Regret per round of eta1 and eta2, read off Figure 1 of the companion paper.
PUBLISHED = {
    "parallel": {"long": (0.064, 0.071), "sparse": (0.065, 0.10)},
    "ramps": {"long": (0.115, 0.115), "sparse": (0.13, 0.165)},
    "crossing": {"long": (0.32, 0.245), "sparse": (0.405, 0.39)},
    "spike": {"long": (0.32, 0.30), "sparse": (0.38, 0.365)},
}


def report(results: Results, page: Page) -> Path:
    runs, curves = by_cell(results.runs), by_cell(results.curves)
    regrets = {cell: rows.regret.to_numpy() / HORIZON for cell, rows in runs.items()}
    page.csv("regret", finals(results, "regret"))
    sections = {}
    for variant in VARIANTS:
        delays = DELAYS if variant == "default" else HARD_DELAYS
        _plot(page, curves, variant, delays)
        sections[variant] = _section(regrets, variant, delays)
    readings = [_reading(regrets, variant) for variant in ("default", *READINGS)]
    return page.write(
        sections=sections,
        readings=[row for _, row in readings],
        nearest=min(readings, key=lambda reading: reading[0])[1],
        shared=SHARED,
        floor=_exploration_cost(),
        published=PUBLISHED["ramps"],
    )


def _section(regrets: dict[Any, Any], variant: str, delays: tuple[str, ...]) -> dict[str, Any]:
    rows, ratios, eta1_ahead, seeds = [], {}, 0, set()
    for setup, delay in itertools.product(SETUPS, delays):
        cell = {s: regrets[name(variant, setup, delay), name(variant, s)] for s in STRATEGIES}
        eta1, eta2, *adaptive = (values.mean() for values in cell.values())
        ratios[setup, delay] = ratio = max(adaptive) / min(eta1, eta2)
        eta1_ahead += eta1 < eta2
        seeds.add(len(cell["eta1"]))
        row = {"Setup": setup, "Delay": delay} | {s: interval(v, 3) for s, v in cell.items()}
        row["Ratio"] = f"{ratio:.2f}"
        if variant == "default":
            row["Published"] = " / ".join(map(str, PUBLISHED[setup].get(delay, ())))
        rows.append(row)
    return {
        "rows": rows,
        "worst": max(ratios.items(), key=lambda item: item[1]),
        "within": sum(ratio <= 1.1 for ratio in ratios.values()),
        "eta1_ahead": eta1_ahead,
        "seeds": " or ".join(map(str, sorted(seeds))),
    }


def _reading(regrets: dict[Any, Any], variant: str) -> tuple[float, dict[str, str]]:
    """A row for one reading of the `ramps` experiment, and its mean distance from the figure."""
    row, distances = {"Reading": variant}, []
    for delay in HARD_DELAYS:
        for strategy, published in zip(STRATEGIES, PUBLISHED["ramps"][delay], strict=False):
            values = regrets[name(variant, "ramps", delay), name(variant, strategy)]
            row[f"{delay}, {strategy} ({published})"] = interval(values, 3)
            distances.append(abs(values.mean() / published - 1))
    return float(np.mean(distances)), row | {"Distance": f"{np.mean(distances):.0%}"}


def _exploration_cost() -> float:
    """Regret per round on `ramps` of eta1 with the true means in place of estimates."""
    axis = (np.arange(200) + 0.5) / 200
    means = Nonparametric("ramps").means(np.array(list(itertools.product(axis, axis))))
    gaps = (means.max(axis=1, keepdims=True) - means).sum(axis=1).mean()
    rates = np.append(np.full(30, 1 / 3), 1 / np.log(np.arange(31, HORIZON + 1)))
    return float(gaps * rates.mean())


def _plot(page: Page, curves: dict[Any, Any], variant: str, delays: tuple[str, ...]) -> None:
    with page.figure(variant, len(delays), len(SETUPS), sharex=True) as grid:
        for (row, delay), (column, setup) in itertools.product(
            enumerate(delays), enumerate(SETUPS)
        ):
            axes, top = grid[row, column], 0.0
            for strategy, line in zip(STRATEGIES, ("-", "-", "--", ":"), strict=True):
                curve = curves[name(variant, setup, delay), name(variant, strategy)]
                curve = curve[curve["round"] >= 200]
                rounds, top = curve["round"], max(top, (curve.regret / curve["round"]).max())
                mean, margin = curve.regret / rounds, curve.regret_margin / rounds
                band(axes, rounds, mean, margin, label=strategy, linestyle=line)
            axes.set(title=f"{setup}, {delay}", xlim=(0, HORIZON), ylim=(0, 1.1 * top))
            grid[row, 0].set_ylabel("Regret per round")
            grid[-1, column].set_xlabel("Round")
