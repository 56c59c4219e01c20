"""Each speed goal, timed in turns with its yardstick."""

from functools import partial

import gymnasium as gym
import numpy as np

from benchmarks.speed import peers
from benchmarks.speed.timing import (
    agents,
    drive,
    env_id,
    micros,
    side_by_side,
    step_cost,
    table,
    through_evaluate,
)


class Idle(gym.Env):
    observation_space, action_space = gym.spaces.Box(0, 1, (1,), float), gym.spaces.Discrete(6)

    def __init__(self, horizon):
        self.context = np.zeros(1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.context.copy(), {}

    def step(self, action):
        return self.context, 0.0, False, False, {}


gym.register("Idle-v0", Idle)


def _cost(*arguments, **settings):
    return lambda: drive(*arguments, **settings)[0]


YARDSTICKS = {
    "Vowpal Wabbit": _cost(peers.VowpalWabbit, "SineSixArm", horizon=10_000, basis="raw"),
    "river UCB": _cost(peers.RiverUCB, "SineSixArm"),
    "river LinUCB": _cost(peers.RiverLinUCB, "Classification", basis="raw"),
}
EVALUATED = [
    ("SineSixArm", "binned-elimination", "Vowpal Wabbit", 60),
    ("SineSixArm", "binned-epsilon-greedy", "Vowpal Wabbit", 60),
    ("SineSixArm", "linucb", "Vowpal Wabbit", 40),
    ("SineSixArm", "local-linear-elimination", "Vowpal Wabbit", 10),
    ("SineSixArm", "auto", "Vowpal Wabbit", 8),
    *[("Nonparametric", name, "Vowpal Wabbit", 8) for name in agents() if "kernel" in name],
    *[("GoodArm", name, "Vowpal Wabbit", 100) for name in agents("good-arm")],
    ("Classification", "linucb", "river LinUCB", 20),
    ("Classification", "auto", "river LinUCB", 2),
]


def measure():
    goals = {
        f"`evaluate`, `{agent}` on `{env}`": (partial(through_evaluate, env, agent), peer, goal)
        for env, agent, peer, goal in EVALUATED
    }
    for agent in agents():
        special = {"linucb": ("Vowpal Wabbit", 5), "ucb": ("river UCB", 2)}
        cost = _cost(peers.Ours, "SineSixArm", name=agent)
        goals[f"`act` + `learn`, `{agent}`"] = cost, *special.get(agent, ("Vowpal Wabbit", 2))
    costs = side_by_side(YARDSTICKS | {what: goal[0] for what, goal in goals.items()})
    rows = []
    for what, (_, peer, goal) in goals.items():
        ratio = costs[peer] / costs[what]
        verdict = f"{goal}x" if ratio >= goal else f"**{goal}x, missed**"
        rows.append(
            [what, micros(costs[what]), peer, micros(costs[peer]), f"{ratio:.1f}x", verdict]
        )
    steps = side_by_side(
        {name: partial(step_cost, name) for name in (env_id("SineSixArm"), "Idle-v0")}, repeats=15
    )
    ours, idle = steps.values()
    return (
        table(["What", "µs", "Yardstick", "µs", "Faster by", "Goal"], rows)
        + f"\n\n`env.step` on `SineSixArm` costs {micros(ours)} µs through `gym.make`, which is "
        f"{ours / idle:.1f}x a do-nothing env's (goal: at most 4.5x)."
    )
