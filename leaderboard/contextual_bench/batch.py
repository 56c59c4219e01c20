"""The unit of work: one agent plays some seeds of one task, in whichever process."""

import pickle
import threading
import time
import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import cloudpickle
from numba.core import event
from threadpoolctl import threadpool_limits

import contextual_agents
from contextual_bench import episode
from contextual_bench.packing import unpack
from contextual_bench.suite import Entrant, Task
from contextual_envs.checks import Ints

SECONDS_A_BATCH = 1.0  # about what an interruption loses, and what a core may idle at the end
SETUPS_A_BATCH = 4  # a large table takes seconds to read, which a batch should earn back


class Failure(NamedTuple):
    error: BaseException
    seed: int
    reason: str
    traceback: str
    building: bool = False  # raised while the agent was built, and not while it played

    @classmethod
    def of(cls, error: BaseException, seed: int, building: bool = False) -> Self:
        reason = " ".join(f"{type(error).__name__}: {error}".split())
        return cls(error, seed, reason, "".join(traceback.format_exception(error)), building)


@dataclass
class Outcome:
    """A row for each seed played, which are the first of those asked for."""

    rows: list[dict[str, Any]] = field(default_factory=list)
    failure: Failure | None = None


class _Clock(event.Listener):
    """This thread's processor time, less what Numba spends compiling or loading its cache."""

    def __init__(self) -> None:
        self._thread, self._depth, self._compiling = threading.get_ident(), 0, 0.0

    def __call__(self) -> float:
        return time.thread_time() - self._compiling

    def on_start(self, _: event.Event) -> None:
        if threading.get_ident() == self._thread:
            self._compiling -= 0 if self._depth else time.thread_time()
            self._depth += 1

    def on_end(self, _: event.Event) -> None:
        if threading.get_ident() == self._thread:
            self._depth -= 1
            self._compiling += 0 if self._depth else time.thread_time()


def play(task: Task, entrant: Entrant, seeds: Sequence[int], at: Ints) -> Outcome:
    """Play seeds in order until they or the time run out, or one raises."""
    outcome, clock, building = Outcome(), _Clock(), False
    try:
        began = time.monotonic()
        env, factory = task.make(), entrant.factory()
        end = time.monotonic() + max(SECONDS_A_BATCH, SETUPS_A_BATCH * (time.monotonic() - began))
        # One thread everywhere, as the last bits of a matrix product depend on their number.
        with env, threadpool_limits(1), event.install_listener("numba:compiler_lock", clock):
            for seed in seeds:
                building = True
                agent = contextual_agents.make(factory, env, seed, **entrant.params)
                building, start = False, clock()
                score = episode.score(env, agent, seed, at)
                row = {"seed": seed, **score.final, "rounds": score.rounds}
                row["seconds"] = clock() - start
                if len(at):
                    row |= {"regret_curve": score.regret, "inferior_curve": score.inferior}
                outcome.rows.append(row)
                if time.monotonic() > end:
                    break
    except (Exception, SystemExit) as error:
        outcome.failure = Failure.of(error, seeds[min(len(outcome.rows), len(seeds) - 1)], building)
    return outcome


def play_pickled(task: bytes, entrant: bytes, seeds: Sequence[int], at: Ints) -> Outcome:
    """`play` for another process."""
    outcome = play(unpack(task), unpack(entrant), seeds, at)
    if failure := outcome.failure:
        outcome.failure = failure._replace(error=_portable(failure.error))
    return outcome


def _portable(error: BaseException) -> BaseException:
    """The error as its nearest built-in class, since the caller may be unable to unpickle it."""
    for kind in type(error).__mro__:
        if kind.__module__ == "builtins":
            break
    try:
        return pickle.loads(cloudpickle.dumps(error)) if kind is type(error) else kind(repr(error))
    except Exception:
        return RuntimeError(repr(error))
