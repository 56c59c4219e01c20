"""Decisions and arrivals in the order in which they happened, checked as they come."""

import copy
from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

from contextual_agents.base import Agent
from contextual_agents.problem import Problem
from contextual_envs import Feedback, checks
from contextual_envs.base import checked_action
from contextual_envs.checks import Floats

Id = int | str


class Decision(NamedTuple):
    """An action, with its probability if the agent states one."""

    id: Id
    arm: int
    propensity: float | None
    context: Floats


class Arrival(NamedTuple):
    row: int  # the decision's place among all decisions
    reward: Any
    delay: int


Event = Decision | tuple[Arrival, ...]


class _Checks(Agent):
    """An agent's checks on its input, which a user's class may lack."""

    def __init__(self, problem: Problem) -> None:
        self.track = problem.track  # type: ignore[misc]
        super().__init__(problem, 0)

    def reward(self, value: Any, id: Id) -> Any:
        """A float, or on a good-arm problem a vector that nobody else holds."""
        if not self._objectives and type(value) is float and abs(value) < checks.MAX_REWARD:
            return value
        return copy.copy(self._checked_reward(value, f"The reward of decision {id!r}"))


class Log:
    """Whatever it refuses leaves it as it was."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.events: list[Event] = []
        self.decisions: list[Decision] = []
        self.rows: dict[Id, int] = {}
        self.pending: dict[int, Id] = {}
        self._checks = _Checks(problem)

    def checked_context(self, context: Any) -> Floats:
        return self._checks.checked_context(context).copy()

    def new_id(self, id: Any) -> Id:
        """`id` if it is free, or for None the next free number."""
        if id is None:
            id = len(self.decisions)
            while id in self.rows:
                id += 1
        id = _checked_id(id)
        if id in self.rows:
            raise ValueError(f"The id {id!r} is taken by an earlier decision.")
        return id

    def add_decision(self, id: Any, arm: Any, propensity: Any, context: Any) -> Decision:
        arm = checked_action(arm, int(self.problem.action_space.n))
        if propensity is not None:
            propensity = checks.number("A propensity", propensity, 0, 1 + 1e-9)
        decision = Decision(self.new_id(id), arm, propensity, self.checked_context(context))
        row = self.rows[decision.id] = len(self.decisions)
        self.decisions.append(decision)
        self.events.append(decision)
        if arm < self.problem.n_arms:  # a good-arm declaration earns no reward
            self.pending[row] = decision.id
        return decision

    def row_of(self, id: Any) -> int:
        row = self.rows.get(_checked_id(id))
        if row is None:
            twins = [id] if isinstance(id, str) and id.isdecimal() else []
            other = next((t for t in (str(id), *map(int, twins)) if t in self.rows), None)
            hint = "" if other is None else f" There is {other!r}: text and numbers differ."
            raise ValueError(f"No decision has the id {id!r}.{hint}")
        return row

    def checked_arrivals(self, arrivals: Iterable[tuple[int, Any, Any]]) -> tuple[Arrival, ...]:
        batch: dict[int, Arrival] = {}
        for row, reward, delay in arrivals:
            id, arm, _, _ = self.decisions[row]
            if row in batch or row not in self.pending:
                cause = "already has its reward" if arm < self.problem.n_arms else "is no pull"
                raise ValueError(f"Decision {id!r} {cause}.")
            delay = checks.integer("A delay", delay, 0, checks.MAX_HORIZON)
            batch[row] = Arrival(row, self._checks.reward(reward, id), delay)
        return tuple(batch.values())

    def add_arrivals(self, batch: tuple[Arrival, ...]) -> None:
        """Keep a batch that `checked_arrivals` returned."""
        self.events.append(batch)
        for arrival in batch:
            del self.pending[arrival.row]

    def shown(self, context: Floats) -> Floats:
        """A context as an env would give it; a copy, so that no agent can alter the log."""
        return context.reshape(self.problem.observation_space.shape).copy()

    def feedback(self, batch: tuple[Arrival, ...], round_zero: int) -> tuple[Feedback, ...]:
        """The batch for an agent whose round 0 is the decision in row `round_zero`."""
        return tuple(
            Feedback(
                row - round_zero,
                self.shown(self.decisions[row].context),
                self.decisions[row].arm,
                copy.copy(reward),
                delay,
            )
            for row, reward, delay in batch
        )

    def teach(self, agent: Any, events: list[Event]) -> int:
        """Give an agent the log's first events as history, and count the decisions in them."""
        count = sum(isinstance(event, Decision) for event in events)
        recall = getattr(agent, "recall", None)
        for event in events:
            if not isinstance(event, Decision):
                agent.learn(self.feedback(event, count))
            elif recall and event.arm < self.problem.n_arms:
                recall(self.rows[event.id] - count, self.shown(event.context), event.arm)
        return count


def _checked_id(id: Any) -> Id:
    if isinstance(id, str):
        return str(id)
    if isinstance(id, Integral) and not isinstance(id, bool):
        return int(id)
    raise TypeError(f"An id must be text or a whole number, not {id!r}.")
