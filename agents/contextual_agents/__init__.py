"""Agents for contextual bandits whose rewards arrive late or never."""

from contextual_agents.base import Agent
from contextual_agents.checking import check_agent
from contextual_agents.jit import compiled, helper, record
from contextual_agents.plug_in import RegressorElimination, RegressorEpsilonGreedy
from contextual_agents.problem import Problem
from contextual_agents.recording.frames import warm_start
from contextual_agents.recording.recorder import Recorder
from contextual_agents.registry import agent_class, make, names, register
from contextual_agents.shell import CompiledAgent

__all__ = [
    "Agent",
    "CompiledAgent",
    "Problem",
    "Recorder",
    "RegressorElimination",
    "RegressorEpsilonGreedy",
    "agent_class",
    "check_agent",
    "compiled",
    "helper",
    "make",
    "names",
    "record",
    "register",
    "warm_start",
]

# Each agent's class, as in `from contextual_agents import LinUCB`.
globals().update({cls.__name__: cls for cls in map(agent_class, names())})
