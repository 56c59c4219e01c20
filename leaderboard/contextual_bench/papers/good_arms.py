"""The page for Jiang, Hashima, Hatano and Takimoto: Tables 4 to 11, and the lower bound."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator

from contextual_bench import statistics
from contextual_bench.papers.bounds import good_arm_bound
from contextual_bench.papers.experiments import (
    BERNOULLI,
    BRACKETED,
    DELTAS,
    EPSILONS,
    INSTANCES,
    SEARCHERS,
    USUAL,
    name,
)
from contextual_bench.papers.page import Page, by_cell, interval
from contextual_bench.reports.figures import PLAIN_NUMBERS
from contextual_bench.results import Results
from contextual_envs.problems.good_arm import GoodArm

SWEEPS = {"delta": DELTAS, "epsilon": EPSILONS}
# For each instance and sweep, the paper's tables of means, failures and standard deviations.
TABLES = {
    ("synthetic", "delta"): (4, None, None),
    ("synthetic", "epsilon"): (5, None, None),
    ("medical", "delta"): (6, 8, 10),
    ("medical", "epsilon"): (7, 9, 11),
}
MISPRINT = 9351.76  # in Table 5; it has lost a leading 4
PUBLISHED_RUNS = 2000  # not stated in the supplement, whose error rates are multiples of 1 / 2000
_CELLS = {
    "mean": "{0.pulls:,.0f} ± {0.margin:,.0f} ({0.published:,.0f}){0.flag}",
    "failures": "{0.wrong:.1f} + {0.timeout:.1f} ({0.published_failures:.2f})",
    "sd": "{0.sd:,.0f} ({0.published_sd:,.0f})",
}


def report(results: Results, page: Page) -> Path:
    runs = by_cell(results.runs)
    frame = compare(runs)
    page.csv("tables", frame.drop(columns="flag"))
    _plot(page, frame)
    tables = {}
    for (instance, sweep), numbers in TABLES.items():
        part = frame[(frame.instance == instance) & (frame.sweep == sweep)]
        for number, cell in zip(numbers, _CELLS.values(), strict=True):
            if number:
                tables[number] = _rows(part, sweep, cell)
    printed = frame[frame.published.notna() & (frame.published != MISPRINT)]
    synthetic, medical = (printed[printed.instance == instance] for instance in INSTANCES)
    apt = medical[(medical.agent == "multi-apt") & (medical.sweep == "delta")]
    usual = runs[name("medical", USUAL), name("multi-tucb", USUAL)].pulls
    return page.write(
        tables=tables,
        seeds=len(usual),
        synthetic=synthetic,
        medical=medical,
        unexplained=list(medical[~medical.agrees & ~medical.agrees_as_published].itertuples()),
        apt_distance=(apt.pulls_per_success / apt.published - 1).abs().max(),
        apt_raw_distance=(apt.pulls / apt.published - 1).abs().max(),
        skewed=usual,
        synthetic_failures=frame[frame.instance == "synthetic"][["wrong", "timeout"]].max(),
        wrong=sum((rows.outcome == "wrong").sum() for rows in runs.values()),
        total=sum(map(len, runs.values())),
        bounds=[_beside_bound(runs, instance) for instance in (*INSTANCES, *BERNOULLI)],
    )


def compare(runs: dict[Any, pd.DataFrame]) -> pd.DataFrame:
    """A row for each cell of the paper's sweeps, with our figures and the published ones."""
    paper = pd.read_csv(Path(__file__).with_name("good_arms_published.csv"), index_col=[0, 1])
    rows = []
    for (instance, sweep), numbers in TABLES.items():
        for value, agent in itertools.product(SWEEPS[sweep], SEARCHERS):
            setting = {"delta": USUAL, "epsilon": USUAL, sweep: value}
            cell = runs[name(instance, setting["epsilon"]), name(agent, setting["delta"])]
            mean, failures, sd = (paper[agent][n, value] if n else np.nan for n in numbers)
            error, correct = cell.pulls.sem(), (cell.outcome == "correct").sum()
            per_success = cell.pulls.sum() / correct if correct else np.nan
            both_errors = np.hypot(error, sd / PUBLISHED_RUNS**0.5)
            agrees = abs(cell.pulls.mean() - mean) <= max(3 * error, 0.03 * mean)
            env = GoodArm(instance, epsilon=setting["epsilon"])
            rows.append(
                {"instance": instance, "sweep": sweep, "agent": agent, **setting}
                | {"pulls": cell.pulls.mean(), "margin": statistics.margin(cell.pulls)}
                | {"sd": cell.pulls.std(), "pulls_per_success": per_success}
                | {key: 100 * (cell.outcome == key).mean() for key in ("wrong", "timeout")}
                | {"published": mean, "published_failures": failures, "published_sd": sd}
                | {"agrees": agrees, "flag": "" if agrees or np.isnan(mean) else " †"}
                | {
                    "agrees_as_published": abs(per_success - mean)
                    <= max(0.03 * mean, 3 * both_errors)
                }
                | {"bound": good_arm_bound(env, setting["delta"])}
            )
    return pd.DataFrame(rows)


def _rows(part: pd.DataFrame, sweep: str, cell: str) -> list[dict[str, str]]:
    return [
        {sweep: f"{value:.3f}"}
        | {str(row.agent): cell.format(row).replace("nan", "none") for row in rows.itertuples()}
        for value, rows in part.groupby(sweep)
    ]


def _beside_bound(runs: dict[Any, pd.DataFrame], instance: str) -> dict[str, str]:
    row = {"Instance": instance}
    for epsilon in (0, USUAL):
        row[f"Bound, epsilon = {epsilon}"] = (
            f"{good_arm_bound(GoodArm(instance, epsilon=epsilon)):,.0f}"
        )
    for agent in (*SEARCHERS, BRACKETED):
        row[agent] = interval(runs[name(instance, USUAL), name(agent, USUAL)].pulls)
    return row


def _plot(page: Page, frame: pd.DataFrame) -> None:
    with page.figure("pulls", 2, 2, sharey="row") as grid:
        for axes, (instance, sweep) in zip(grid.flat, TABLES, strict=True):
            part = frame[(frame.instance == instance) & (frame.sweep == sweep)]
            for agent, rows in part.groupby("agent"):
                (line,) = axes.plot(rows[sweep], rows.pulls, label=agent)
                axes.plot(rows[sweep], rows.published, "o", color=line.get_color(), mfc="none")
            axes.plot([], [], "ko", mfc="none", label="published")
            axes.plot(rows[sweep], rows.bound, "k--", label="lower bound")
            axes.set(title=instance, xlabel=sweep, ylabel="Mean pulls", yscale="log")
            axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter=PLAIN_NUMBERS)
            axes.minorticks_off()
            axes.locator_params("x", nbins=5)
