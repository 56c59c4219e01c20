"""What a run's decisions say about excitation, and about where its regret lies."""

from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

import contextual_agents
from contextual_bench.episode import play
from contextual_envs import checks
from contextual_envs.checks import Floats, Ints


class Trace(NamedTuple):
    """A run, with an entry for each round."""

    contexts: Floats
    arms: Ints
    regrets: Floats
    n_arms: int

    def excitation(self, rounds: int | None = None) -> Floats:
        """For each arm, the least eigenvalue of the sum of (1, x)(1, x)' over its pulls.

        This is Goldenshluger and Zeevi's Definition 1, over the first `rounds` or over all.
        """
        size = len(self.arms)
        rounds = size if rounds is None else checks.integer("rounds", rounds, 0, size)
        least = np.zeros(self.n_arms)
        for arm in range(self.n_arms):
            own = self.contexts[:rounds][self.arms[:rounds] == arm]
            z = np.column_stack([np.ones(len(own)), own])
            if len(z) >= z.shape[1]:
                least[arm] = max(0.0, np.linalg.eigvalsh(z.T @ z)[0])
        return least

    def regret_in(self, region: Callable[[Floats], ArrayLike]) -> Floats:
        """Cumulative regret, round by round, over the contexts for which `region` gives True."""
        inside = np.asarray(region(self.contexts))
        if inside.dtype != bool or inside.shape not in [self.arms.shape, (*self.arms.shape, 1)]:
            raise ValueError(
                f"region must give one bool for each of the {len(self.arms)} rows of contexts, "
                f"not {inside.dtype} of shape {inside.shape}."
            )
        return np.cumsum(self.regrets * inside.ravel())


def trace(env: gym.Env, agent: Any, seed: int = 0, **params: Any) -> Trace:
    """Play the episode that `evaluate` would for this seed. `agent` is a name or a class."""
    if contextual_agents.Problem.of(env).track != "regret":
        raise ValueError("A good-arm problem has no contexts and no regret to trace.")
    stretches = list(play(env, contextual_agents.make(agent, env, seed, **params), seed))
    contexts, arms, regrets = (np.concatenate([one[i] for one in stretches]) for i in (1, 2, 3))
    n_arms = contextual_agents.Problem.of(env).n_arms
    return Trace(contexts.reshape(len(arms), -1), arms, regrets, n_arms)
