"""Keeps `info["feedback"]` true to what an agent saw and did through other wrappers."""

import copy
import math
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

from contextual_envs import checks, delays
from contextual_envs.base import BanditEnv, checked_action
from contextual_envs.feedback import Feedback, Mailbox

_RESCALING = (
    gym.ObservationWrapper,
    gym.ActionWrapper,
    gym.RewardWrapper,
    gym.wrappers.NormalizeReward,
)


def layers(env: gym.Env) -> Iterator[gym.Env]:
    """The env's wrappers from the outside in, and last the env itself."""
    while isinstance(env, gym.Wrapper):
        yield env
        env = env.env
    yield env


def _over_feedback(env: gym.Env) -> list[Any] | None:
    """The wrappers outside the layer that writes feedback, or None if no layer does."""
    chain = list(layers(env))
    for depth, layer in enumerate(chain):
        if isinstance(layer, BanditEnv | RebuildFeedback):
            return chain[:depth]
    return None


def refuse_stale_feedback(env: gym.Env) -> None:
    """Raise if a wrapper changes observations, actions or rewards but not the feedback."""
    for wrapper in _over_feedback(env) or ():
        if (
            isinstance(wrapper, _RESCALING)
            or wrapper.observation_space != wrapper.env.observation_space
            or wrapper.action_space != wrapper.env.action_space
        ):
            raise ValueError(
                f"{type(wrapper).__name__} leaves info['feedback'] untouched, so the agent would "
                "act on one scale and learn on another. Wrap the outermost env in "
                "contextual_envs.RebuildFeedback(env)."
            )


class RebuildFeedback(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Writes `info["feedback"]` from the observations, actions and rewards that pass through.

    Put it outside any observation, action or reward wrappers. It also adapts an env that has no
    feedback of its own: there `delay` holds its rewards back, and `horizon` chains its episodes,
    one-step ones included, into one of that length.
    """

    def __init__(self, env: gym.Env, horizon: int | None = None, delay: Any = None) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, horizon=horizon, delay=delay)
        super().__init__(env)
        if not isinstance(env.action_space, gym.spaces.Discrete):
            raise TypeError(f"A bandit needs Discrete actions, not {env.action_space}.")
        self._inner = _over_feedback(env)
        if self._inner is not None and (horizon, delay) != (None, None):
            raise ValueError("This env has its own horizon and delay: pass them to gym.make.")
        self._first_action, self._n_actions = int(env.action_space.start), int(env.action_space.n)
        self.action_space = gym.spaces.Discrete(self._n_actions)
        self.horizon = None if horizon is None else checks.integer("horizon", horizon, 1)
        self.delay = delays.parse(delay)
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        if seed is not None or not hasattr(self, "_rng"):
            self._rng = np.random.default_rng(seed).spawn(3)[2]
        self._seen = copy.deepcopy(observation)
        self._round = 0
        self._decisions: dict[int, tuple[Any, int]] = {}
        self._mailbox = Mailbox(self.horizon or math.inf)
        self._running = True
        return observation, {**info, "feedback": (), "pending": 0}

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        if not self._running:
            raise gym.error.ResetNeeded("The episode has ended or not begun: call reset() first.")
        arm = checked_action(action, self._n_actions)
        observation, reward, terminated, truncated, info = self.env.step(self._first_action + arm)
        if self._inner is None:
            arrived = self._hold_back(arm, float(reward))
            reward = sum((feedback.reward for feedback in arrived), 0.0)
            info = {**info, "pending": self._mailbox.pending}
        else:
            self._decisions[self._round] = (self._seen, arm)
            arrived = self._rebuild(info["feedback"], reward)
        self._round += 1
        if self.horizon is not None:
            if terminated or truncated:
                observation, _ = self.env.reset()
            terminated, truncated = False, self._round == self.horizon
        self._running = not (terminated or truncated)
        self._seen = copy.deepcopy(observation)
        return observation, reward, terminated, truncated, {**info, "feedback": arrived}

    def _hold_back(self, arm: int, reward: float) -> tuple[Feedback, ...]:
        now = self._round
        horizon = self.horizon or checks.MAX_HORIZON
        late = self.delay.sample(self._rng, np.array([now]), horizon, self._n_actions)[0]
        posted = Feedback(now, self._seen, arm, reward, late.item(arm % len(late)))
        return self._mailbox.exchange(now, posted)

    def _rebuild(self, arrived: tuple[Feedback, ...], total: Any) -> tuple[Feedback, ...]:
        rewards = [feedback.reward for feedback in arrived]
        if rewards and np.ndim(rewards[0]) == 0:
            rewards = [float(total)] if len(rewards) == 1 else self._share(rewards, float(total))
        return tuple(
            Feedback(old.round, *self._decisions.pop(old.round), reward, old.delay)
            for old, reward in zip(arrived, rewards, strict=True)
        )

    def _share(self, rewards: list[float], total: float) -> list[float]:
        """Pass each of several arrivals through the wrappers that saw only their sum."""
        values = [*rewards, sum(rewards)]
        for wrapper in reversed(self._inner or []):
            if isinstance(wrapper, gym.RewardWrapper):
                values = [float(wrapper.reward(value)) for value in values]
            elif isinstance(wrapper, gym.wrappers.NormalizeReward):
                spread = math.sqrt(wrapper.return_rms.var + wrapper.epsilon)
                values = [value / spread for value in values]
        if not math.isclose(values.pop(), total, rel_tol=1e-5, abs_tol=1e-12):
            raise ValueError(
                "A wrapper changed the sum of several arriving rewards in a way that cannot be "
                "shared among them. Write it as a gymnasium.RewardWrapper with no state."
            )
        return values
