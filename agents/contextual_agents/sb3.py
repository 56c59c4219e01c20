"""stable-baselines3 models that credit each reward to the decision that earned it.

A stock model pairs a step's reward with that step's action, which under delay is the wrong one.
These hold each decision back until its own reward arrives, and then train on it as an episode of
one step. A decision whose reward is pending or lost is never trained on.
"""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium import spaces

try:
    import torch
    from stable_baselines3 import A2C, DQN, PPO
    from stable_baselines3.common.callbacks import BaseCallback, CallbackList
    from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm
    from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
except ImportError as error:
    raise ImportError(
        "This needs stable-baselines3 and torch: pip install '.[sb3]' in a checkout."
    ) from error

__all__ = ["CreditedA2C", "CreditedDQN", "CreditedOffPolicy", "CreditedOnPolicy", "CreditedPPO"]


class _Ledger(BaseCallback):
    """Keeps what the model saw and did in each env, until the reward for it comes."""

    def __init__(self, n_envs: int) -> None:
        super().__init__()
        self.waiting: list[dict[int, tuple[Any, Any]]] = [{} for _ in range(n_envs)]
        self.now = 0

    def _on_step(self) -> bool:
        model: Any = self.model
        step, normaliser = self.locals, model.get_vec_normalize_env()
        # A replay buffer normalises when it is sampled, so it holds the raw observations.
        raw = normaliser and isinstance(model, OffPolicyAlgorithm)
        seen = model._last_original_obs if raw else model._last_obs
        totals = normaliser.get_original_reward() if normaliser else step["rewards"]
        for index, waiting in enumerate(self.waiting):
            waiting[self.now] = seen[index].copy(), step["actions"][index]
            for feedback in _arrivals(step["infos"][index], totals[index]):
                if decision := waiting.pop(self.now - feedback.delay, None):
                    model.credit(*decision, feedback.reward)
            if step["dones"][index]:
                waiting.clear()
        self.now += 1
        return True


def _arrivals(info: dict[str, Any], total: float) -> Any:
    if "feedback" not in info:
        raise ValueError("This env gives no feedback: wrap it in contextual_envs.RebuildFeedback.")
    rewards = [feedback.reward for feedback in info["feedback"]]
    if rewards and np.ndim(rewards[0]):
        raise ValueError("GoodArm's step rewards are never late, so use a stock SB3 model on it.")
    if rewards and not math.isclose(sum(rewards), total, rel_tol=1e-5, abs_tol=1e-30):
        raise ValueError(
            "A wrapper changes the rewards but leaves info['feedback'] untouched. Wrap the "
            "outermost env in contextual_envs.RebuildFeedback(env)."
        )
    return info["feedback"]


class _Credited:
    """The rewards that have arrived, each with its decision, and have yet to be trained on."""

    _ledger: _Ledger

    def _setup_model(self: Any) -> None:
        if isinstance(self.observation_space, spaces.Dict):
            raise TypeError("Flatten Dict observations with gymnasium.wrappers.FlattenObservation.")
        super()._setup_model()  # type: ignore[misc]
        self._credited: list[tuple[Any, Any, float]] = []
        self._ledger = _Ledger(self.n_envs)

    def credit(self, observation: Any, action: Any, reward: float) -> None:
        """Queue one decision, with its own reward, for training."""
        self._credited.append((observation, action, reward))

    def _take(self, count: int) -> list[Any]:
        taken, self._credited = self._credited[:count], self._credited[count:]
        return [np.array(column) for column in zip(*taken, strict=True)]

    def _setup_learn(self: Any, *arguments: Any, **keywords: Any) -> Any:
        before, setup = self._last_obs, super()._setup_learn  # type: ignore[misc]
        total_timesteps, callback = setup(*arguments, **keywords)
        if self._last_obs is not before:  # the envs were reset
            self._ledger = _Ledger(self.n_envs)
        both = CallbackList([self._ledger, callback])
        both.init_callback(self)
        return total_timesteps, both

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_credited", "_ledger"]  # type: ignore[misc]


class CreditedOnPolicy(_Credited, OnPolicyAlgorithm):
    """Trains after each rollout on the rewards that have arrived, once they fill half a rollout.

    Values and log-probabilities are those of the current policy, so PPO's clipping limits the
    step being taken, however old the decision.
    """

    def train(self) -> None:
        count = len(self._credited)
        if count < max(2, self.n_steps * self.n_envs // 2):
            return
        observations, actions, rewards = self._take(count)
        if normaliser := self.get_vec_normalize_env():
            rewards = normaliser.normalize_reward(rewards)
        self.policy.set_training_mode(False)
        with torch.no_grad():
            tensors = (torch.as_tensor(a, device=self.device) for a in (observations, actions))
            values, log_probabilities, _ = self.policy.evaluate_actions(*tensors)
        # One step of `count` envs, each of which ends at once.
        rollouts, ended = self.rollout_buffer, np.ones(count, bool)
        shapes = self.observation_space, self.action_space
        self.rollout_buffer = type(rollouts)(1, *shapes, device=self.device, n_envs=count)
        try:
            self.rollout_buffer.add(
                observations, actions, rewards, ended, values, log_probabilities
            )
            self.rollout_buffer.compute_returns_and_advantage(values, ended)
            super().train()
        finally:
            self.rollout_buffer = rollouts


class CreditedOffPolicy(_Credited, OffPolicyAlgorithm):
    """Puts a decision in the replay buffer when its reward arrives, and not before."""

    def credit(self: Any, observation: Any, action: Any, reward: float) -> None:
        super().credit(observation, action, reward)
        if len(self._credited) == self.n_envs:
            seen, actions, rewards = self._take(self.n_envs)
            ended = np.ones(self.n_envs, bool)
            self.replay_buffer.add(seen, seen, actions, rewards, ended, [{}] * self.n_envs)

    def train(self: Any, gradient_steps: int, batch_size: int = 100) -> None:
        if self.replay_buffer.size():
            super().train(gradient_steps, batch_size)

    def _store_transition(self, replay_buffer: Any, *step: Any) -> None:  # type: ignore[override]
        # The stock method also moves the model on to the next observation.
        nowhere: Any = SimpleNamespace(add=lambda *transition: None)
        super()._store_transition(nowhere, *step)


class CreditedPPO(CreditedOnPolicy, PPO):
    """`stable_baselines3.PPO` for rewards that arrive late or never."""


class CreditedA2C(CreditedOnPolicy, A2C):
    """`stable_baselines3.A2C` for rewards that arrive late or never."""


class CreditedDQN(CreditedOffPolicy, DQN):
    """`stable_baselines3.DQN` for rewards that arrive late or never."""
