from typing import Any

import numpy as np

from contextual_agents.neural import NeuralAgent
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_envs import checks
from contextual_envs.checks import Floats


@register("sb3-ppo")
class SB3PPO(NeuralAgent):
    """PPO (Schulman et al., 2017) from stable-baselines3, trained on rewards as they arrive.

    After every `n_steps` rewards it takes `n_epochs` gradient steps on them, each reward paired
    with the decision that earned it. The network has two hidden layers of `width` units. It
    departs from SB3's defaults in having no discount, shorter rollouts taken as one batch, a
    higher learning rate and an entropy bonus. Needs the `sb3` extra.
    """

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        learning_rate: float = 0.003,
        n_steps: int = 128,
        n_epochs: int = 4,
        ent_coef: float = 0.01,
        width: int = 64,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        n_steps = checks.integer("n_steps", n_steps, 2, 2**16)
        self.start(
            "CreditedPPO",
            n_steps,
            width,
            learning_rate=checks.number("learning_rate", learning_rate, 0, 1, "(]"),
            n_steps=n_steps,
            batch_size=n_steps,
            n_epochs=checks.integer("n_epochs", n_epochs, 1, 1000),
            ent_coef=checks.number("ent_coef", ent_coef, 0, 1000),
        )

    def layers(self) -> list[Any]:
        return [*self.model.policy.mlp_extractor.policy_net, self.model.policy.action_net]

    def train(self) -> None:
        self.model.train()

    def distribution(self, outputs: Floats) -> Floats:
        weights = np.exp(outputs - outputs.max())
        return weights / weights.sum()
