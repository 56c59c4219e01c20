"""The page for Goldenshluger and Zeevi: inferior pulls with and without persistent excitation."""

from pathlib import Path
from typing import Any

import numpy as np

from contextual_bench.papers.bounds import inferior_pulls_bound, oracle_excites
from contextual_bench.papers.diagnostics import trace
from contextual_bench.papers.experiments import ETA, LINEAR_AGENTS
from contextual_bench.papers.page import Page, band, by_cell
from contextual_bench.reports.figures import PLAIN_NUMBERS
from contextual_bench.results import Results, TaskRecord
from contextual_envs.problems.linear_two_arm import LinearTwoArm

STUCK = 0.1  # a run with this share of inferior pulls has settled on a wrong arm


def report(results: Results, page: Page) -> Path:
    runs, curves = by_cell(results.runs), by_cell(results.curves)
    horizon = results.tasks[0].kwargs["horizon"]
    marks = [10**power for power in range(3, 7) if 10**power <= horizon]
    page.csv("curves", results.curves)
    rows, facts = [], {}
    for task, agent in curves:
        curve = curves[task, agent].set_index("round")
        stuck = int((runs[task, agent].inferior > STUCK * horizon).sum())
        growth = curve.inferior[horizon] - curve.inferior[horizon // 10]
        facts[task, agent] = {"growth": growth, "stuck": stuck, "final": curve.inferior[horizon]}
        row = {"Covariate / theta": task, "Agent": agent}
        for n in marks:
            row[f"{n:,}"] = f"{curve.inferior[n]:,.0f} ± {curve.inferior_margin[n]:,.0f}"
        rows.append(row | {"Stuck runs": stuck})
    bound = {f"{n:,}": f"{inferior_pulls_bound(n, ETA):.1f}" for n in marks}
    rows.append({"Covariate / theta": "two values / the worse", "Agent": "lower bound", **bound})
    _plot(page, results.tasks, curves)
    return page.write(
        rows=rows,
        facts=facts,
        horizon=horizon,
        seeds=len(results.tasks[0].seeds),
        bound=inferior_pulls_bound(horizon, ETA),
        eigenvalues=[_eigenvalues(task, marks[:-1]) for task in results.tasks],
    )


def _eigenvalues(task: TaskRecord, marks: list[int]) -> dict[str, Any]:
    keywords: dict[str, Any] = task.kwargs | {"horizon": marks[-1]}
    env = LinearTwoArm(**keywords)
    traces = [trace(env, "lints", seed) for seed in task.seeds[:10]]
    excites = oracle_excites(task.kwargs["theta"], task.kwargs["covariates"])
    row = {"Covariate / theta": task.name, "The oracle excites": "yes" if excites else "no"}
    return row | {
        f"{n:,}": f"{np.mean([t.excitation(n).min() for t in traces]):,.0f}" for n in marks
    }


def _plot(page: Page, tasks: list[TaskRecord], curves: dict[Any, Any]) -> None:
    with page.figure("inferior", 2, len(tasks), sharex=True, sharey="row") as grid:
        for (whole, close), task in zip(grid.T, tasks, strict=True):
            for agent in LINEAR_AGENTS:
                curve = curves[task.name, agent].query("round >= 10")
                rounds = curve["round"]
                whole.plot(rounds, curve.inferior, label=agent)
                if agent != "greedy-least-squares":
                    band(close, rounds, curve.inferior, curve.inferior_margin)
            if not oracle_excites(task.kwargs["theta"], task.kwargs["covariates"]):
                bound = inferior_pulls_bound(rounds, ETA)
                for axes in (whole, close):
                    axes.plot(rounds, bound, "k--", label="lower bound, for the worse of the pair")
            whole.set(title=task.name, xscale="log", yscale="log")
            whole.yaxis.set_major_formatter(PLAIN_NUMBERS)
            close.set_xlabel("Round")
        grid[0, 0].set_ylabel("Inferior pulls")
        grid[1, 0].set(ylabel="Inferior pulls, linear scale", ylim=(0, None))
