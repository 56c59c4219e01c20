"""The shell that plays a stable-baselines3 model as an agent, one round at a time."""

import contextlib
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from contextual_agents.base import Agent
from contextual_agents.rules.common import draw
from contextual_envs import checks
from contextual_envs.checks import Floats

_FIRST_REWARDS = 64  # their mean and spread set the scale of all rewards
_LARGEST = 1e6  # in that scale, so that float32 squares stay finite


class NeuralAgent(Agent):
    """Trains with SB3, and acts with NumPy on the same weights, which is far cheaper.

    Contexts are scaled to [-1, 1], and rewards by the mean and spread of the first 64.
    """

    def start(self, algorithm: str, period: int, width: int, **settings: Any) -> None:
        """Build the model of that name in `sb3`, to be trained after every `period` rewards."""
        from contextual_agents import sb3  # first, as its ImportError names the extra

        # isort: split
        from stable_baselines3.common.logger import Logger

        self._low, self._width = self.bounds()
        self._period, self._fresh, self.observed = period, 0, 0
        self._first: list[tuple[Floats, int, float]] = []
        self._centre, self._spread = 0.0, 1.0
        width = checks.integer("width", width, 1, 4096)
        policy = {"net_arch": [width, width], "optimizer_kwargs": {"fused": True, "eps": 1e-5}}
        settings |= {"policy_kwargs": policy, "gamma": 0.0, "device": "cpu"}
        # As SB3's own `load` builds a model that has no env.
        self.model = getattr(sb3, algorithm)("MlpPolicy", None, _init_setup_model=False, **settings)
        self.model.observation_space = spaces.Box(-1, 1, self._shape, np.float32)
        self.model.action_space, self.model.n_envs = spaces.Discrete(self._n_arms), 1
        self.model.set_logger(Logger(None, []))
        with self._private():
            self.model._setup_model()

    def layers(self) -> list[Any]:
        """The torch modules that lead from a context to one output for each arm."""
        raise NotImplementedError

    def train(self) -> None:
        raise NotImplementedError

    def distribution(self, outputs: Floats) -> Floats:
        raise NotImplementedError

    def probabilities(self, context: Any) -> Floats:
        """The next action's distribution."""
        return self.distribution(self.outputs(self.checked_context(context)))

    def choose(self, context: Floats) -> int:
        return draw(self.distribution(self.outputs(context)), self.rng)

    def update(self, round: int, context: Floats, arm: int, reward: float, delay: int) -> None:
        self.observed += 1
        self._first.append((self._scaled(context), arm, reward))
        if self.observed < _FIRST_REWARDS:
            return
        if self.observed == _FIRST_REWARDS:
            rewards = np.array([reward for _, _, reward in self._first])
            self._centre = rewards.mean().item()
            self._spread = (rewards.std().item() if np.ptp(rewards) else abs(self._centre)) or 1.0
        for x, action, value in self._first:
            scaled = (value - self._centre) / self._spread
            self.model.credit(x, action, min(max(scaled, -_LARGEST), _LARGEST))
        self._fresh += len(self._first)
        self._first.clear()
        if self._fresh >= self._period:
            self._fresh = 0
            with self._private():
                self.train()

    def outputs(self, context: Floats) -> Floats:
        x = self._scaled(context)
        for weights, bias, squash in self._network:
            x = weights.dot(x) + bias
            x = x if squash is None else np.tanh(x) if squash == "Tanh" else np.maximum(x, 0)
        return x.astype(float)

    def _scaled(self, context: Floats) -> Any:
        x = np.minimum(np.maximum((context - self._low) / self._width, 0.0), 1.0)
        return (2 * x - 1).astype(np.float32)

    @cached_property
    def _network(self) -> list[tuple[Any, Any, str | None]]:
        """Views of the weights, which the optimiser changes in place."""
        layers = self.layers()
        squashes = [type(layer).__name__ for layer in layers[1::2]]
        return [
            (linear.weight.detach().numpy(), linear.bias.detach().numpy(), squash)
            for linear, squash in zip(layers[::2], [*squashes, None], strict=True)
        ]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_network"}

    @contextlib.contextmanager
    def _private(self) -> Iterator[None]:
        """SB3 draws from the global generators: lend it seeded ones, and one thread."""
        import torch

        state, threads = np.random.get_state(), torch.get_num_threads()  # noqa: NPY002
        seed = int(self.rng.integers(2**32))
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            try:
                np.random.seed(seed)  # noqa: NPY002
                torch.default_generator.manual_seed(seed)
                torch.set_num_threads(1)
                yield
            finally:
                np.random.set_state(state)  # noqa: NPY002
                torch.set_num_threads(threads)
