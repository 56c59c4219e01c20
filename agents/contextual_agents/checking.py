"""The behaviour that every agent owes its users, checked on small problems with fixed seeds."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from contextual_agents.registry import agent_class, make
from contextual_envs import Feedback
from contextual_envs.checks import Floats
from contextual_envs.problems.custom import Custom
from contextual_envs.problems.good_arm import GoodArm

_ARMS = 3
_ERRORS = 4.5  # standard errors, so that a sound agent fails by chance about once in 10,000


def check_agent(agent: Any, **params: Any) -> None:
    """Raise AssertionError, naming the fault, unless the agent passes every check.

    `agent` is a name, or a class or callable `(problem, seed, **params)`. It is checked as a
    good-arm agent if its `track` attribute is "good-arm", and need not beat uniform play if its
    `learns` attribute is False.
    """
    trial = _Trial(agent if callable(agent) else agent_class(agent), params)
    _check_seeding(trial)
    _check_pickling(trial)
    _check_feedback_forms(trial)
    _check_queries(trial)
    _check_ties(trial)
    if getattr(trial.build, "learns", True):
        (_check_answers if trial.searching else _check_learning)(trial)


def _means(contexts: Floats) -> Floats:
    """The middle arm is best everywhere, so an agent that ignores the context can find it."""
    return np.array([0.1, 0.9, 0.3]) + contexts * np.array([0.2, -0.1, -0.2])


def _contexts(rng: np.random.Generator, n: int) -> Floats:
    return rng.integers(4, size=(n, 1)) / 3


class _Trial:
    def __init__(self, build: Any, params: dict[str, Any]) -> None:
        self.build, self.params = build, params
        self.searching = getattr(build, "track", "regret") == "good-arm"

    def env(self, horizon: int = 300, **options: Any) -> gym.Env:
        options["horizon"] = horizon
        options.setdefault("delay", "lossy")
        if self.searching:
            options.setdefault("means", [0.3, 0.6, 0.4])
            return GoodArm(thresholds=0.5, sigma=1, **options)
        return Custom(_means, _contexts, 0, 1, noise="bernoulli", **options)

    def agent(self, env: gym.Env, seed: int) -> Any:
        return make(self.build, env, seed, **self.params)

    def play(
        self,
        env: gym.Env,
        seed: int = 0,
        before: Callable[[Any, Floats], Any] = lambda agent, context: agent,
        deliver: Callable[[Any, Any], None] = lambda agent, feedback: agent.learn(feedback),
    ) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each action with its step's info. `before` sees each context and may swap the agent."""
        agent, (context, _), done = self.agent(env, seed), env.reset(seed=seed), False
        while not done:
            agent = before(agent, context)
            action = agent.act(context)
            context, _, terminated, truncated, info = env.step(action)
            deliver(agent, info["feedback"])
            done = terminated or truncated
            yield int(action), info

    def actions(self, **how: Any) -> list[int]:
        return [action for action, _ in self.play(self.env(), **how)]


def _require(holds: Any, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)


def _check_seeding(trial: _Trial) -> None:
    same = trial.actions() == trial.actions()
    _require(same, "Seeding: one seed gave two runs. Draw only from a generator made from `seed`.")


def _check_pickling(trial: _Trial) -> None:
    rounds = iter(range(10**9))

    def revive(agent: Any, context: Floats) -> Any:
        return pickle.loads(pickle.dumps(agent)) if next(rounds) % 100 == 37 else agent

    same = trial.actions(before=revive) == trial.actions()
    _require(same, "Pickling: an agent that was pickled in mid-run went on differently.")


def _check_feedback_forms(trial: _Trial) -> None:
    def pad(agent: Any, feedback: Iterable[Feedback]) -> None:
        agent.learn([])
        agent.learn(iter(feedback))
        agent.learn(())

    same = trial.actions(deliver=pad) == trial.actions()
    _require(same, "Feedback: empty feedback, or an iterator in place of a tuple, changed the run.")


def _check_queries(trial: _Trial) -> None:
    stated: list[Floats] = []

    def ask(agent: Any, context: Floats) -> Any:
        if hasattr(agent, "estimates"):
            one_each = len(agent.estimates(context)) == _ARMS
            _require(one_each, "Estimates: there must be one for each arm.")
        if hasattr(agent, "probabilities"):
            stated.append(np.array(agent.probabilities(context), dtype=float))
        return agent

    env = trial.env(1500)
    actions = [action for action, _ in trial.play(env, before=ask)]
    same = actions == [action for action, _ in trial.play(env)]
    _require(same, "Queries: calling estimates or probabilities changed later actions.")
    if not stated:
        return
    chances = np.array(stated)
    valid = chances.shape[1:] == (getattr(env.action_space, "n", 0),) and (chances >= 0).all()
    _require(
        valid and np.allclose(chances.sum(axis=1), 1),
        "Probabilities: there must be one for each action, none negative, and summing to 1.",
    )
    taken = np.eye(chances.shape[1])[actions]
    _require(chances[taken > 0].all(), "Probabilities: an action of probability 0 was taken.")
    # Ranking the actions in each round exposes errors that would cancel out by arm.
    for order in (np.indices(chances.shape)[1], chances.argsort(axis=1)):
        p, seen = (np.take_along_axis(table, order, axis=1) for table in (chances, taken))
        allowed = _ERRORS * np.sqrt(np.abs(p * (1 - p)).sum(axis=0)) + 2
        match = (np.abs((seen - p).sum(axis=0)) <= allowed).all()
        _require(match, "Probabilities: they do not match the frequencies of the actions taken.")


def _check_ties(trial: _Trial) -> None:
    def level(agent: Any, feedback: Iterable[Feedback]) -> None:
        agent.learn([item._replace(reward=item.reward * 0 + 0.5) for item in feedback])

    for delay, case in ((10**6, "no feedback"), (1, "equal rewards")):
        env, shares = trial.env(20 * _ARMS, delay=delay), []
        for seed in range(30):
            pulls = [action % _ARMS for action, _ in trial.play(env, seed, deliver=level)]
            shares.append(np.bincount(pulls, minlength=_ARMS) / len(pulls))
        mean, error = np.mean(shares, axis=0), np.std(shares, axis=0) / np.sqrt(len(shares))
        _require(
            (np.abs(mean - 1 / _ARMS) <= _ERRORS * error + 0.02).all(),
            f"Ties: with {case}, the arms' shares of play were {mean.round(2)}. Break ties at "
            "random; argmax always takes the first.",
        )


def _shuffle(agent: Any, feedback: Iterable[Feedback]) -> None:
    batch = list(feedback)
    order = np.random.default_rng(len(batch)).permutation(len(batch))
    agent.learn([batch[position] for position in order])


_BATCHED = {"kind": "batched", "every": 10}


def _check_learning(trial: _Trial) -> None:
    means = _means(np.arange(4)[:, None] / 3)
    uniform = (means.max(axis=1) - means.mean(axis=1)).mean()
    for delay in ("lossy", _BATCHED):
        steps = trial.play(trial.env(2000, delay=delay), deliver=_shuffle)
        ratio = np.mean([info["regret"] for _, info in steps]) / uniform
        _require(
            ratio < 0.8,
            f"Learning: on an easy problem with shuffled feedback and delay={delay!r}, regret was "
            f"{ratio:.0%} of uniform play's.",
        )


def _check_answers(trial: _Trial) -> None:
    for means, delay in (([-1, 2, -1], "lossy"), ([-1, -1, -1], _BATCHED)):
        *_, (_, info) = trial.play(trial.env(5000, means=means, delay=delay), deliver=_shuffle)
        _require(info.get("correct"), f"Learning: no right answer with means {means} against 0.5.")
