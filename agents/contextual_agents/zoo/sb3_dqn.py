from typing import Any

import numpy as np

from contextual_agents.neural import NeuralAgent
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.common import favour_best
from contextual_envs import checks
from contextual_envs.checks import Floats

_REPLAYED, _NUMBERS = 50_000, 2**24  # the most rewards, and covariates in all, that are replayed


@register("sb3-dqn")
class SB3DQN(NeuralAgent):
    """DQN (Mnih et al., 2015) from stable-baselines3, trained on rewards as they arrive.

    A decision enters the replay buffer with its own reward, and every `train_freq` rewards bring
    one gradient step. The chance of a random arm falls from 1 to `epsilon` over the first
    `exploration` rewards, by default a twentieth of the horizon and at least 200. It departs from
    SB3's defaults in having no discount, fewer and larger batches and a higher learning rate, and
    in counting rewards and not rounds. Needs the `sb3` extra.
    """

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        learning_rate: float = 0.01,
        train_freq: int = 16,
        batch_size: int = 128,
        epsilon: float = 0.02,
        exploration: int | None = None,
        width: int = 64,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        if exploration is None:
            exploration = max(200, (problem.horizon or 20_000) // 20)
        self.exploration = checks.integer("exploration", exploration, 1)
        self.epsilon = checks.number("epsilon", epsilon, 0, 1)
        self.start(
            "CreditedDQN",
            checks.integer("train_freq", train_freq, 1),
            width,
            learning_rate=checks.number("learning_rate", learning_rate, 0, 1, "(]"),
            batch_size=checks.integer("batch_size", batch_size, 1, 2**16),
            buffer_size=min(_REPLAYED, _NUMBERS // problem.dimension),
        )

    def layers(self) -> list[Any]:
        return list(self.model.q_net.q_net)

    def train(self) -> None:
        self.model.train(1, self.model.batch_size)

    def distribution(self, outputs: Floats) -> Floats:
        random = max(self.epsilon, 1 - self.observed / self.exploration)
        chances = np.empty(len(outputs))
        # Until it is trained, the network's favourite arm is an accident of its seed.
        favour_best(outputs, (random if self.model._n_updates else 1) / len(outputs), chances)
        return chances
