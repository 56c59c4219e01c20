"""Regret on `Conversions`: the best arm is the slowest, and the window a fifth of the horizon.

Every agent that applies plays the default instance. Then `censored-thompson` and the best of the
others play it with other delay laws. Usage: python benchmarks/conversions.py [AGENT ...]
"""

import sys

import gymnasium as gym
import numpy as np

import contextual_agents
from contextual_bench import evaluate
from contextual_bench.statistics import margin
from contextual_envs import delays

ENV, OURS, SEEDS = "contextual_envs/Conversions-v0", "censored-thompson", range(20)


def applies(name: str) -> bool:
    if name.startswith("sb3"):  # ten seconds a seed: name them to run them
        return False
    try:
        contextual_agents.make(name, gym.make(ENV))
    except ValueError:
        return False
    return True


def regret(name: str, delay: object = None) -> tuple[float, str]:
    runs = evaluate(ENV, name, SEEDS, {"delay": delay})["regret"]
    return runs.mean(), f"{runs.mean():.0f} ± {margin(runs):.0f}"


def other_laws() -> dict[str, delays.Delay]:
    """None is a Weibull law, and in each the better arms are slower."""
    ranks = gym.make(ENV).unwrapped.levels.argsort().argsort()
    waits = np.geomspace(200, 5000, len(ranks))[ranks].round().tolist()
    laws = {
        "constant": lambda wait: delays.Constant(wait),
        "Pareto": lambda wait: delays.Pareto(1.0, wait / 2),
        "two peaks": lambda wait: delays.Empirical([wait / 10, 3 * wait]),
    }
    return {name: delays.PerArm(list(map(law, waits))) for name, law in laws.items()}


if __name__ == "__main__":
    means = {}
    print("| Agent | Regret |\n|---|---|")
    for name in sys.argv[1:] or filter(applies, contextual_agents.names()):
        means[name], cell = regret(name)
        print(f"| `{name}` | {cell} |", flush=True)
    rival = min(means.keys() - {OURS, "auto"}, key=means.__getitem__)
    print(f"\n| Delays | `{OURS}` | `{rival}` |\n|---|---|---|")
    for label, delay in other_laws().items():
        print(f"| {label} | {regret(OURS, delay)[1]} | {regret(rival, delay)[1]} |", flush=True)
