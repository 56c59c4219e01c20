"""Regret and cost beside the peers, each with the best settings of a small search."""

import itertools

import numpy as np

from benchmarks.speed import peers
from benchmarks.speed.timing import drive, micros, table
from contextual_bench.statistics import margin

TASKS = {"SineSixArm": 5, "LinearTwoArm": 10, "Classification": 5}  # and their seeds
# Rounds and seeds for tuning. It takes many seeds to see a setting lock onto a wrong line.
TRIALS = {"SineSixArm": (3000, 1), "LinearTwoArm": (600, 20), "Classification": (None, 1)}
BASES = {"SineSixArm": ["cubic", "rbf"], "LinearTwoArm": ["linear"], "Classification": ["raw"]}
VW_OPTIONS = [
    f"{exploration} -l {rate}"
    for exploration in ("--epsilon 0.05", "--epsilon 0.005", "--bag 4", "--cover 3 --psi 0.01")
    for rate in (0.1, 0.5)
]
ADF_OPTIONS = [
    f"--squarecb --gamma_scale {scale} -l {rate}"
    for scale in (1, 10, 100)
    for rate in (0.1, 0.5, 2)
]
GRIDS = {
    "Vowpal Wabbit": (peers.VowpalWabbit, {"options": VW_OPTIONS}),
    "Vowpal Wabbit SquareCB": (peers.VowpalWabbitADF, {"options": ADF_OPTIONS}),
    "river LinUCB": (peers.RiverLinUCB, {"alpha": [0.1, 1, 10], "beta": [1, 10, 100]}),
    "coba LinUCB": (peers.CobaLinUCB, {"alpha": [0.1, 0.3, 1, 2]}),
    "MABWiser LinUCB": (peers.MABWiserLinUCB, {"alpha": [0.1, 0.3, 1, 2], "l2_lambda": [0.1, 1]}),
}
# What `python -m benchmarks.speed.rivals` prints.
TUNED = {
    ("SineSixArm", "Vowpal Wabbit"): {"options": "--bag 4 -l 0.5", "basis": "cubic"},
    ("SineSixArm", "Vowpal Wabbit SquareCB"): {
        "options": "--squarecb --gamma_scale 10 -l 2",
        "basis": "cubic",
    },
    ("SineSixArm", "river LinUCB"): {"alpha": 0.1, "beta": 1, "basis": "rbf"},
    ("SineSixArm", "coba LinUCB"): {"alpha": 1, "basis": "rbf"},
    ("SineSixArm", "MABWiser LinUCB"): {"alpha": 0.3, "l2_lambda": 0.1, "basis": "rbf"},
    ("LinearTwoArm", "Vowpal Wabbit"): {"options": "--bag 4 -l 0.1", "basis": "linear"},
    ("LinearTwoArm", "Vowpal Wabbit SquareCB"): {
        "options": "--squarecb --gamma_scale 10 -l 0.5",
        "basis": "linear",
    },
    ("LinearTwoArm", "river LinUCB"): {"alpha": 10, "beta": 1, "basis": "linear"},
    ("LinearTwoArm", "coba LinUCB"): {"alpha": 2, "basis": "linear"},
    ("LinearTwoArm", "MABWiser LinUCB"): {"alpha": 2, "l2_lambda": 0.1, "basis": "linear"},
    ("Classification", "Vowpal Wabbit"): {"options": "--epsilon 0.05 -l 0.5", "basis": "raw"},
    ("Classification", "Vowpal Wabbit SquareCB"): {
        "options": "--squarecb --gamma_scale 10 -l 0.5",
        "basis": "raw",
    },
    ("Classification", "river LinUCB"): {"alpha": 10, "beta": 10, "basis": "raw"},
    ("Classification", "coba LinUCB"): {"alpha": 0.3, "basis": "raw"},
    ("Classification", "MABWiser LinUCB"): {"alpha": 0.3, "l2_lambda": 1, "basis": "raw"},
}


def tune(task, peer):
    """On seeds that are not scored."""
    learner, grid = GRIDS[peer]
    grid = grid | {"basis": BASES[task]}
    horizon, seeds = TRIALS[task]

    def regret(settings):
        return sum(drive(learner, task, 10_000 + s, horizon, **settings)[1] for s in range(seeds))

    settings = (dict(zip(grid, row, strict=True)) for row in itertools.product(*grid.values()))
    return min(settings, key=regret)


def measure():
    rows = []
    for name in ("auto", "linucb", *GRIDS):
        rows.append([name if name in GRIDS else f"`{name}`"])
        for task, seeds in TASKS.items():
            learner, settings = peers.Ours, {"name": name}
            if name in GRIDS:
                learner, settings = GRIDS[name][0], TUNED[task, name]
            drive(learner, task, horizon=300, **settings)
            costs, regrets = np.transpose(
                [drive(learner, task, s, **settings) for s in range(seeds)]
            )
            rows[-1] += [f"{regrets.mean():.0f} ± {margin(regrets):.0f}", micros(np.median(costs))]
    return table(["Learner", "Sine", "µs", "Linear two-arm", "µs", "Digits", "µs"], rows)


if __name__ == "__main__":
    for task, peer in itertools.product(TASKS, GRIDS):
        print(f"{(task, peer)}: {tune(task, peer)},", flush=True)
