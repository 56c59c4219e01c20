"""One episode of one agent, through the compiled loop where possible and else through `step`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from contextual_agents import CompiledAgent, Problem
from contextual_agents.jit import native
from contextual_bench.loop import Queue, advance
from contextual_envs.base import BanditEnv, Block, checked_action
from contextual_envs.checks import Floats, Ints
from contextual_envs.problems.good_arm import GoodArm
from contextual_envs.regret import RegretEnv

_STRETCH = 1024  # rounds that the step route gathers at a time
_AGENT_METHODS = ("act", "learn", "choose", "update", "checked_context")


class Stretch(NamedTuple):
    """Consecutive rounds of an episode. A good-arm episode has no contexts and no regrets."""

    start: int
    contexts: Floats
    arms: Ints  # the actions, declarations included
    regrets: Floats
    observed: int  # rewards delivered since the episode began
    correct: bool | None = None  # the verdict, once a good-arm agent has answered


class Score(NamedTuple):
    final: dict[str, Any]
    regret: Floats  # cumulative, after each number of rounds asked for
    inferior: Ints
    rounds: int


def play(env: gym.Env, agent: Any, seed: int) -> Iterator[Stretch]:
    """Reset `env` with `seed` and play `agent` to the end, a stretch of rounds at a time."""
    route = _compiled if runs_compiled(env, agent) else _stepped
    return route(env, agent, seed)


def score(env: gym.Env, agent: Any, seed: int, at: ArrayLike = ()) -> Score:
    """Play an episode. `at` holds ascending numbers of rounds at which to note the totals."""
    marks = np.asarray(at, dtype=np.int64)
    curve, counts = np.zeros(len(marks)), np.zeros(len(marks), np.int64)
    searching = isinstance(env.unwrapped, GoodArm)
    regret, inferior, pulls, rounds = 0.0, 0, 0, 0
    for stretch in play(env, agent, seed):
        rounds = stretch.start + len(stretch.arms)
        if searching:
            pulls += int(np.count_nonzero(stretch.arms < env.get_wrapper_attr("n_arms")))
            continue
        # Summed in order, so that the total is that of a plain loop to the last digit.
        totals = np.cumsum(np.append(regret, stretch.regrets))
        wrong = np.flatnonzero(stretch.regrets > 0)
        later = np.searchsorted(marks, stretch.start, side="right")
        rows = np.minimum(marks[later:], rounds) - stretch.start
        curve[later:], counts[later:] = totals[rows], inferior + np.searchsorted(wrong, rows)
        regret, inferior = totals.item(-1), inferior + len(wrong)
    final: dict[str, Any] = {"regret": regret, "inferior": inferior, "observed": stretch.observed}
    if searching:
        outcome = {True: "correct", False: "wrong", None: "timeout"}[stretch.correct]
        final = {"pulls": pulls, "outcome": outcome}
    return Score(final, curve, counts, rounds)


def runs_compiled(env: gym.Env, agent: Any) -> bool:
    """Whether nothing stands between the env's blocks and the agent's rule."""
    if not isinstance(env, BanditEnv) or not isinstance(agent, CompiledAgent):
        return False
    shell = GoodArm if isinstance(env, GoodArm) else RegretEnv
    return (
        _inherits(env, shell, "step", "reset")
        and _inherits(agent, CompiledAgent, *_AGENT_METHODS)
        and not agent.interpreted
        and agent.round == 0
        and _sizes(agent.problem) == _sizes(Problem.of(env))
    )


def _inherits(instance: object, cls: type, *methods: str) -> bool:
    return all(
        getattr(getattr(instance, name), "__func__", None) is getattr(cls, name) for name in methods
    )


def _sizes(problem: Problem) -> tuple[int, int, int]:
    return problem.n_arms, problem.dimension, len(problem.thresholds or ())


def _compiled(env: Any, agent: CompiledAgent, seed: int) -> Iterator[Stretch]:
    searching, clock = isinstance(env, GoodArm), agent.machine.clock
    queue = Queue.new(len(agent.machine.x), env.noise.objectives)
    known, loop, correct = int(clock["observed"]), None, None
    for block in env.blocks(seed):
        _check_block(env, block)
        actions = np.zeros(min(len(block.noise), env.horizon - block.start), np.int64)
        queue = queue.with_room(len(actions))
        rewards = queue.paid if searching else queue.paid.reshape(-1)
        while correct is None:
            given = agent.machine, queue, rewards, block, env.noise.binary, env.horizon, actions
            loop = loop or native(advance, *given)
            declared = loop(*given)
            agent.round = int(clock["round"])
            if declared:
                action = actions.item(agent.round - 1 - block.start)
                action = checked_action(action, int(env.action_space.n))
                correct = env.declare(action)
            elif clock["upkeep"]:
                agent.upkeep()
                loop = None  # the rule's types may have changed
            else:
                break
        size = agent.round - block.start
        arms, regrets = actions[:size], np.empty(0)
        if not searching:
            regrets = block.best()[:size] - block.means[np.arange(size), arms, 0]
        observed = int(clock["observed"]) - known
        yield Stretch(block.start, block.contexts[:size], arms, regrets, observed, correct)
        if correct is not None:
            return


def _check_block(env: Any, block: Block) -> None:
    """A subclass's `means` or `contexts` may return anything, and compiled code checks nothing."""
    size, searching = len(block.noise), isinstance(env, GoodArm)
    expected = {
        "contexts": (size, 0 if searching else env.observation_space.shape[0]),
        "means": (1 if searching else size, env.n_arms, env.noise.objectives),
    }
    for name, shape in expected.items():
        array = getattr(block, name)
        if array.shape != shape or not np.isfinite(array.sum()):
            raise ValueError(
                f"{type(env).__name__}'s {name} must be finite and of shape {shape[:2]}, but have "
                f"shape {array.shape[:2]} and sum to {array.sum()}."
            )


def _stepped(env: gym.Env, agent: Any, seed: int) -> Iterator[Stretch]:
    searching = isinstance(env.unwrapped, GoodArm)
    context, info = env.reset(seed=seed)
    if "feedback" not in info:
        raise ValueError("This env gives no feedback: wrap it in contextual_envs.RebuildFeedback.")
    start, observed, done = 0, 0, False
    while not done:
        contexts, arms, regrets = [], [], []
        for _ in range(_STRETCH):
            contexts.append(() if searching else np.array(context))
            arms.append(agent.act(context))
            context, _, terminated, truncated, info = env.step(arms[-1])
            agent.learn(info["feedback"])
            observed += len(info["feedback"])
            if not searching:
                regrets.append(_regret(info))
            if done := terminated or truncated:
                break
        arrays = np.array(contexts, float), np.array(arms, np.int64), np.array(regrets, float)
        yield Stretch(start, *arrays, observed, info.get("correct"))
        start += len(arms)


def _regret(info: dict[str, Any]) -> float:
    if "regret" not in info:
        raise ValueError("This env cannot be scored, as its steps give no info['regret'].")
    return info["regret"]
