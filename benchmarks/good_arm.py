"""Pulls and error rates of `auto-good-arm` beside `multi-tucb`: the tables of docs/good-arm.md.

python benchmarks/good_arm.py [TABLE]... [--first-seed N] [--share FRACTION_OF_THE_RUNS]
"""

import argparse
import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import binomtest

import contextual_agents
from contextual_bench.episode import score
from contextual_bench.statistics import margin
from contextual_envs.problems.good_arm import GoodArm

AGENTS = ("auto-good-arm", "multi-tucb")


class Runs(NamedTuple):
    pulls: np.ndarray
    wrong: int
    timeouts: int


class Bench(NamedTuple):
    first_seed: int
    share: float

    def runs(self, agent: str, count: int, options: dict[str, Any], delta: float = 0.005) -> Runs:
        env = GoodArm(**{"horizon": 10**7} | options)
        finals = [
            score(env, contextual_agents.make(agent, env, seed, delta=delta), seed).final
            for seed in range(self.first_seed, self.first_seed + max(2, int(count * self.share)))
        ]
        outcomes = [final["outcome"] for final in finals]
        pulls = np.array([final["pulls"] for final in finals])
        return Runs(pulls, outcomes.count("wrong"), outcomes.count("timeout"))

    def compare(self, label: str, count: int, **options: Any) -> str:
        ours, theirs = (self.runs(agent, count, options) for agent in AGENTS)
        cells = [f"{runs.pulls.mean():.0f} ± {margin(runs.pulls):.0f}" for runs in (ours, theirs)]
        ratio = theirs.pulls.mean() / ours.pulls.mean()
        faults = f"{ours.wrong + ours.timeouts}, {theirs.wrong + theirs.timeouts}"
        return f"| {label} | {len(ours.pulls)} | {' | '.join(cells)} | {ratio:.1f} | {faults} |"

    def ratios(self, gaps: tuple[float, ...], layout: tuple[int, int, int], budget: int) -> str:
        """Fewer runs where each is long; `budget` is roughly the pulls of one cell."""
        cells = []
        for gap in gaps:
            count = int(np.clip(budget * gap**2 / (20 * layout[0]), 30, 1000))
            ours, theirs = (self.runs(agent, count, level(gap, *layout)) for agent in AGENTS)
            cells.append(f"{theirs.pulls.mean() / ours.pulls.mean():.2f}")
        return f"| {' | '.join(map(str, layout))} | {' | '.join(cells)} |"


def level(gap: float, n_arms: int, good: int, objectives: int) -> dict[str, Any]:
    """Every mean lies `gap` above its threshold, except that each bad arm has one as far below."""
    means, bad = np.full((n_arms, objectives), gap), np.arange(n_arms - good)
    means[bad, bad % objectives] = -gap
    return {"means": np.random.default_rng(0).permutation(means), "thresholds": 0, "sigma": 1}


def named(bench: Bench) -> Iterator[str]:
    for instance in ("synthetic", "medical"):
        yield bench.compare(f"`{instance}`", 2000, instance=instance)
    for instance in ("bernoulli-spread", "bernoulli-ladder", "bernoulli-close"):
        yield bench.compare(f"`{instance}`", 1000, instance=instance)
    for instance in ("synthetic", "medical"):
        yield bench.compare(f'`{instance}`, `goal="all"`', 100, instance=instance, goal="all")


def delays(bench: Bench) -> Iterator[str]:
    laws = {"100 rounds": 100, "1000 rounds": 1000, "`lossy`": "lossy", "`long`": "long"}
    for label, delay in (laws | {"95% lost": {"kind": "lost", "p": 0.95}}).items():
        yield bench.compare(label, 500, instance="medical", delay=delay)


def small_gaps(bench: Bench) -> Iterator[str]:
    none = [(2, 0, 1), (4, 0, 4), (10, 0, 1), (10, 0, 4), (100, 0, 1)]
    for layout in [*none, (100, 1, 1), (100, 1, 4), (100, 10, 1), (100, 100, 1)]:
        yield bench.ratios((0.05, 0.1, 0.3), layout, 5_000_000)


def large_gaps(bench: Bench) -> Iterator[str]:
    for n_arms, objectives in ((1, 1), (2, 1), (4, 1), (10, 1), (10, 4), (100, 1)):
        for good in sorted({0, 1, n_arms}):
            yield bench.ratios((0.5, 1, 2, 3), (n_arms, good, objectives), 1_000_000)


def errors(bench: Bench) -> Iterator[str]:
    """A bad arm just past epsilon, and a good one on its threshold, are the easiest to misjudge.

    A wide epsilon lets these searches end, so that all their chances to err are counted.
    """
    bad, good = -0.5 - 1e-6, 0.0
    cases = {
        "1 good arm": ([good], "one"),
        "10 bad arms": ([bad] * 10, "one"),
        "9 bad arms, 1 good": ([bad] * 9 + [good], "one"),
        "9 bad arms, 1 good; 3 objectives": ([[bad, 5, 5]] * 9 + [[good] * 3], "one"),
        '5 bad arms, 5 good; `goal="all"`': ([bad, good] * 5, "all"),
    }
    for label, (means, goal) in cases.items():
        options, cells = {"means": means, "thresholds": 0, "epsilon": 0.5, "goal": goal}, []
        for delta, delay in itertools.product((0.1, 0.01), (0, "lossy")):
            runs = bench.runs(AGENTS[0], 4000, options | {"delay": delay}, delta)
            faults = runs.wrong + runs.timeouts
            highest = binomtest(faults, len(runs.pulls)).proportion_ci().high
            cells.append(f"{faults / len(runs.pulls):.4f} ({highest:.4f})")
        yield f"| {label} | {' | '.join(cells)} |"


TABLES = {table.__name__: table for table in (named, delays, small_gaps, large_gaps, errors)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; by default all")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--share", type=float, default=1.0)
    arguments = parser.parse_args()
    for name in arguments.tables or TABLES:
        print(f"\n{name}")
        for row in TABLES[name](Bench(arguments.first_seed, arguments.share)):
            print(row, flush=True)
