"""Delay laws. A delay of d returns round t's reward from step t + d; infinity loses it.

Wherever a law is expected, `parse` also takes an int, a preset's name, a frozen SciPy
distribution, or a dict with the law's `kind` and its constructor's keywords.
"""

import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from contextual_envs import checks
from contextual_envs.checks import Floats, Ints

NEVER = 2**62  # a lost reward's delay, where delays are integers
KINDS: dict[str, type[Delay]] = {}


class Delay(ABC):
    """A delay law. Subclass it and write `draw` for one of your own."""

    kind: ClassVar[str]

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    @abstractmethod
    def draw(self, rng: np.random.Generator, rounds: Ints, horizon: int) -> Floats:
        """Delays for a column of rounds: shape (n, 1), or (n, arms) if they differ by arm."""

    def cdf(self, delay: Ints, rounds: Ints, horizon: int) -> Floats:
        """The chance of a delay of at most `delay`; it broadcasts over rounds and arms.

        Unless a law gives its own, this is read off a fixed sample of its draws.
        """
        return _sampled(self, horizon).cdf(delay, rounds, horizon)

    def sample(self, rng: np.random.Generator, rounds: Ints, horizon: int, n_arms: int) -> Ints:
        """Checked whole-number delays for a flat array of rounds, rounded up."""
        drawn = np.asarray(self.draw(rng, rounds[:, None], horizon))
        if drawn.shape not in ((len(rounds), 1), (len(rounds), n_arms)):
            raise ValueError(
                f"delay must give one column, or one for each of the {n_arms} arms, but for "
                f"{len(rounds)} rounds {self!r} gave shape {drawn.shape}."
            )
        if not drawn.min() >= 0:
            raise ValueError(f"A delay cannot be negative or NaN, but {self!r} drew {drawn.min()}.")
        return np.minimum(np.ceil(drawn), NEVER).astype(np.int64, order="C")

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


class Constant(Delay):
    """Always `rounds` late."""

    kind = "constant"

    def __init__(self, rounds: int) -> None:
        self.rounds = checks.integer("delay", rounds, 0, NEVER)

    def draw(self, rng: np.random.Generator, rounds: Ints, horizon: int) -> Floats:
        return np.full(rounds.shape, float(self.rounds))

    def cdf(self, delay: Ints, rounds: Ints, horizon: int) -> Floats:
        return (delay >= self.rounds).astype(float)


class Geometric(Delay):
    """Arrives on each step, the first included, with probability `p`."""

    kind = "geometric"

    def __init__(self, p: float) -> None:
        self.p = checks.number("p", p, 0, 1, "(]")

    def draw(self, rng: np.random.Generator, rounds: Ints, horizon: int) -> Floats:
        return rng.geometric(self.p, rounds.shape).astype(float) - 1

    def cdf(self, delay: Ints, rounds: Ints, horizon: int) -> Floats:
        return 1 - (1 - self.p) ** (delay + 1.0)


class HalfNormal(Delay):
    """The size of a normal draw with standard deviation `scale`."""

    kind = "half-normal"

    def __init__(self, scale: float) -> None:
        self.scale = checks.positive("scale", scale)

    def draw(self, rng: np.random.Generator, rounds: Ints, horizon: int) -> Floats:
        return np.abs(rng.normal(0, self.scale, rounds.shape))

    def cdf(self, delay: Ints, rounds: Ints, horizon: int) -> Floats:
        from scipy.special import erf

        return erf(delay / (self.scale * np.sqrt(2)))


class Pareto(Delay):
    """Heavy-tailed: later than d with probability (`scale` / d) ^ `shape`."""

    kind = "pareto"

    def __init__(self, shape: float, scale: float = 1.0) -> None:
        self.shape = checks.positive("shape", shape)
        self.scale = checks.positive("scale", scale)

    def draw(self, rng: np.random.Generator, rounds: Ints, horizon: int) -> Floats:
        return self.scale * (1 + rng.pareto(self.shape, rounds.shape))

    def cdf(self, delay: Ints, rounds: Ints, horizon: int) -> Floats:
        return 1 - (self.scale / np.maximum(delay, self.scale)) ** self.shape


class Poisson(Delay):
    """Poisson with the given `mean`."""

    kind = "poisson"

    def __init__(self, mean: float) -> None:
        self.mean = checks.number("mean", mean, 0, 1e15)

    def draw(self, rng: np.random.Generator, rounds: Ints, horizon: int) -> Floats:
        return rng.poisson(self.mean, rounds.shape).astype(float)

    def cdf(self, delay: Ints, rounds: Ints, horizon: int) -> Floats:
        from scipy.special import pdtr

        return pdtr(delay, self.mean)


class Empirical(Delay):
    """Resamples observed delays, `samples`; infinity among them is a lost reward."""

    kind = "empirical"

    def __init__(self, samples: Sequence[float] | Floats) -> None:
        self.samples = np.array(samples, dtype=np.float64)
        if self.samples.ndim != 1 or not self.samples.size or not (self.samples >= 0).all():
            raise ValueError("samples must be a non-empty list of delays, none negative or NaN.")
        self.samples.sort()

    def draw(self, rng: np.random.Generator, rounds: Ints, horizon: int) -> Floats:
        return rng.choice(self.samples, rounds.shape)

    def cdf(self, delay: Ints, rounds: Ints, horizon: int) -> Floats:
        return np.searchsorted(self.samples, delay, side="right") / len(self.samples)


class FromScipy(Delay):
    """Any frozen SciPy `distribution` on the non-negative numbers."""

    def __init__(self, distribution: Any) -> None:
        if not distribution.support()[0] >= 0:
            raise ValueError(
                f"A delay cannot be negative, but this distribution's support is "
                f"{tuple(map(float, distribution.support()))}."
            )
        self.distribution = distribution

    def draw(self, rng: np.random.Generator, rounds: Ints, horizon: int) -> Floats:
        return self.distribution.rvs(size=rounds.shape, random_state=rng) * 1.0

    def cdf(self, delay: Ints, rounds: Ints, horizon: int) -> Floats:
        return self.distribution.cdf(delay)


class Batched(Delay):
    """After `delay`, waits for the next release, at the end of `every` rounds."""

    kind = "batched"

    def __init__(self, every: int, delay: Any = 0) -> None:
        self.every = checks.integer("every", every, 1, NEVER)
        self.delay = parse(delay)

    def draw(self, rng: np.random.Generator, rounds: Ints, horizon: int) -> Floats:
        ready = rounds + np.ceil(self.delay.draw(rng, rounds, horizon))
        return np.ceil((ready + 1) / self.every) * self.every - 1 - rounds

    def cdf(self, delay: Ints, rounds: Ints, horizon: int) -> Floats:
        to_last_release = (rounds + delay + 1) // self.every * self.every - 1 - rounds
        ready = self.delay.cdf(np.maximum(to_last_release, 0), rounds, horizon)
        return ready * (to_last_release >= 0)


class Sometimes(Delay):
    """Follows `delay` with probability `p`, and is otherwise immediate."""

    kind = "sometimes"

    def __init__(self, p: float, delay: Any) -> None:
        self.p = checks.number("p", p, 0, 1)
        self.delay = parse(delay)

    def draw(self, rng: np.random.Generator, rounds: Ints, horizon: int) -> Floats:
        return np.where(rng.random(rounds.shape) < self.p, self.delay.draw(rng, rounds, horizon), 0)

    def cdf(self, delay: Ints, rounds: Ints, horizon: int) -> Floats:
        return 1 - self.p + self.p * self.delay.cdf(delay, rounds, horizon)


class Lost(Delay):
    """Lost with probability `p`; the rest follow `delay`."""

    kind = "lost"

    def __init__(self, p: float, delay: Any = 0) -> None:
        self.p = checks.number("p", p, 0, 1)
        self.delay = parse(delay)

    def draw(self, rng: np.random.Generator, rounds: Ints, horizon: int) -> Floats:
        lost = rng.random(rounds.shape) < self.p
        return np.where(lost, np.inf, self.delay.draw(rng, rounds, horizon))

    def cdf(self, delay: Ints, rounds: Ints, horizon: int) -> Floats:
        return (1 - self.p) * self.delay.cdf(delay, rounds, horizon)


class Window(Delay):
    """Follows `delay`, but is lost if later than `window`."""

    kind = "window"

    def __init__(self, window: int, delay: Any) -> None:
        self.window = checks.integer("window", window, 0, NEVER)
        self.delay = parse(delay)

    def draw(self, rng: np.random.Generator, rounds: Ints, horizon: int) -> Floats:
        drawn = self.delay.draw(rng, rounds, horizon)
        return np.where(drawn > self.window, np.inf, drawn)

    def cdf(self, delay: Ints, rounds: Ints, horizon: int) -> Floats:
        return self.delay.cdf(np.minimum(delay, self.window), rounds, horizon)


class LoseEvery(Delay):
    """Loses the last of `every` rewards in turn; the rest follow `delay`."""

    kind = "lose-every"

    def __init__(self, every: int, delay: Any = 0) -> None:
        self.every = checks.integer("every", every, 1, NEVER)
        self.delay = parse(delay)

    def draw(self, rng: np.random.Generator, rounds: Ints, horizon: int) -> Floats:
        lost = (rounds + 1) % self.every == 0
        return np.where(lost, np.inf, self.delay.draw(rng, rounds, horizon))

    def cdf(self, delay: Ints, rounds: Ints, horizon: int) -> Floats:
        return ((rounds + 1) % self.every > 0) * self.delay.cdf(delay, rounds, horizon)


class KeepEvery(Delay):
    """Keeps only the last of `every` rewards in turn; a list gives equal parts of the horizon."""

    kind = "keep-every"

    def __init__(self, every: int | Sequence[int], delay: Any = 0) -> None:
        periods = checks.finite_array("every", every, 0, 1).ravel().tolist()
        self.every = [checks.integer("every", period, 1, NEVER) for period in periods]
        self.delay = parse(delay)

    def draw(self, rng: np.random.Generator, rounds: Ints, horizon: int) -> Floats:
        return np.where(self._kept(rounds, horizon), self.delay.draw(rng, rounds, horizon), np.inf)

    def cdf(self, delay: Ints, rounds: Ints, horizon: int) -> Floats:
        return self._kept(rounds, horizon) * self.delay.cdf(delay, rounds, horizon)

    def _kept(self, rounds: Ints, horizon: int) -> Any:
        period = np.take(self.every, rounds * len(self.every) // horizon, mode="clip")
        return (rounds + 1) % period == 0


class PerArm(Delay):
    """`delays` has one law for each arm."""

    kind = "per-arm"

    def __init__(self, delays: Sequence[Any]) -> None:
        if not isinstance(delays, list | tuple) or not delays:
            raise ValueError(f"delays must be a list with one law for each arm, not {delays!r}.")
        self.delays = [parse(delay) for delay in delays]

    def draw(self, rng: np.random.Generator, rounds: Ints, horizon: int) -> Floats:
        return np.hstack([delay.draw(rng, rounds, horizon) for delay in self.delays])

    def cdf(self, delay: Ints, rounds: Ints, horizon: int) -> Floats:
        arms = len(self.delays)
        columns = np.hsplit(delay, arms) if delay.shape[1] > 1 else [delay] * arms
        chances = [law.cdf(d, rounds, horizon) for law, d in zip(self.delays, columns, strict=True)]
        return np.hstack(np.broadcast_arrays(*chances))


@functools.lru_cache(maxsize=16)
def _sampled(law: Delay, horizon: int) -> Delay:
    rng = np.random.default_rng(0)
    drawn = law.draw(rng, rng.integers(horizon, size=(100_000, 1)), horizon)
    return PerArm([Empirical(column) for column in drawn.T])


def parse(delay: Any) -> Delay:
    """The law that a `delay=` keyword stands for."""
    if isinstance(delay, Delay):
        return delay
    if delay is None or isinstance(delay, Real):
        return Constant(0 if delay is None else delay)  # type: ignore[arg-type]
    if isinstance(delay, str):
        return PRESETS[checks.choice("delay preset", delay, PRESETS)]
    if isinstance(delay, Mapping):
        given = dict(delay)
        law = KINDS[checks.choice("delay kind", given.pop("kind", None), KINDS)]
        known = checks.keywords_of(law)
        checks.refuse_keywords(law, {name: given[name] for name in given if name not in known})
        return law(**given)
    if hasattr(delay, "rvs"):
        return FromScipy(delay)
    raise TypeError(
        "delay must be an int, a preset's name, a dict with a 'kind', a frozen SciPy "
        f"distribution or a law from contextual_envs.delays, not {delay!r}."
    )


# Delays 1 to 4 of Arya and Yang (2021).
PRESETS: dict[str, Delay] = {
    "short": Geometric(0.3),
    "lossy": LoseEvery(5, Geometric(0.3)),
    "long": Sometimes(0.7, HalfNormal(1500)),
    "sparse": KeepEvery([10, 15, 20, 25], Geometric(0.3)),
}
