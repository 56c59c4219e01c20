"""Reproduces the four papers, and offers their diagnostics and lower bounds for any run."""

import os
from pathlib import Path

from contextual_bench import runner
from contextual_bench.papers import (
    arm_elimination,
    excitation,
    experiments,
    good_arms,
    kernel_allocation,
)
from contextual_bench.papers.bounds import good_arm_bound, inferior_pulls_bound, oracle_excites
from contextual_bench.papers.diagnostics import Trace, trace
from contextual_bench.papers.page import Page
from contextual_bench.reports import text
from contextual_envs import checks

__all__ = [
    "Trace",
    "good_arm_bound",
    "inferior_pulls_bound",
    "oracle_excites",
    "reproduce",
    "trace",
]

PAPERS = {
    "kernel-allocation": (experiments.kernel_allocation, kernel_allocation.report),
    "excitation": (experiments.excitation, excitation.report),
    "arm-elimination": (experiments.arm_elimination, arm_elimination.report),
    "good-arms": (experiments.good_arms, good_arms.report),
}


def reproduce(
    paper: str | None = None,
    out: str | os.PathLike = "results/papers",
    quick: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    store: str | os.PathLike | None = None,
    progress: bool = False,
) -> list[Path]:
    """Run one paper or all, and write their pages, figures and CSV files. Returns the pages."""
    names = list(PAPERS) if paper is None else [checks.choice("paper", paper, PAPERS)]
    folder, pages = Path(out), []
    folder.mkdir(parents=True, exist_ok=True)  # a bad path should fail before the long runs
    for name in names:
        declare, report = PAPERS[name]
        suite = experiments.quickened(declare()) if quick else declare()
        results = runner.run(suite, store, jobs, cluster, progress, baseline=False)
        if results.failures:
            raise RuntimeError(text.failures(results))
        pages.append(report(results, Page(folder, name, quick)))
    return pages
