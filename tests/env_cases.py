"""What the environment tests share."""

import gymnasium as gym
import numpy as np

import contextual_envs

NAMES = [env_id.split("/")[1].removesuffix("-v0") for env_id in contextual_envs.ids()]
REGRET = [name for name in NAMES if name != "GoodArm"]
NOISY = [name for name in NAMES if name not in ("Classification", "Conversions")]


def make(name, **keywords):
    return gym.make(f"contextual_envs/{name}-v0", **keywords)


def play(env, seed=0, policy=lambda t: t % 2):
    """The observation before each step of an episode, and what each step returned."""
    observation, _ = env.reset(seed=seed)
    seen, steps, done = [], [], False
    while not done:
        seen.append(observation)
        steps.append(env.step(policy(len(steps))))
        observation, _, terminated, truncated, _ = steps[-1]
        done = terminated or truncated
    return np.array(seen), steps


def arrivals(steps):
    return [feedback for *_, info in steps for feedback in info["feedback"]]


def plain(value):
    """Nested lists, so that == compares everything."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def rounds_of(env, field, seed=0):
    """One field of an env's blocks, over its horizon."""
    env = env.unwrapped
    return np.concatenate([getattr(block, field) for block in env.blocks(seed)])[: env.horizon]
