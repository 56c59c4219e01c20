"""The Python shell around a compiled rule."""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np
from numba import types

from contextual_agents import machine
from contextual_agents.base import Agent
from contextual_agents.jit import native, record
from contextual_envs import Feedback
from contextual_envs.base import checked_action
from contextual_envs.checks import MAX_HORIZON, MAX_REWARD, Floats

_VECTOR = types.Array(types.float64, 1, "A", readonly=True)
_INT = types.int64
_ARRAY, _FLOAT = np.ndarray, np.dtype(np.float64)
_BOUND = ("_handle", "_act", "_learn", "_recall", "_estimate", "_distribute")


class CompiledAgent(Agent):
    """An agent whose constructor builds a rule, as `machine` describes, and calls `start`."""

    reads_context: ClassVar[bool] = True

    def start(self, rule: Any, interpreted: bool = False) -> None:
        """Take the rule. An `interpreted` one runs as plain Python, so it may hold any object."""
        size = self.problem.dimension if self.reads_context else 0
        low, width = self.bounds() if size else (np.empty(0), np.empty(0))
        clock = record(round=0, played=0, observed=0, upkeep=False)
        scaler = machine.Scaler(low, width)
        self.machine = machine.Machine(rule, clock, self.rng, scaler, np.zeros(size), self._n_arms)
        self.interpreted = interpreted

    @property
    def rule(self) -> Any:
        return self.machine.rule

    @property
    def estimates(self) -> Callable[[Any], Floats]:
        """`estimates(context)`: each arm's estimated mean, NaN without data."""
        if not hasattr(self.rule, "estimates"):
            raise AttributeError(f"{type(self).__name__} has no model, and so no estimates.")
        return self._estimates

    @property
    def probabilities(self) -> Callable[[Any], Floats]:
        """`probabilities(context)`: the next action's distribution."""
        if not hasattr(self.rule, "distribution"):
            raise AttributeError(f"{type(self).__name__}'s probabilities have no closed form.")
        return self._probabilities

    # In Python the general checks cost more than a round does. So the usual call, with a float
    # array and one reward, has only its types checked here, and its values in compiled code.
    def act(self, context: Any) -> int:
        if type(context) is _ARRAY and context.dtype is _FLOAT and context.shape == self._shape:
            action = self.choose(context)
            if action < self._n_arms:
                self._pending.add(self.round)
            self.round += 1
            return action
        return super().act(context)

    def learn(self, feedback: Iterable[Feedback]) -> None:
        if type(feedback) is tuple and len(feedback) == 1 and type(feedback[0]) is Feedback:
            round, context, arm, reward, delay = feedback[0]
            if (
                type(round) is type(arm) is type(delay) is int
                and type(reward) is float
                and type(context) is _ARRAY
                and context.dtype is _FLOAT
                and context.shape == self._shape
                and round in self._pending
                and 0 <= arm < self._n_arms
                and 0 <= delay <= MAX_HORIZON
                and abs(reward) < MAX_REWARD
                and not self._objectives
            ):
                self.update(round, context, arm, reward, delay)
                self._pending.remove(round)
                return
        super().learn(feedback)

    def choose(self, context: Floats) -> int:
        action, signal = self._act(context)
        if signal:
            self._attend(signal, context)
        if not 0 <= action < self._n_arms:
            checked_action(action, int(self.problem.action_space.n))
        return action

    def update(self, round: int, context: Floats, arm: int, reward: Any, delay: int) -> None:
        if signal := self._learn(context, arm, reward, round, delay):
            self._attend(signal, context)

    def note_logged(self, round: int, context: Floats, arm: int) -> None:
        if self._recall(context, arm, round):
            self.upkeep()

    def begin_episode(self) -> None:
        super().begin_episode()
        clock = self.machine.clock
        if hasattr(self.rule, "restart"):
            self.rule.restart(clock)
        clock["round"], clock["played"] = 0, clock["observed"]

    def upkeep(self) -> None:
        """Let the rule do in Python what compiled code cannot: grow arrays, call libraries."""
        self.machine.clock["upkeep"] = False
        self.machine = self.machine._replace(rule=self.rule.upkeep(self.machine.clock))
        for name in _BOUND:
            vars(self).pop(name, None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _BOUND}

    def _attend(self, signal: int, context: Floats) -> None:
        if signal == machine.NOT_FINITE:
            self.checked_context(context)  # raises
        self.upkeep()

    def _estimates(self, context: Any) -> Floats:
        means = np.full(self._n_arms, np.nan)
        self._estimate(self.checked_context(context), means)
        return means

    def _probabilities(self, context: Any) -> Floats:
        self._distribute(self.checked_context(context))
        return self.rule.chances.copy()

    def _bind(self, step: Callable[..., Any], *arguments: Any) -> Any:
        if not self.interpreted:
            step = native(step, self._handle, _VECTOR, *arguments, allocates=True)
        return partial(step, self._handle)

    # Each of these compiles when first used; the runner's loop needs none of them.
    @cached_property
    def _handle(self) -> Any:
        if self.interpreted:
            return SimpleNamespace(machine=self.machine)
        return native(machine.hold, self.machine, allocates=True)(self.machine)

    @cached_property
    def _act(self) -> Any:
        return self._bind(machine.act)

    @cached_property
    def _learn(self) -> Any:
        reward = _VECTOR if self._objectives else types.float64
        return self._bind(machine.learn, _INT, reward, _INT, _INT)

    @cached_property
    def _recall(self) -> Any:
        return self._bind(machine.recall, _INT, _INT)

    @cached_property
    def _estimate(self) -> Any:
        return self._bind(machine.estimate, types.float64[::1])

    @cached_property
    def _distribute(self) -> Any:
        return self._bind(machine.distribute)
