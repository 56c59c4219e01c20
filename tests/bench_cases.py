"""Users' agents and hand-made results for the runner's tests."""

import os
import subprocess
import sys
import time

from contextual_bench.results import CellRecord, Results, TaskRecord

# Plays at random from its seed. `pause` makes a seed slow without using the processor.
MINE = """
import time

import numpy as np


class Mine:
    def __init__(self, problem, seed=None, pause=0):
        time.sleep(pause)
        self.rng, self.n_arms = np.random.default_rng(seed), problem.n_arms

    def act(self, context):
        return int(self.rng.integers(self.n_arms))

    def learn(self, feedback):
        pass
"""


class Fixed:
    """Always takes one action."""

    def __init__(self, problem, seed=None, arm=0):
        self.arm = arm

    def act(self, context):
        return self.arm

    def learn(self, feedback):
        pass


def python(*arguments, **options):
    """Start Python on the code under test, from any folder."""
    env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    return subprocess.Popen([sys.executable, *map(str, arguments)], env=env, text=True, **options)


def wait_for(condition, seconds=120):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "This never happened."
        time.sleep(0.05)


def results_of(table, capabilities=None, delays=None):
    """Results from {task: {agent: regrets, or (pulls, outcome) pairs, or None for a failure}}."""
    tasks, cells = [], []
    for name, agents in table.items():
        searching = any(values and isinstance(values[0], tuple) for values in agents.values())
        kwargs = {"delay": delays[name]} if delays else {"setup": name}
        tags = (capabilities or {}).get(name, [])
        track = "good-arm" if searching else "regret"
        tasks.append(TaskRecord(name, "Env-v0", kwargs, track, tags, 100, [0, 1, 2]))
        cells += [_cell(name, agent, values, searching) for agent, values in agents.items()]
    return Results("Title", tasks, cells, {"code": "0" * 64, "versions": {}, "machine": "none"})


def _cell(task, agent, values, searching):
    if values is None:
        return CellRecord(task, agent, agent, "failed", "seed 0: <i>no</i>", "", None, [], [])
    runs = [{"seed": seed, "rounds": 100, "seconds": 1e-4} for seed in range(len(values))]
    for run, value in zip(runs, values, strict=True):
        names = ("pulls", "outcome") if searching else ("regret", "inferior")
        run.update(zip(names, value if searching else (value, 1), strict=True))
    if searching:
        return CellRecord(task, agent, agent, "ok", "", "", 0.005, runs, [])
    mean = sum(values) / len(values)
    curve = [{"round": n, "regret": mean * n / 100, "regret_margin": 0.1} for n in (1, 10, 100)]
    return CellRecord(task, agent, agent, "ok", "", "", None, runs, curve)
