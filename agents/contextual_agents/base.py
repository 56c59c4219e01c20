"""What every agent shares: its random stream, its count of rounds and the checks on its input."""

import math
import operator
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np

from contextual_agents.problem import Problem
from contextual_envs import Feedback, checks
from contextual_envs.checks import MAX_REWARD, Floats

_FLOAT = np.dtype(np.float64)
_STREAM = 0xA6E27  # sets the agent's random numbers apart from an env's with the same seed
_UNBOUNDED = 1e30  # many envs write float32's largest value for "no bound"
_MISMATCH = {
    "regret": "maximises reward, but this is a good-arm problem. Use 'auto-good-arm', say.",
    "good-arm": "is a good-arm agent: it needs the thresholds of contextual_envs/GoodArm-v0, "
    "but this problem is scored by regret.",
}


class Agent:
    """Follows one stream of rounds. A subclass writes `choose` and `update`, given clean input."""

    track: ClassVar[str] = "regret"

    def __init__(self, problem: Problem, seed: int | None = None, **unknown: Any) -> None:
        checks.refuse_keywords(type(self), unknown, hide=("problem",))
        if not isinstance(problem, Problem):
            raise TypeError(f"Expected a Problem, as from Problem.of(env), not {problem!r}.")
        if problem.track != self.track:
            raise ValueError(f"{type(self).__name__} {_MISMATCH[self.track]}")
        self.problem = problem
        entropy = None if seed is None else checks.integer("seed", seed)
        self.rng = np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=(_STREAM,)))
        self.round = 0
        self._n_arms, self._shape = problem.n_arms, (problem.dimension,)
        self._objectives = len(problem.thresholds or ())
        self._pending: set[int] = set()
        self._logged: set[int] = set()

    def act(self, context: Any) -> int:
        """The next action, however many rewards are outstanding."""
        action = self.choose(self.checked_context(context))
        if action < self._n_arms:
            self._pending.add(self.round)
        self.round += 1
        return action

    def learn(self, feedback: Iterable[Feedback]) -> None:
        """Take rewards in any order. If one is refused, none is learnt."""
        if type(feedback) is not tuple and isinstance(feedback, Feedback | dict):
            raise TypeError("learn takes an iterable of Feedback, such as info['feedback'].")
        batch = list(map(self._checked_feedback, feedback))
        if len(batch) > 1:
            batch.sort(key=operator.itemgetter(0))
            if len({item[0] for item in batch}) < len(batch):
                raise ValueError("This feedback holds the same round twice.")
        for round, context, arm, reward, delay in batch:
            if round not in self._pending:
                self.recall(round, context, arm)
            self._pending.remove(round)
            self.update(round, context, arm, reward, delay)

    def recall(self, round: int, context: Any, arm: int) -> None:
        """Count a logged decision, which has a negative round, as played and still pending."""
        round = checks.integer("A logged round", round, -checks.MAX_HORIZON, -1)
        if round in self._logged:
            raise ValueError(f"Logged round {round} is already known.")
        arm = checks.integer("arm", arm, 0, self._n_arms - 1)
        self.note_logged(round, self.checked_context(context), arm)
        self._logged.add(round)
        self._pending.add(round)

    def begin_episode(self) -> None:
        """Keep what was learnt, forget pending decisions and count rounds from 0 again."""
        self.round = 0
        self._pending.clear()
        self._logged.clear()

    def choose(self, context: Floats) -> int:
        raise NotImplementedError

    def update(self, round: int, context: Floats, arm: int, reward: Any, delay: int) -> None:
        raise NotImplementedError

    def note_logged(self, round: int, context: Floats, arm: int) -> None:
        """Hear of a decision that someone else took. Its reward may follow through `update`."""

    def bounds(self) -> tuple[Floats, Floats]:
        """The lowest value and the width of each covariate."""
        box = self.problem.observation_space
        low, high = box.low.astype(float).ravel(), box.high.astype(float).ravel()
        if not (np.maximum(-low, high) < _UNBOUNDED).all():
            raise ValueError(
                f"{type(self).__name__} rescales contexts by the Box's bounds, but this Box is "
                "unbounded. Pass bounds=(low, high) to contextual_agents.make."
            )
        return low, np.where(high > low, high - low, 1.0)

    def checked_context(self, context: Any) -> Floats:
        """The context as a flat array of finite float64."""
        usual = type(context) is np.ndarray and context.dtype is _FLOAT
        if not (usual and context.shape == self._shape):
            shape = self.problem.observation_space.shape
            context = _array("A context", context, shape, self._shape).ravel()
        # For the few covariates that are usual, this is five times faster than np.isfinite.
        if not math.isfinite(sum(context.tolist())):
            raise ValueError(f"A context must be finite, with no NaN, not {context}.")
        return context

    def _checked_feedback(self, item: Any) -> tuple[int, Floats, int, Any, int]:
        if not isinstance(item, Feedback):
            raise TypeError(f"learn takes an iterable of Feedback, not of {item!r}.")
        round, context, arm, reward, delay = item
        if type(round) is not int or round not in self._pending:
            round = self._checked_round(round)
        if type(arm) is not int or not 0 <= arm < self._n_arms:
            arm = checks.integer("A feedback's arm", arm, 0, self._n_arms - 1)
        if type(delay) is not int or not 0 <= delay <= checks.MAX_HORIZON:
            delay = checks.integer("A feedback's delay", delay, 0, checks.MAX_HORIZON)
        if self._objectives or type(reward) is not float or not abs(reward) < MAX_REWARD:
            reward = self._checked_reward(reward, f"The reward of round {round}")
        return round, self.checked_context(context), arm, reward, delay

    def _checked_round(self, value: Any) -> int:
        round = checks.integer("A feedback's round", value, -checks.MAX_HORIZON)
        if round in self._pending or (round < 0 and round not in self._logged):
            return round
        cause = "has not been played" if round >= self.round else "awaits no reward: it was learnt"
        raise ValueError(
            f"Round {round} {cause}. An agent's k-th act is round k, so call "
            "agent.begin_episode() after each env.reset(); logged history takes negative rounds."
        )

    def _checked_reward(self, value: Any, name: str) -> Any:
        size = self._objectives
        shapes = [(size,)] if size > 1 else [(), (1,)]
        reward = _array(name, value, *shapes).ravel()
        if not sum(map(abs, reward.tolist())) < MAX_REWARD:
            raise ValueError(f"{name} must be finite (no NaN, below {MAX_REWARD:g}), not {value}.")
        return reward if size else reward.item()


def _array(name: str, value: Any, *shapes: tuple[int, ...]) -> Floats:
    try:
        array = np.asarray(value, dtype=np.float64)
    except TypeError, ValueError:
        raise TypeError(f"{name} must be made of numbers, not {value!r}.") from None
    if array.shape not in shapes:
        raise ValueError(f"{name} must have shape {shapes[0]}, not {array.shape}.")
    return array
