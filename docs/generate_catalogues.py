"""Writes the catalogues of environments and agents from their docstrings and signatures."""

import inspect
from pathlib import Path

import gymnasium as gym

import contextual_agents
import contextual_envs

NOTE = "<!-- Written by docs/generate_catalogues.py. Edit the docstrings, then run it. -->"
NOT_SHOWN = {"self", "problem", "seed"}


def _keywords(cls, stop):
    """Those of the class's constructor and of its bases' before `stop`, with their defaults."""
    found = {}
    for base in cls.__mro__[: cls.__mro__.index(stop)]:
        if "__init__" in vars(base):
            for name, p in inspect.signature(base.__init__).parameters.items():
                if name not in NOT_SHOWN and p.default is not p.empty:
                    found.setdefault(name, f"`{name}={p.default!r}`")
    return ", ".join(found.values()) or "none"


def _page(title, lead, classes, stop):
    rows, sections = [], []
    for name, cls in classes.items():
        text = inspect.getdoc(cls)
        rows.append(f"| [`{name}`](#{name.lower()}) | {text.splitlines()[0]} |")
        package = cls.__module__.partition(".")[0]
        where = f"Class `{package}.{cls.__name__}`. " if package == "contextual_agents" else ""
        sections.append(f"## {name}\n\n{text}\n\n{where}Keywords: {_keywords(cls, stop(cls))}.")
    index = "\n".join(["| Name | What it is |", "|---|---|", *rows])
    return "\n\n".join([NOTE, f"# {title}", lead, index, *sections]) + "\n"


def pages():
    envs = {type(env).__name__: type(env) for env in map(gym.make, contextual_envs.ids())}
    agents = {name: contextual_agents.agent_class(name) for name in contextual_agents.names()}
    shells = contextual_envs.RegretEnv, contextual_envs.base.BanditEnv
    return {
        "env-catalogue.md": _page(
            "Catalogue of environments",
            'Make one with `gym.make("contextual_envs/NAME-v0")`. Delays, noise and the other '
            "keywords that they share are in [environments](environments.md).",
            envs,
            lambda cls: next(base for base in cls.__mro__ if base in shells),
        ),
        "agent-catalogue.md": _page(
            "Catalogue of agents",
            'Make one with `contextual_agents.make("NAME", env, seed)`. The methods that they '
            "share are in [agents](agents.md).",
            agents,
            lambda cls: contextual_agents.Agent,
        ),
    }


if __name__ == "__main__":
    for file_name, page in pages().items():
        Path(__file__).with_name(file_name).write_text(page, encoding="utf-8")
