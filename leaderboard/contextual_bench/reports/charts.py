"""The report's charts as plain data, for Matplotlib and for the page to draw."""

import collections
import json
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from contextual_bench.scores import BASELINE
from contextual_bench.suite import brief, problem_name

if TYPE_CHECKING:
    from contextual_bench.results import Results, TaskRecord

# Okabe and Ito's colours, which colour-blind readers can tell apart, and two more.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#8c564b")
BASELINE_COLOUR = "#888888"
_AXES = {"constant": "Delay, in rounds", "lost": "Share of rewards lost", "": "Delay"}


class Chart(NamedTuple):
    title: str
    axis: str
    x: list[int]
    ticks: list[str]  # for a sweep, whose steps are evenly spaced; empty for a curve
    lines: dict[str, list[list[float]]]  # by agent: the means, and their margins


def ranking(summary: pd.DataFrame, overall: pd.DataFrame, placed: list[str]) -> list[str]:
    """The regret track's agents, in the order to draw them: newcomers, then the best."""
    ran = summary.agent[(summary.track == "regret") & (summary.status == "ok")].unique().tolist()
    names = [*placed, *overall.agent[overall.track == "regret"], *ran]
    return [name for name in dict.fromkeys(names) if name in ran and name != BASELINE]


def curves(results: Results) -> list[Chart]:
    charts: dict[str, Chart] = {}
    for cell in results.cells:
        if cell.curve:
            rounds = [point["round"] for point in cell.curve]
            chart = charts.setdefault(cell.task, Chart(cell.task, "Round", rounds, [], {}))
            points = [point for point in cell.curve if point["round"] in chart.x]
            chart.lines[cell.agent] = _line(
                [point["regret"] for point in points], [point["regret_margin"] for point in points]
            )
    return list(charts.values())


def sweeps(results: Results, summary: pd.DataFrame) -> list[Chart]:
    """Final regret across the tasks that differ in nothing but their delay."""
    finals = summary[summary.status == "ok"].set_index(["agent", "task"])[["mean", "margin"]]
    charts = []
    for tasks in _problems(results.tasks):
        for kind, steps in _series(tasks).items():
            names, chart = list(steps), problem_name(tasks[0].name)
            lines = {
                str(agent): _line(*rows.droplevel(0).loc[names].to_numpy().T.tolist())
                for agent, rows in finals.groupby("agent")
                if set(names) <= set(rows.index.get_level_values("task"))
            }
            x = list(range(len(names)))
            charts += [Chart(chart, _AXES[kind], x, list(steps.values()), lines)] if lines else []
    return charts


def _problems(tasks: list[TaskRecord]) -> list[list[TaskRecord]]:
    groups: dict[tuple[str, int], list[TaskRecord]] = {}
    seen: collections.Counter[tuple[str, str]] = collections.Counter()
    for task in tasks:
        if task.track == "regret":
            rest = {key: value for key, value in task.kwargs.items() if key != "delay"}
            problem = json.dumps([task.env, rest], sort_keys=True)
            # A delay that comes again begins another problem: two functions look alike in JSON.
            seen[step := (problem, brief(task.kwargs.get("delay", 0)))] += 1
            groups.setdefault((problem, seen[step]), []).append(task)
    return list(groups.values())


def _series(tasks: list[TaskRecord]) -> dict[str, dict[str, str]]:
    """Each task's tick: along growing delays, along growing losses, or else as they come."""
    delays = {task.name: task.kwargs.get("delay", 0) for task in tasks}
    sizes: dict[str, dict[str, Any]] = {"constant": {}, "lost": {}}
    for name, delay in delays.items():
        if isinstance(delay, int):
            sizes["constant"][name] = delay
        if delay == 0:
            sizes["lost"][name] = 0
        elif isinstance(delay, dict) and delay == {"kind": "lost", "p": delay.get("p")}:
            sizes["lost"][name] = delay["p"]
    series = {
        kind: {
            name: f"{size:,}" if kind == "constant" else f"{100 * size:g}%"
            for name, size in sorted(steps.items(), key=lambda step: step[1])
        }
        for kind, steps in sizes.items()
        if len(steps) > 1
    }
    if len(delays) > 1 and set(delays) - {name for steps in series.values() for name in steps}:
        return {"": {name: brief(delay) for name, delay in delays.items()}}
    return series


def _line(means: list[float], margins: list[float]) -> list[list[float]]:
    return [[float(f"{v:.4g}") if v == v else 0.0 for v in values] for values in (means, margins)]
