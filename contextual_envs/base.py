"""What all environments share: seeded streams, blocks of rounds, the horizon and the queue."""

import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from contextual_envs import checks, delays
from contextual_envs.checks import Floats, Ints
from contextual_envs.feedback import Mailbox
from contextual_envs.noise import Noise

_FIRST_BLOCK, _LARGEST_BLOCK, _NUMBERS_A_BLOCK = 512, 4096, 2**18


class Block(NamedTuple):
    """Everything random about some consecutive rounds. An axis of length 1 is shared."""

    start: int
    contexts: Floats  # rounds x covariates
    means: Floats  # rounds (or 1) x arms x objectives
    noise: Floats  # rounds x objectives
    delays: Ints  # rounds x arms (or 1)

    def best(self) -> Floats:
        """The best mean of each round, on a problem with one objective."""
        # NumPy reduces a short last axis slowly, so the arms go first.
        return np.ascontiguousarray(self.means[:, :, 0].T).max(axis=0)


class BanditEnv(gym.Env[Any, Any]):
    """Steps through blocks of rounds that are drawn without regard to the actions."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012
    observation_space: gym.spaces.Box[Any]

    def __init__(
        self,
        n_arms: int,
        noise: Noise,
        horizon: int,
        delay: Any = 0,
        render_mode: str | None = None,
        **unknown: Any,
    ) -> None:
        checks.refuse_keywords(type(self), unknown, hide=("low", "high"))
        self.n_arms = checks.integer("The number of arms", n_arms, 1, checks.MAX_ARMS)
        self.noise = noise
        self.horizon = checks.integer("horizon", horizon, 1, checks.MAX_HORIZON)
        self.delay = delays.parse(delay)
        # A law that does not fit the arms should fail here and not at the first reset.
        self.delay.sample(np.random.default_rng(0), np.arange(2), self.horizon, self.n_arms)
        if render_mode is not None:
            checks.choice("render_mode", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
        self._running = False

    def facts(self) -> dict[str, Any]:
        """What an agent may know beyond the spaces."""
        return {"n_arms": self.n_arms, "horizon": self.horizon, "sigma": self.noise.scale}

    def blocks(self, seed: int | None = None) -> Iterator[Block]:
        """The rounds that `reset(seed=seed)` would serve; the last block may pass the horizon."""
        self._begin(seed)
        while self._drawn < self.horizon:
            yield self._next_block()

    def draw(self, rng: np.random.Generator, rounds: Ints) -> tuple[Floats, Floats]:
        """The contexts and means of these rounds, which come in order from round 0."""
        raise NotImplementedError

    def _begin(self, seed: int | None) -> None:
        gym.Env.reset(self, seed=None if seed is None else checks.integer("seed", seed))
        self._context_rng, self._noise_rng, self._delay_rng = self.np_random.spawn(3)
        self._running = False
        self._drawn = self._round = 0
        self._mailbox = Mailbox(self.horizon)

    def _next_block(self) -> Block:
        # Sizes ignore the horizon, so that every horizon meets the same rounds. They start
        # small because many episodes are short.
        width = self.n_arms + self.observation_space.shape[0]
        size = min(_FIRST_BLOCK + self._drawn, _LARGEST_BLOCK, max(16, _NUMBERS_A_BLOCK // width))
        start, self._drawn = self._drawn, self._drawn + size
        rounds = np.arange(start, self._drawn)
        return self._block_of(rounds, *self.draw(self._context_rng, rounds))

    def _block_of(self, rounds: Ints, contexts: Floats, means: Floats) -> Block:
        """Add noise and delays to the rounds just drawn."""
        self.noise.check_means(means)
        return Block(
            rounds.item(0),
            np.ascontiguousarray(contexts, dtype=np.float64),
            np.ascontiguousarray(np.atleast_3d(means), dtype=np.float64),
            self.noise.draw(self._noise_rng, len(rounds)),
            self.delay.sample(self._delay_rng, rounds, self.horizon, self.n_arms),
        )

    def _admit(self, action: Any, n_actions: int) -> int:
        if not self._running:
            raise gym.error.ResetNeeded("The episode has ended or not begun: call reset() first.")
        return checked_action(action, n_actions)


def checked_action(action: Any, n_actions: int) -> int:
    try:
        index = operator.index(action)
    except TypeError:
        raise TypeError(f"An action must be an integer, not {action!r}.") from None
    if not 0 <= index < n_actions:
        raise ValueError(f"Action {index} is out of range: actions are 0 to {n_actions - 1}.")
    return index
