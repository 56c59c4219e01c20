"""One round of a compiled agent. The Python shell and the runner's loop both go through here.

A rule is a `@compiled` NamedTuple. `x` is the context scaled to [0, 1].

    choose(x, clock, rng) -> action                  required
    update(x, arm, reward, round, delay, clock)      required
    played(x, arm, round, clock)                     after each pull and each logged decision
    estimates(x, clock, means)                       fills `means`
    distribution(x, clock)                           fills the rule's `chances`
    upkeep(clock) -> rule                            in Python, once `clock.upkeep` has been set
    restart(clock)                                   in Python, when an episode begins

`clock.round` counts this episode's actions. `clock.played` and `clock.observed` count pulls and
rewards, those of earlier episodes and logs included; in `update`, the new reward is counted.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.experimental import structref
from numba.extending import overload

from contextual_agents.jit import Record, compiled, helper
from contextual_envs.checks import Floats

UPKEEP, NOT_FINITE = 1, 2


def _tell_played(rule: Any, x: Floats, arm: int, round: int, clock: Record) -> None:
    if hasattr(rule, "played"):
        rule.played(x, arm, round, clock)


@overload(_tell_played, jit_options={"_nrt": False, "forceinline": True}, strict=False)
def _tell_played_if_asked(rule: Any, x: Any, arm: Any, round: Any, clock: Any) -> Any:
    if hasattr(rule.instance_class, "played"):
        return lambda rule, x, arm, round, clock: rule.played(x, arm, round, clock)
    return lambda rule, x, arm, round, clock: None


@compiled
class Scaler(NamedTuple):
    """Maps the Box to the unit cube; a context outside it counts as on its edge."""

    low: Floats
    width: Floats

    def rescale(self, context: Floats, x: Floats) -> None:
        for j in range(len(x)):
            x[j] = min(max((context[j] - self.low[j]) / self.width[j], 0.0), 1.0)


class Machine(NamedTuple):
    """Everything that a compiled agent's round reads or changes."""

    rule: Any
    clock: Record
    rng: np.random.Generator
    scaler: Scaler
    x: Floats
    n_arms: int


@helper
def decide(rule: Any, x: Floats, clock: Record, rng: np.random.Generator, n_arms: int) -> int:
    action = rule.choose(x, clock, rng)
    if 0 <= action < n_arms:
        _tell_played(rule, x, action, clock.round, clock)
        clock.played += 1
    clock.round += 1
    return action


@helper
def observe(
    rule: Any, x: Floats, arm: int, reward: Any, round: int, delay: int, clock: Record
) -> None:
    clock.observed += 1
    rule.update(x, arm, reward, round, delay, clock)


@structref.register
class HandleType(types.StructRef):
    pass


class Handle(structref.StructRefProxy):
    """A machine that Numba has already unpacked, so that a call from Python costs little."""


structref.define_proxy(Handle, HandleType, ["machine"])


def hold(machine: Machine) -> Handle:
    return Handle(machine)


def act(handle: Any, context: Floats) -> tuple[int, int]:
    """The action, and UPKEEP, NOT_FINITE or 0."""
    rule, clock, rng, scaler, x, n_arms = handle.machine
    if not _finite(context):
        return 0, NOT_FINITE
    scaler.rescale(context, x)
    return decide(rule, x, clock, rng, n_arms), UPKEEP if clock.upkeep else 0


def learn(handle: Any, context: Floats, arm: int, reward: Any, round: int, delay: int) -> int:
    rule, clock, _, scaler, x, _ = handle.machine
    if not _finite(context):
        return NOT_FINITE
    scaler.rescale(context, x)
    observe(rule, x, arm, reward, round, delay, clock)
    return UPKEEP if clock.upkeep else 0


@helper
def _finite(context: Floats) -> bool:
    finite = True
    for value in context:
        finite &= math.isfinite(value)
    return finite


def recall(handle: Any, context: Floats, arm: int, round: int) -> bool:
    rule, clock, _, scaler, x, _ = handle.machine
    scaler.rescale(context, x)
    _tell_played(rule, x, arm, round, clock)
    clock.played += 1
    return clock.upkeep


def estimate(handle: Any, context: Floats, means: Floats) -> None:
    rule, clock, _, scaler, x, _ = handle.machine
    scaler.rescale(context, x)
    rule.estimates(x, clock, means)


def distribute(handle: Any, context: Floats) -> None:
    rule, clock, _, scaler, x, _ = handle.machine
    scaler.rescale(context, x)
    rule.distribution(x, clock)
