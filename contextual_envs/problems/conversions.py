from collections.abc import Sequence
from typing import Any

import numpy as np

from contextual_envs import checks, delays
from contextual_envs.base import Block
from contextual_envs.checks import Floats, Ints
from contextual_envs.noise import payoff, refuse_noise
from contextual_envs.regret import RegretEnv


class Conversions(RegretEnv):
    """Rare conversions that arrive late, with silence until the attribution window closes.

    Contexts are uniform on [-1, 1] ^ `dimension`. Each arm's conversion rate is a logistic curve
    in the context, between the two `rates` and fixed by `instance_seed`. A conversion arrives as
    a 1 after a draw from `delay`, if that is at most `window` rounds (by default a fifth of the
    horizon). Every other decision arrives as a 0, exactly `window` rounds after it was made. So
    an arm's mean is its rate times the chance of a delay within the window, and early feedback is
    all successes.

    `delay` is any law: one for each arm, say, or your observed delays. By default delays are
    geometric and better arms are slower, with means from 1% to 25% of the window.
    """

    def __init__(
        self,
        n_arms: int = 4,
        dimension: int = 2,
        rates: Sequence[float] = (0.01, 0.05),
        window: int | None = None,
        delay: Any = None,
        instance_seed: int = 0,
        horizon: int = 100_000,
        **options: Any,
    ) -> None:
        refuse_noise(self, options)
        n_arms = checks.integer("n_arms", n_arms, 1, checks.MAX_ARMS)
        dimension = checks.integer("dimension", dimension, 1, checks.MAX_COVARIATES)
        horizon = checks.integer("horizon", horizon, 1, checks.MAX_HORIZON)
        window = horizon // 5 if window is None else window
        self.window = checks.integer("window", window, 0, checks.MAX_HORIZON)
        self.span = checks.finite_array("rates", rates, 1)
        if len(self.span) != 2 or not 0 <= self.span[0] <= self.span[1] <= 1:
            raise ValueError(f"rates must be (lowest, highest) within [0, 1], not {rates!r}.")

        rng = np.random.default_rng(checks.integer("instance_seed", instance_seed))
        ranks = rng.permutation(n_arms)
        directions = rng.standard_normal((dimension, n_arms))
        self.levels = np.linspace(-2, 1, n_arms)[ranks]
        self.slopes = 1.5 * directions / np.linalg.norm(directions, axis=0)
        if delay is None:
            waits = self.window * np.geomspace(0.01, 0.25, n_arms)[ranks]
            delay = delays.PerArm([delays.Geometric(1 / (1 + wait)) for wait in waits.tolist()])
        low = -np.ones(dimension)
        super().__init__(low, 1, n_arms, horizon, 0.0, "bernoulli", delay=delay, **options)

    def facts(self) -> dict[str, Any]:
        return super().facts() | {"window": self.window}

    def rates(self, contexts: Floats) -> Floats:
        """Each arm's chance of converting at all, however late."""
        scores = self.levels + np.einsum("nd,dk->nk", contexts, self.slopes)
        return self.span[0] + (self.span[1] - self.span[0]) / (1 + np.exp(-scores))

    def means(self, contexts: Floats) -> Floats:
        """Each arm's chance of converting within the window, for a decision in round 0."""
        return self.rates(contexts) * self._in_time(np.arange(1))

    def _in_time(self, rounds: Ints) -> Floats:
        return self.delay.cdf(np.array([[self.window]]), rounds[:, None], self.horizon)

    def _block_of(self, rounds: Ints, contexts: Floats, means: Floats) -> Block:
        # Drift moves the rates, while each delay law stays with its arm.
        rates = self.rates(contexts)
        rates = self.drift.move(rates, rounds) if self.drift else rates
        means = rates * self._in_time(rounds)
        noise = self.noise.draw(self._noise_rng, len(rounds))
        waits = np.full(means.shape, self.window)
        rows = np.unique(payoff(means, noise, True).nonzero()[0])
        waits[rows] = self._waits(rounds[rows, None], rates[rows], noise[rows])
        return Block(rounds.item(0), contexts, means[:, :, None], noise, waits)

    def _waits(self, rounds: Ints, rates: Floats, noise: Floats) -> Ints:
        """The first d at which noise < rate x P(delay <= d), or else the window, by bisection."""
        low, high = np.zeros(rates.shape, np.int64), np.full(rates.shape, self.window)
        for _ in range(self.window.bit_length()):
            middle = (low + high) // 2
            converted = noise < rates * self.delay.cdf(middle, rounds, self.horizon)
            low, high = np.where(converted, low, middle + 1), np.where(converted, middle, high)
        return high
