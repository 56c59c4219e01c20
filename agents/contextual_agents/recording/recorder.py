"""An agent in use: decisions by id, rewards whenever they come, and a file to resume from."""

import os
import secrets
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

import gymnasium as gym

from contextual_agents import registry
from contextual_agents.problem import Problem
from contextual_agents.recording import file, frames
from contextual_agents.recording.log import Decision, Id, Log
from contextual_envs import Feedback, checks
from contextual_envs.base import checked_action


class Recorder:
    """Builds an agent and keeps all its decisions and rewards. Use it from one thread at a time.

    `agent` is a name, or a class or function `(problem, seed, **params)`. `problem` is a `Problem`
    or an env. `history` and `context` warm-start the agent, as in `warm_start`, and the history
    becomes part of the log.
    """

    def __init__(
        self,
        agent: Any,
        problem: Problem | gym.Env,
        seed: int | None = None,
        *,
        history: Any = None,
        context: Sequence[str] | None = None,
        **params: Any,
    ) -> None:
        # The agent gets everything as a file would give it back, so a loaded one is its twin.
        given = problem if isinstance(problem, Problem) else Problem.of(problem)
        stored = file.problem_from(file.describe(given))
        log = Log(stored) if history is None else frames.from_frame(history, context, stored)
        seed = secrets.randbits(32) if seed is None else checks.integer("seed", seed)
        sizes = len(log.decisions), len(log.events)
        self._start(agent, file.Header(_label(agent), file.as_stored(params), seed, *sizes), log)

    @classmethod
    def load(cls, path: str | os.PathLike, agent: Any = None, **params: Any) -> Recorder:
        """Resume from a file, by playing its log again to a new agent with the same seed.

        An agent that is not in the zoo must be passed as `agent`, since a file never chooses code
        to import. Another agent, or other `params`, takes over with the log as its history.
        """
        header, log = file.read(path)
        if agent is None:
            agent = header.agent
            if agent not in registry.names():
                raise ValueError(
                    f"{path} was recorded with {agent!r}, which is not in the zoo. Pass that "
                    "class, or any other agent, as Recorder.load(path, agent=...)."
                )
        kept = header.params if _label(agent) == header.agent else {}
        wanted = header._replace(agent=_label(agent), params=kept | file.as_stored(params))
        self = cls.__new__(cls)
        if wanted == header:
            self._start(agent, header, log)
            if (changed := self._replay()) is None:
                return self
            warnings.warn(
                f"{header.agent} no longer takes decision {changed.id!r} as recorded: its code or "
                "the platform differs, or it draws numbers that `seed` does not fix. Nothing is "
                "lost: it continues with the whole log as its history.",
                stacklevel=2,
            )
        self._start(agent, wanted._replace(taught=len(log.events)), log)
        return self

    @property
    def problem(self) -> Problem:
        return self._log.problem

    @property
    def pending(self) -> list[Id]:
        """The ids of the decisions that await a reward, oldest first."""
        return list(self._log.pending.values())

    def decide(self, context: Any, id: Id | None = None) -> Decision:
        """Choose an arm. `id` is your own text or number, and by default the decision's count."""
        id, context = self._log.new_id(id), self._log.checked_context(context)
        decision = self._log.add_decision(id, *self._ask(context), context)
        return decision._replace(context=context)

    def reward(self, id: Id, value: Any) -> None:
        """Give a decision its one reward. Its delay is the number of decisions made since."""
        row = self._log.row_of(id)
        self._deliver([(row, value, len(self._log.decisions) - 1 - row)])

    def act(self, context: Any) -> int:
        """`decide`, for the loop that an agent runs in."""
        return self.decide(context).arm

    def learn(self, feedback: Iterable[Feedback]) -> None:
        """`reward` by round, for that same loop. If one is refused, none is learnt."""
        first, arrivals = -self._header.history, []
        last = first + len(self._log.decisions) - 1
        for item in feedback:
            if not isinstance(item, Feedback):
                raise TypeError(f"learn takes an iterable of Feedback, not of {item!r}.")
            row = checks.integer("A feedback's round", item.round, first, last) - first
            if item.arm != (arm := self._log.decisions[row].arm):
                raise ValueError(f"Round {item.round} played arm {arm}, not {item.arm!r}.")
            arrivals.append((row, item.reward, item.delay))
        if arrivals:
            self._deliver(arrivals)

    def to_frame(self) -> Any:
        """A pandas row for each decision: id, round, arm, propensity, reward, delay, context."""
        return frames.to_frame(self._log, self._header.history)

    def save(self, path: str | os.PathLike) -> None:
        """Write the whole log. A crash leaves the old file or the new one, never a part."""
        file.write(path, self._header, self._log)

    def _start(self, agent: Any, header: file.Header, log: Log) -> None:
        build = agent if callable(agent) else registry.agent_class(agent)
        self._header, self._log = header, log
        self.agent = build(log.problem, header.seed, **file.as_stored(header.params))
        self._round_zero = log.teach(self.agent, log.events[: header.taught])

    def _ask(self, context: Any) -> tuple[Any, float | None]:
        stated = getattr(self.agent, "probabilities", None)
        chances = None if stated is None else list(stated(self._log.shown(context)))
        arm = checked_action(self.agent.act(self._log.shown(context)), self._n_actions)
        return arm, None if chances is None else float(chances[arm])

    @property
    def _n_actions(self) -> int:
        return int(self.problem.action_space.n)

    def _deliver(self, arrivals: list[tuple[int, Any, Any]]) -> None:
        batch = self._log.checked_arrivals(arrivals)
        self.agent.learn(self._log.feedback(batch, self._round_zero))
        self._log.add_arrivals(batch)

    def _replay(self) -> Decision | None:
        """Play the events that the agent played before. Returns the first that it changes."""
        for event in self._log.events[self._header.taught :]:
            if not isinstance(event, Decision):
                self.agent.learn(self._log.feedback(event, self._round_zero))
            elif self._ask(event.context)[0] != event.arm:
                return event
        return None


def _label(agent: Any) -> str:
    if isinstance(agent, str):
        return agent
    if not callable(agent):
        raise TypeError(
            "A recorder builds its agent, so that it can do so again on loading. Pass a name, or a "
            f"class or function (problem, seed), not {agent!r}."
        )
    for name in registry.names():
        if registry.agent_class(name) is agent:
            return name
    # The brackets keep a class's name apart from those in the zoo.
    return f"<{getattr(agent, '__name__', type(agent).__name__)}>"
