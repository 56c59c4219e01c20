"""What the agent tests share."""

import importlib.util

import numpy as np
import pytest

import contextual_agents
from env_cases import make

_NEEDS_SB3 = pytest.mark.skipif(
    importlib.util.find_spec("stable_baselines3") is None, reason="needs the sb3 extra"
)


def cases(keep=lambda cls: True):
    """Agents by discovery. Each one's tests share a worker, so that it compiles once."""
    return [
        pytest.param(
            name, marks=[pytest.mark.xdist_group(name), *[_NEEDS_SB3] * name.startswith("sb3")]
        )
        for name in contextual_agents.names()
        if keep(contextual_agents.agent_class(name))
    ]


def is_compiled(cls):
    return issubclass(cls, contextual_agents.CompiledAgent)


ALL = cases()
COMPILED = cases(is_compiled)
COMPILED_REGRET = cases(lambda cls: is_compiled(cls) and cls.track == "regret")
GOOD_ARM = cases(lambda cls: cls.track == "good-arm")


def env_for(name, **keywords):
    searching = contextual_agents.agent_class(name).track == "good-arm"
    return make("GoodArm" if searching else "SineSixArm", **keywords)


def loop(env, agent, seed=0):
    """The loop that a user writes. Returns the actions and each step's info."""
    context, _ = env.reset(seed=seed)
    actions, infos, done = [], [], False
    while not done:
        actions.append(agent.act(context))
        context, _, terminated, truncated, info = env.step(actions[-1])
        agent.learn(info["feedback"])
        infos.append(info)
        done = terminated or truncated
    return np.array(actions), infos
