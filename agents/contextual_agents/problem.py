"""The public facts of a problem, which are all that an agent is told."""

import dataclasses
from typing import Any

import gymnasium as gym
import numpy as np

from contextual_envs import checks, wrappers
from contextual_envs.base import BanditEnv


@dataclasses.dataclass(frozen=True)
class Problem:
    """Spaces, and whatever else the env states. Nothing here leads to the true means."""

    observation_space: gym.spaces.Box[Any]
    action_space: gym.spaces.Discrete[Any]
    n_arms: int
    horizon: int | None = None
    window: int | None = None  # rounds after which a silent decision arrives as a zero
    thresholds: tuple[float, ...] | None = None
    sigma: float | tuple[float, ...] | None = None  # the noise's sub-Gaussian scale
    epsilon: float | None = None
    signs: tuple[float, ...] | None = None  # 1 for an at-least threshold and -1 for at-most
    goal: str | None = None

    def __post_init__(self) -> None:
        _check_spaces(self.observation_space, self.action_space)
        checks.integer("The number of arms", self.n_arms, 1, checks.MAX_ARMS)
        actions = self.n_arms if self.thresholds is None else 2 * self.n_arms + 1
        if self.action_space.n != actions:
            raise ValueError(
                f"{self.n_arms} arms need Discrete({actions}), not {self.action_space}."
            )
        if self.thresholds is None:
            checks.integer("The number of covariates", self.dimension, 1, checks.MAX_COVARIATES)

    @property
    def dimension(self) -> int:
        """The number of covariates."""
        return self.observation_space.low.size

    @property
    def track(self) -> str:
        return "regret" if self.thresholds is None else "good-arm"

    @classmethod
    def of(cls, env: gym.Env, bounds: Any = None) -> Problem:
        """The facts of an env with a Box and a Discrete. `bounds` replaces those of the Box."""
        if not isinstance(env, gym.Env):
            raise TypeError(f"Expected one Gymnasium env, as from gym.make, not {env!r}.")
        wrappers.refuse_stale_feedback(env)
        box: Any = env.observation_space
        actions: Any = env.action_space
        _check_spaces(box, actions)
        facts: dict[str, Any] = {"n_arms": int(actions.n)}
        for layer in reversed(list(wrappers.layers(env))):
            if isinstance(layer, BanditEnv):
                facts = layer.facts()
            elif isinstance(layer, wrappers.RebuildFeedback) and layer.horizon:
                facts["horizon"] = layer.horizon
            elif isinstance(layer, gym.RewardWrapper | gym.wrappers.NormalizeReward):
                facts["sigma"] = facts.get("sigma") if "thresholds" in facts else None
        if "thresholds" not in facts:
            facts["n_arms"] = int(actions.n)
        return cls(box if bounds is None else _box(bounds, box.shape), actions, **facts)


def _check_spaces(observations: Any, actions: Any) -> None:
    if not isinstance(observations, gym.spaces.Box):
        raise TypeError(
            f"Agents need a Box of observations, not {observations}. Wrap the env in "
            "gymnasium.wrappers.FlattenObservation and then contextual_envs.RebuildFeedback."
        )
    if not isinstance(actions, gym.spaces.Discrete):
        raise TypeError(f"Agents need Discrete actions, not {actions}.")
    if actions.start != 0:
        raise ValueError(
            f"Arms count from 0, not {actions.start}: wrap the env in "
            "contextual_envs.RebuildFeedback, which renumbers them."
        )


def _box(bounds: Any, shape: tuple[int, ...]) -> gym.spaces.Box[Any]:
    try:
        low, high = (np.broadcast_to(np.asarray(end, dtype=float), shape) for end in bounds)
    except TypeError, ValueError:
        raise ValueError(
            f"bounds must be (low, high), each a number or of shape {shape}, not {bounds!r}."
        ) from None
    if not (low < high).all():
        raise ValueError("Each low in bounds must be below its high.")
    return gym.spaces.Box(low, high, dtype=np.float64)
