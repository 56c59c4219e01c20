"""What `contextual-bench list` prints."""

import inspect
from typing import Any

from gymnasium.envs.registration import load_env_creator, registry

import contextual_agents
import contextual_envs
from contextual_bench.suite import brief, env_name
from contextual_bench.suite_file import BUILT_IN, heading
from contextual_envs import checks, delays


def listing() -> str:
    agents = {name: contextual_agents.agent_class(name) for name in contextual_agents.names()}
    sections = {
        "Environments (--env; the Gymnasium id is contextual_envs/NAME-v0)": {
            env_name(env_id): _summary(load_env_creator(str(registry[env_id].entry_point)))
            for env_id in contextual_envs.ids()
        },
        "Delay presets (--delay, which also takes a number of rounds)": {
            name: brief(law) for name, law in delays.PRESETS.items()
        },
        "Delay laws (--delay 'lost(p=0.5, delay=short)')": {
            f"{kind}({', '.join(checks.keywords_of(law))})": _summary(law)
            for kind, law in delays.KINDS.items()
        },
        **{
            f"{track.capitalize()} agents (--agent)": {
                name: _summary(agent) for name, agent in agents.items() if agent.track == track
            }
            for track in ("regret", "good-arm")
        },
        "Suites": {name: heading(name) for name in BUILT_IN},
    }
    return "\n\n".join(_section(name, lines) for name, lines in sections.items())


def _summary(thing: Any) -> str:
    return (inspect.getdoc(thing) or "").partition("\n")[0]


def _section(name: str, lines: dict[str, str]) -> str:
    width = max(map(len, lines), default=0)
    return "\n".join([name, *(f"  {key:{width}}  {text}" for key, text in lines.items())])
