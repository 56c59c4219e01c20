"""The page for Kim, Lai and Xu: arm elimination on the sine problem and with many covariates."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import contextual_agents
from contextual_bench.episode import score
from contextual_bench.papers.diagnostics import trace
from contextual_bench.papers.experiments import ADDITIVE_AGENTS, SINE_AGENTS, SINE_ROUNDS, name
from contextual_bench.papers.page import Page, band, by_cell, interval
from contextual_bench.results import Results
from contextual_envs.checks import Floats
from contextual_envs.problems.sine_six_arm import SineSixArm

# Arm j peaks at x = (3 - j) pi / 6, and hands over to its neighbour halfway to the next peak.
TRANSITIONS = (2.5 - np.arange(1, 6)) * np.pi / 6
NEAR = 0.1
_X = np.linspace(-2, 2, 161)
_TRACED = 30  # seeds for the figures that need more than the runner keeps


def near_transition(contexts: Floats) -> Any:
    return np.abs(contexts - TRANSITIONS).min(axis=1) < NEAR


def report(results: Results, page: Page) -> Path:
    runs, curves = by_cell(results.runs), by_cell(results.curves)
    seeds = results.tasks[0].seeds
    page.csv("curves", results.curves)
    with page.figure("means", 1, 1) as grid:
        _plot_arms(grid[0, 0], SineSixArm().means(_X[:, None]))
        grid[0, 0].set_ylabel("Mean reward")
    for part, task, agents in [
        ("regret", "sine", SINE_AGENTS),
        ("additive", "50", ADDITIVE_AGENTS),
    ]:
        with page.figure(part, 1, 1) as grid:
            for agent in agents:
                curve = curves[task, agent]
                band(grid[0, 0], curve["round"], curve.regret, curve.regret_margin, label=agent)
            grid[0, 0].set(xlabel="Round", ylabel="Regret", xlim=(0, None), ylim=(0, None))
    sine = []
    for agent, symbol in zip(SINE_AGENTS, ("phi_opt", "phi_opt^bin", "phi^bin"), strict=True):
        curve = curves["sine", agent].set_index("round")
        cells = {
            f"{n:,}": f"{curve.regret[n]:,.0f} ± {curve.regret_margin[n]:,.0f}" for n in SINE_ROUNDS
        }
        sine.append({"Agent": agent, "In the paper": f"`{symbol}`"} | cells)
    additive = [
        {"Covariates": task, "Agent": agent, "Seeds": len(rows), "Regret": interval(rows.regret)}
        for (task, agent), rows in runs.items()
        if task != "sine"
    ]
    return page.write(
        seeds=len(seeds),
        traced=len(seeds[:_TRACED]),
        sine=sine,
        rounded=[interval(runs["sine", name(agent, "ceil")].regret) for agent in SINE_AGENTS[1:]],
        additive=additive,
        regret={cell: rows.regret.mean() for cell, rows in runs.items()},
        errors=_estimates(page, seeds[:_TRACED]),
        near=NEAR,
        near_share=2 * NEAR * len(TRANSITIONS) / 4,
        **_regions(page, seeds[:_TRACED]),
    )


def _plot_arms(axes: Any, means: Floats) -> None:
    axes.plot(_X, means, label=[f"arm {j}" for j in range(1, 7)])
    _mark_transitions(axes)


def _mark_transitions(axes: Any) -> None:
    for x in TRANSITIONS:
        axes.axvline(x, color="black", linestyle=":", linewidth=0.9, label="transition")
    axes.set(xlabel="x", xlim=(-2, 2))


def _estimates(page: Page, seeds: list[int]) -> list[dict[str, str]]:
    """Plot the mean estimates; return their error for the best arm and for the others."""
    truth, rows = SineSixArm().means(_X[:, None]), []
    best = truth == truth.max(axis=1, keepdims=True)
    with page.figure("estimates", 1, len(SINE_ROUNDS), sharey=True) as grid:
        for axes, rounds in zip(grid[0], SINE_ROUNDS, strict=True):
            env, estimates = SineSixArm(horizon=rounds), []
            for seed in seeds:
                agent = contextual_agents.make(SINE_AGENTS[0], env, seed)
                score(env, agent, seed)
                estimates.append([agent.estimates([x]) for x in _X])
            known = np.ma.masked_invalid(estimates)
            axes.plot(_X, truth, color="#bbbbbb", linewidth=0.8)
            _plot_arms(axes, known.mean(axis=0))
            axes.set_title(f"After {rounds:,} rounds")
            errors = np.sqrt(((known - truth) ** 2).mean(axis=0))
            own, others = f"{errors[best].mean():.4f}", f"{errors[~best].mean():.4f}"
            rows.append({"Rounds": f"{rounds:,}", "The best arm": own, "The others": others})
        grid[0, 0].set_ylabel("Mean estimate")
    return rows


def _regions(page: Page, seeds: list[int]) -> dict[str, Any]:
    traces = [trace(SineSixArm(), SINE_AGENTS[0], seed) for seed in seeds]
    near = np.array([np.append(0, one.regret_in(near_transition)) for one in traces])
    away = np.array([np.append(0, np.cumsum(one.regrets)) for one in traces]) - near
    edges, rows, shares = np.linspace(-2, 2, 101), [], []
    densities = {"x": (edges[1:] + edges[:-1]) / 2}
    with page.figure("regions", 1, len(SINE_ROUNDS)) as grid:
        for axes, (start, end) in zip(grid[0], itertools.pairwise((0, *SINE_ROUNDS)), strict=True):
            period = f"{start + 1:,} to {end:,}"
            inside, outside = (part[:, end] - part[:, start] for part in (near, away))
            shares.append(inside.sum() / (inside + outside).sum())
            cells = {"Near a transition": interval(inside, 1), "Elsewhere": interval(outside, 1)}
            rows.append({"Rounds": period} | cells | {"Share near": f"{shares[-1]:.0%}"})
            x = np.concatenate([one.contexts[start:end, 0] for one in traces])
            regrets = np.concatenate([one.regrets[start:end] for one in traces])
            densities[period] = np.histogram(x, edges, weights=regrets)[0] / len(seeds) / 0.04
            axes.stairs(densities[period], edges, fill=True)
            _mark_transitions(axes)
            axes.set_title(f"Rounds {period}")
        grid[0, 0].set_ylabel("Regret per unit of x")
    page.csv("regions", pd.DataFrame(densities))
    return {"regions": rows, "shares": shares}
