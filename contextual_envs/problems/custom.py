from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from contextual_envs import checks
from contextual_envs.base import Block
from contextual_envs.checks import Floats, Ints
from contextual_envs.regret import RegretEnv

_PROBE = 67  # rounds tried at construction


def _example(contexts: Floats) -> Floats:
    return np.column_stack([contexts[:, 0], 1 - contexts[:, 0]])


class Custom(RegretEnv):
    """Your own problem, from vectorised NumPy functions.

    `means(contexts)` maps an array of rounds x covariates to one of rounds x arms. `low` and
    `high` bound the covariates: a list with an entry for each, or one number for all. Contexts
    are uniform between them unless `contexts(rng, n)` draws n of them from the generator it is
    given. `sigma` is the noise's standard deviation: a number, or a function of the contexts
    with one value a round. Every output is checked. With no arguments, two arms pay x and 1 - x.
    """

    def __init__(
        self,
        means: Callable[[Floats], ArrayLike] | None = None,
        contexts: Callable[[np.random.Generator, int], ArrayLike] | None = None,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
        sigma: float | Callable[[Floats], ArrayLike] = 0.1,
        horizon: int = 10_000,
        **options: Any,
    ) -> None:
        if means is None and contexts is None and low is None and high is None:
            means, low, high = _example, 0, 1
        if not callable(means) or not (contexts is None or callable(contexts)):
            raise TypeError("Pass functions: means(contexts) and, if wanted, contexts(rng, n).")
        if low is None or high is None:
            raise TypeError("Pass low= and high=, the bounds of the contexts.")
        if callable(sigma) and options.get("noise") == "bernoulli":
            raise ValueError("The means fix the spread of noise='bernoulli': drop sigma=.")
        self._means, self._sampler = means, contexts
        self._spread = sigma if callable(sigma) else None
        self._low, self._high = self._bounds(low, high)
        n_arms = self._probe()
        scale = 1.0 if callable(sigma) else sigma
        super().__init__(self._low, self._high, n_arms, horizon, scale, **options)

    def facts(self) -> dict[str, Any]:
        return super().facts() | ({"sigma": None} if self._spread else {})

    def contexts(self, rng: np.random.Generator, n: int) -> Floats:
        if self._sampler is None:
            return self._low + (self._high - self._low) * rng.random((n, len(self._low)))
        drawn = _table("contexts(rng, n)", self._sampler(rng, n), n, len(self._low), "covariate")
        outside = (drawn < self._low) | (drawn > self._high)
        if outside.any():
            row, column = np.argwhere(outside)[0]
            raise ValueError(
                f"contexts(rng, n) gave {drawn[row, column]:g} for covariate {column}, outside "
                f"[{self._low[column]:g}, {self._high[column]:g}]. Widen low= and high=, or clip."
            )
        return drawn

    def means(self, contexts: Floats) -> Floats:
        # A copy, because the function may work in place.
        given = self._means(contexts.copy())
        return _table("means(contexts)", given, len(contexts), getattr(self, "n_arms", None), "arm")

    def _block_of(self, rounds: Ints, contexts: Floats, means: Floats) -> Block:
        block = super()._block_of(rounds, contexts, means)
        return block._replace(noise=block.noise * self._sigma(contexts)) if self._spread else block

    def _sigma(self, contexts: Floats) -> Floats:
        assert self._spread
        sigma = _table("sigma(contexts)", self._spread(contexts.copy()), len(contexts), 1, "round")
        if sigma.min() < 0:
            raise ValueError(f"sigma(contexts) must not be negative, but gave {sigma.min():g}.")
        return sigma

    def _bounds(self, low: ArrayLike, high: ArrayLike) -> tuple[Floats, Floats]:
        low, high = checks.finite_array("low", low, 0, 1), checks.finite_array("high", high, 0, 1)
        if low.ndim and high.ndim and len(low) != len(high):
            raise ValueError(f"low has {len(low)} entries, but high has {len(high)}.")
        if (low > high).any():
            raise ValueError(f"low must not exceed high, but they are {low} and {high}.")
        width = max(low.size, high.size)
        if self._sampler and not low.ndim and not high.ndim:
            drawn = self._sampler(np.random.default_rng(0), _PROBE)
            width = _table("contexts(rng, n)", drawn, _PROBE, None, "covariate").shape[1]
        return np.broadcast_to(low, width), np.broadcast_to(high, width)

    def _probe(self) -> int:
        """Catch functions that would break seeding or regret, and count the arms."""
        contexts, again = (self.contexts(np.random.default_rng(0), _PROBE) for _ in range(2))
        if not np.array_equal(contexts, again):
            raise ValueError(
                "contexts(rng, n) must draw from rng alone, or seeds would not repeat."
            )
        means, some = self.means(contexts), self.means(contexts[:4:-1])
        if (
            some.shape[1] != means.shape[1]
            or abs(some - means[:4:-1]).max() > 1e-5 * abs(means).max()
        ):
            raise ValueError(
                "means(contexts) gave different means for the same context. It must treat each "
                "row alone and add no noise: sigma= and noise= do that."
            )
        if self._spread:
            self._sigma(contexts)
        return means.shape[1]


def _table(call: str, value: ArrayLike, rows: int, columns: int | None, each: str) -> Floats:
    """What a user's function returned, as a checked array of rows x columns."""
    array = checks.finite_array(f"The result of {call}", value, 1, 2)
    table = array[:, None] if array.ndim == 1 and each != "arm" else array
    if table.ndim != 2 or len(table) != rows or columns not in (None, table.shape[1]):
        wanted = f"({rows},)" if each == "round" else f"({rows}, {columns or each + 's'})"
        raise ValueError(
            f"For {rows} rounds, {call} must return shape {wanted}, not {array.shape}."
            + (" np.column_stack puts one arm in each column." if each == "arm" else "")
        )
    return table
