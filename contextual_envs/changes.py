"""Problems that change over time: `drift=` moves the means and `shift=` moves the contexts.

Each takes "switch" or "gradual", or a dict with that `kind` and the keywords of its class.
"""

from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from contextual_envs import checks
from contextual_envs.checks import Floats, Ints


class Change:
    """Takes one step `every` so many rounds: at once ("switch") or evenly ("gradual")."""

    def __init__(self, kind: str, every: int) -> None:
        self.kind = kind
        self.every = checks.integer("every", every, 1, checks.MAX_HORIZON)

    @classmethod
    def parse(cls, change: Any, horizon: int) -> Self | None:
        """By default a switch comes halfway, and a gradual change takes the whole horizon."""
        name = cls.__name__.lower()
        if change is None:
            return None
        if not isinstance(change, str | Mapping):
            raise TypeError(
                f"{name} must be 'switch', 'gradual' or a dict with such a 'kind', not {change!r}."
            )
        given: dict[str, Any] = {"kind": change} if isinstance(change, str) else dict(change)
        kind = checks.choice(f"{name} kind", given.get("kind"), ["switch", "gradual"])
        known = checks.keywords_of(cls)
        checks.refuse_keywords(cls, {key: given[key] for key in given if key not in known})
        given.setdefault("every", (horizon + 1) // 2 if kind == "switch" else horizon)
        return cls(**given)

    def steps(self, rounds: Ints) -> Floats:
        """How many steps have been taken by each round."""
        return np.floor(rounds / self.every) if self.kind == "switch" else rounds / self.every


class Drift(Change):
    """At each step, arm k takes over the mean function of arm k + 1, and the last that of 0."""

    def move(self, means: Floats, rounds: Ints) -> Floats:
        whole, part = np.divmod(self.steps(rounds)[:, None], 1)
        arms = (np.arange(means.shape[1]) + whole.astype(np.int64)) % means.shape[1]
        now = np.take_along_axis(means, arms, axis=1)
        return now + part * (np.roll(now, -1, axis=1) - now)


class Shift(Change):
    """At each step, contexts move from low values of `covariate` to high ones, or back.

    A round draws `strength` contexts from the problem's own law and keeps one: the lowest at
    first, the highest a step later. So no context appears that the problem could not give.
    """

    def __init__(
        self, kind: str, every: int, covariate: int | None = None, strength: int = 4
    ) -> None:
        super().__init__(kind, every)
        self.covariate: Any = covariate
        self.strength = checks.integer("strength", strength, 2, 32)

    def settle(self, contexts: Floats, default: int | None = None) -> None:
        """Fix the covariate, by default the first with the most values among some contexts."""
        if default is None:
            default = int(np.argmax([len(np.unique(values)) for values in contexts.T]))
        chosen = default if self.covariate is None else self.covariate
        self.covariate = checks.integer("covariate", chosen, 0, contexts.shape[1] - 1)
        if np.ptp(contexts[:, self.covariate]) == 0:
            raise ValueError(f"Covariate {self.covariate} never varies, so it cannot shift.")

    def select(
        self,
        sampler: Callable[[np.random.Generator, int], Floats],
        rng: np.random.Generator,
        rounds: Ints,
    ) -> Floats:
        """One context for each round."""
        candidates = np.stack([sampler(rng, len(rounds)) for _ in range(self.strength)])
        order = candidates[:, :, self.covariate].argsort(axis=0, kind="stable")
        rows = np.arange(len(rounds))
        return candidates[order[self._ranks(rng, rounds), rows], rows]

    def _ranks(self, rng: np.random.Generator, rounds: Ints) -> Ints:
        # A binomial rank makes a whole gradual step average to the unshifted law.
        return rng.binomial(self.strength - 1, 1 - np.abs(self.steps(rounds) % 2 - 1))
