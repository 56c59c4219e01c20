"""Seconds a round through each interface, on one core."""

import time

import gymnasium as gym
import numpy as np

import contextual_agents
import contextual_envs  # noqa: F401
from contextual_bench import evaluate
from contextual_envs.noise import payoff


def env_id(name):
    return f"contextual_envs/{name}-v0"


def timed(function):
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def side_by_side(measures, repeats=5):
    """Each measure's median. They take turns, so that a change in the machine's pace hits all."""
    rows = [[measure() for measure in measures.values()] for _ in range(repeats)]
    return dict(zip(measures, np.median(rows, axis=0), strict=True))


def drive(learner_class, env_name, seed=0, horizon=None, **settings):
    """Seconds a round and total regret of a learner from `peers`, on the env's own rounds."""
    env = gym.make(env_id(env_name), **({"horizon": horizon} if horizon else {}))
    learner, rounds = learner_class(env, seed, **settings), []
    for block in env.blocks(seed):
        means = block.means[:, :, 0]
        rewards = payoff(means, block.noise, env.noise.binary).tolist()
        rounds += zip(map(learner.prepare, block.contexts), rewards, means, strict=True)
    rounds, arms = rounds[: env.horizon], []
    start = time.perf_counter()
    for x, rewards, _ in rounds:
        arm = learner.choose(x)
        learner.update(x, arm, rewards[arm])
        arms.append(arm)
    seconds = time.perf_counter() - start
    regret = sum(means.max() - means[arm] for (*_, means), arm in zip(rounds, arms, strict=True))
    return seconds / len(rounds), regret


def through_evaluate(env_name, agent, least=0.15, **env_kwargs):
    """Of a whole `evaluate` call, with as many seeds as fill about `least` seconds."""
    horizon = gym.make(env_id(env_name), **env_kwargs).horizon

    def run(seeds, **changes):
        return evaluate(env_id(env_name), agent, range(seeds), env_kwargs | changes)

    run(1, horizon=min(horizon, 300))  # compiles, or loads from the cache
    seeds, (seconds, runs) = 1, timed(lambda: run(1))
    while seconds < least:
        seeds = int(1.5 * seeds * least / seconds)
        seconds, runs = timed(lambda seeds=seeds: run(seeds))
    return seconds / (runs["pulls"].sum() if "pulls" in runs else seeds * horizon)


def through_loop(env_name, agent_name, **env_kwargs):
    """Of the loop that a user writes: `act`, `step` and `learn`."""

    def run(env):
        agent = contextual_agents.make(agent_name, env, 0)
        (context, _), rounds, done = env.reset(seed=0), 0, False
        while not done:
            context, _, terminated, truncated, info = env.step(agent.act(context))
            agent.learn(info["feedback"])
            rounds, done = rounds + 1, terminated or truncated
        return rounds

    env = gym.make(env_id(env_name), **env_kwargs)
    run(gym.make(env_id(env_name), **env_kwargs | {"horizon": min(env.horizon, 300)}))
    seconds, rounds = timed(lambda: run(env))
    return seconds / rounds


def step_cost(name, rounds=30_000, **env_kwargs):
    env = gym.make(name, horizon=rounds, **env_kwargs)
    env.reset(seed=0)
    start = time.perf_counter()
    for _ in range(rounds):
        env.step(0)
    return (time.perf_counter() - start) / rounds


def agents(track="regret", compiled=True):
    classes = {name: contextual_agents.agent_class(name) for name in contextual_agents.names()}
    return [
        name
        for name, cls in classes.items()
        if cls.track == track and issubclass(cls, contextual_agents.CompiledAgent) == compiled
    ]


def micros(seconds):
    value = seconds * 1e6
    return f"{value:,.0f}" if value >= 99.5 else f"{value:#.2g}".rstrip(".")


def table(header, rows):
    lines = [header, ["---"] + ["--:"] * (len(header) - 1), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
