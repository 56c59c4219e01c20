"""The Gymnasium shell of every problem that is scored by regret."""

import copy
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from contextual_envs import checks
from contextual_envs.base import BanditEnv, Block
from contextual_envs.changes import Drift, Shift
from contextual_envs.checks import Floats, Ints
from contextual_envs.feedback import Feedback
from contextual_envs.noise import Noise, payoff

_SHOWN = 1500  # contexts in a rendered frame


class RegretEnv(BanditEnv):
    """A contextual bandit. A subclass writes `means`, and `contexts` unless they are uniform.

    `drift=` moves the means over time and `shift=` moves the contexts: see `changes`.
    """

    def __init__(
        self,
        low: ArrayLike,
        high: ArrayLike,
        n_arms: int,
        horizon: int,
        sigma: float,
        noise: str = "gaussian",
        drift: Any = None,
        shift: Any = None,
        **options: Any,
    ) -> None:
        super().__init__(n_arms, Noise(noise, sigma), horizon, **options)
        low, high = np.broadcast_arrays(np.atleast_1d(low).astype(float), np.asarray(high, float))
        checks.integer("The number of covariates", len(low), 1, checks.MAX_COVARIATES)
        # A covariate that never varies still needs a Box of non-zero width.
        pad = np.where(low == high, np.maximum(1, np.abs(low)) / 2, 0)
        self.observation_space = gym.spaces.Box(low - pad, high + pad, dtype=np.float64)
        self.action_space = gym.spaces.Discrete(self.n_arms)
        self.drift = Drift.parse(drift, self.horizon)
        self.shift = Shift.parse(shift, self.horizon)
        if self.shift:
            self._check_shift(self.shift)
        if self.noise.binary:
            self.noise.check_means(self.draw(np.random.default_rng(0), np.arange(1024))[1])

    def contexts(self, rng: np.random.Generator, n: int) -> Floats:
        """`n` contexts, a row each."""
        box = self.observation_space
        return box.low + (box.high - box.low) * rng.random((n, box.shape[0]))

    def means(self, contexts: Floats) -> Floats:
        """Each arm's mean reward, a row for each context."""
        raise NotImplementedError

    def draw(self, rng: np.random.Generator, rounds: Ints) -> tuple[Floats, Floats]:
        if self.shift:
            contexts = self.shift.select(self.contexts, rng, rounds)
        else:
            contexts = self.contexts(rng, len(rounds))
        return contexts, self.means(contexts)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        self._begin(seed)
        self._load_block()
        self._pulls: list[Feedback] = []
        self._running = True
        return self._shown[0], {"feedback": (), "pending": 0}

    def step(self, action: int) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        # This runs once a round, so the usual action skips the calls that check it.
        usual = type(action) is int and 0 <= action < self.n_arms and self._running
        arm = action if usual else self._admit(action, self.n_arms)
        now = self._round
        start, contexts, means, noise, delays, best = self._rows
        row = now - start
        mean = means.item(row, arm, 0)
        regret = best[row] - mean
        paid = payoff(mean, noise[row], self.noise.binary)
        delay = delays.item(row, arm) if self._delays_differ else delays[row]
        # Feedback(...) without its constructor, which is written in Python.
        posted = tuple.__new__(Feedback, (now, contexts[row], arm, paid, delay))
        self._round = now + 1
        if self._round == self._drawn:
            self._running = False  # so that a problem whose functions raise needs a reset
            self._load_block()
            row = -1
        if self.render_mode:
            self._pulls.append(posted)
        arrived: tuple[Feedback, ...] = (posted,)
        reward = paid
        if delay or self._mailbox.pending:
            arrived, reward = self._mailbox.exchange(now, posted), 0.0
            for feedback in arrived:
                reward += feedback.reward
        self._running = self._round < self.horizon
        info = {
            "feedback": arrived,
            "pending": self._mailbox.pending,
            "regret": regret,
            "inferior": regret > 0,
        }
        return self._shown[row + 1], reward, False, not self._running, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        if not hasattr(self, "_rows"):
            raise gym.error.ResetNeeded("There is nothing to draw yet: call reset() first.")
        from contextual_envs import rendering

        # A copy, because drawing may move a problem's own state on.
        twin = copy.copy(self)
        twin.shift = None
        contexts, means = twin.draw(np.random.default_rng(0), np.arange(_SHOWN))
        if self.drift:
            means = self.drift.move(means, np.full(_SHOWN, min(self._round, self.horizon - 1)))
        return rendering.regret_frame(contexts, means, self._pulls)

    def _check_shift(self, shift: Shift) -> None:
        if type(self).draw is not RegretEnv.draw:
            raise ValueError(f"shift= cannot reach {type(self).__name__}'s own draw() method.")
        shift.settle(self.contexts(np.random.default_rng(0), 1024))

    def _block_of(self, rounds: Ints, contexts: Floats, means: Floats) -> Block:
        moved = self.drift.move(means, rounds) if self.drift else means
        return super()._block_of(rounds, contexts, moved)

    def _load_block(self) -> None:
        start, contexts, means, noise, delays = block = self._next_block()
        self._delays_differ = delays.shape[1] > 1
        # Lists, because reading one number from an array is slow.
        waits: Any = delays if self._delays_differ else delays[:, 0].tolist()
        self._rows = start, contexts, means, noise[:, 0].tolist(), waits, block.best().tolist()
        # A copy, so that a caller who edits an observation cannot corrupt later feedback.
        self._shown = contexts.copy()
