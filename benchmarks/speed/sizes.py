"""Every env and agent, through both interfaces, from small to large."""

import importlib.util
import subprocess
import sys

import contextual_envs
from benchmarks.speed.timing import (
    agents,
    micros,
    step_cost,
    table,
    through_evaluate,
    through_loop,
)

_LONGEST = 15  # seconds; a size that would take longer is left out
# Linux only. `getrusage` would report the peak of the parent process.
_PEAK = """
from pathlib import Path
from contextual_bench import evaluate
evaluate("contextual_envs/SineSixArm-v0", "linucb", [0], dict(horizon={}, delay={}))
print(int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1024)
"""


def envs():
    rows = []
    for env_id in contextual_envs.ids():
        name = env_id.split("/")[1].removesuffix("-v0")
        agent = "multi-tucb" if name == "GoodArm" else "uniform"
        costs = (
            step_cost(env_id),
            step_cost(env_id, delay="long"),
            through_loop(name, agent, horizon=30_000),
            through_evaluate(name, agent, horizon=30_000),
        )
        rows.append([f"`{name}`", *map(micros, costs)])
    return table(["Env", "`step`", "`step`, `long` delay", "Loop", "`evaluate`"], rows)


def _by_horizon(agent, env, powers, **env_kwargs):
    costs = []
    for power in powers:
        affordable = not costs or (costs[-1] and costs[-1] * 10**power < _LONGEST)
        costs.append(affordable and through_evaluate(env, agent, horizon=10**power, **env_kwargs))
    return costs


def _cells(costs):
    return [micros(cost) if cost else "" for cost in costs]


def horizons():
    rows = []
    for agent in agents():
        costs = _by_horizon(agent, "SineSixArm", range(3, 8))
        late = through_evaluate("SineSixArm", agent, horizon=2 * 10**6, delay=10**6)
        loop = through_loop("SineSixArm", agent, horizon=10_000)
        rows.append([f"`{agent}`", *_cells([loop, *costs, late])])
    for agent in agents(compiled=False) if importlib.util.find_spec("stable_baselines3") else ():
        loop = through_loop("SineSixArm", agent, horizon=1000)
        rows.append(
            [f"`{agent}`", *_cells([loop, *_by_horizon(agent, "SineSixArm", [3]), *[0] * 5])]
        )
    return table(["Agent", "Loop", "10³", "10⁴", "10⁵", "10⁶", "10⁷", "10⁶ pending"], rows)


def growth():
    rows = []
    for agent in agents():
        rows.append([f"`{agent}`"])
        for dimension in (1, 2, 3):
            short, long = (
                through_evaluate("Linear", agent, n_arms=4, dimension=dimension, horizon=horizon)
                for horizon in (20_000, 200_000)
            )
            ratio = f"{long / short:.2f}x"
            rows[-1] += [micros(long), ratio if long / short <= 1.3 else f"**{ratio}**"]
    return table(["Agent", "1 covariate", "Growth", "2", "Growth", "3", "Growth"], rows)


def widths():
    shapes = [(2, 1), (30, 1), (1000, 1), (2, 20), (2, 500), (30, 20)]
    linear = [{"n_arms": arms, "dimension": width, "horizon": 3000} for arms, width in shapes]
    rows = [
        [f"`{agent}`", *(micros(through_evaluate("Linear", agent, **shape)) for shape in linear)]
        for agent in agents()
    ]
    searches = []
    for agent in agents("good-arm"):
        searches.append([f"`{agent}`", micros(through_loop("GoodArm", agent, horizon=10_000))])
        for arms in (2, 30, 1000):
            problem = {"means": [0.48] * arms, "thresholds": 0.5, "horizon": 50_000}
            searches[-1].append(micros(through_evaluate("GoodArm", agent, **problem)))
    return (
        table(["Arms, covariates", *(f"{arms}, {dimension}" for arms, dimension in shapes)], rows)
        + "\n\n"
        + table(["Agent", "Loop, `synthetic`", "2 arms", "30", "1000"], searches)
    )


def memory():
    cases = [(10**4, 0), (10**7, 0), (10**7, 10**6)]
    peaks = [subprocess.check_output([sys.executable, "-c", _PEAK.format(*c)]) for c in cases]
    rows = [[f"{c[0]:,}", f"{c[1]:,}", int(peak)] for c, peak in zip(cases, peaks, strict=True)]
    return table(["Rounds", "Rewards pending", "Peak memory, MB"], rows)
