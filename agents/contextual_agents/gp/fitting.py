"""A refit: standardise the kept rewards, fit both models, and keep the one with more evidence."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from contextual_agents.gp import audit, kernels, local, series
from contextual_agents.gp.audit import Audit
from contextual_agents.gp.basis import frame_of, make_basis
from contextual_agents.gp.posterior import SEEN, Posterior, Rewards, blank
from contextual_agents.jit import compiled
from contextual_envs.checks import Floats, Ints

_NUMBERS, _MOST_FEATURES = 2**22, 640  # in all arms' roots together, and of one arm
_LEAD, _LONGEST_REST = 6.0, 4  # the loser sits out a refit for each _LEAD in evidence
_TAILS = 4  # a reward is an outlier this many times the usual range beyond it
_TINY = 1e-150  # rewards this close count as equal, so that standardised ones stay finite


class Units(NamedTuple):
    """Rewards are clipped to [low, high] and standardised. The scale is 0 before the first fit."""

    low: float
    high: float
    offset: float
    scale: float


@compiled
class Model(NamedTuple):
    units: Units
    posterior: Posterior
    audit: Audit
    series: series.Settings
    local: Floats
    rest: int  # refits that the model not in use sits out

    def take(self, x: Floats, arm: int, reward: float, hope: float) -> None:
        """Learn from a reward, unless it is NaN, and count on `hope` of one."""
        low, high, offset, scale = self.units
        noise = self.posterior.noise * self.audit.place(x) * self.audit.loudness.arms[arm]
        clipped = low if reward < low else high if reward > high else reward
        residual = self.posterior.absorb(x, arm, noise, (clipped - offset) / scale, hope)
        self.audit.note(arm, residual, (reward - clipped) / scale, hope)

    def drop_hopes(self) -> None:
        self.posterior.arms["root"] = SEEN
        self.audit.drop_hopes()


def unfitted(n_arms: int, d: int) -> Model:
    frame = frame_of(np.zeros((1, d)))
    with _threads().limit(limits=1):
        basis = make_basis(np.zeros((1, 4), np.int64), frame)
    return Model(
        Units(0.0, 0.0, 0.0, 0.0),
        blank(1.0, basis, np.zeros(1), n_arms, 1),
        audit.make_audit(np.arange(1), frame, audit.even(n_arms)),
        series.first_settings(d),
        local.first_settings(d),
        0,
    )


def refit(model: Model, contexts: Floats, arms: Ints, rewards: Floats) -> Model:
    """A new model from these rewards, or the same one if they are all equal."""
    if np.ptp(rewards) < _TINY:
        return model
    # The last bits of a threaded product, and so the actions, would depend on the core count.
    with _threads().limit(limits=1):
        return _refit(model, contexts, arms, rewards)


@cache
def _threads() -> ThreadpoolController:
    return ThreadpoolController()


def _units(rewards: Floats) -> tuple[Units, bool]:
    """Also whether most rewards are equal, as with clicks, when the rest are no outliers."""
    ordered, n = np.sort(rewards), len(rewards)
    atom = bool((ordered[n // 2 :] == ordered[: n - n // 2]).any())
    low, high = ordered[[0, -1] if atom else [n // 40, -1 - n // 40]].tolist()
    width = _TAILS * (high - low)
    clipped = (rewards.clip(low - width, high + width) - low) / width
    offset, scale = float(low + width * clipped.mean()), float(width * clipped.std())
    return Units(low - width, high + width, offset, scale), atom


def _refit(model: Model, contexts: Floats, arms: Ints, rewards: Floats) -> Model:
    n_arms, d = len(model.posterior.arms), contexts.shape[1]
    (units, atom), frame = _units(rewards), frame_of(contexts)
    # With clicks, a quiet arm is one with no success yet: no reason to trust its mean more.
    loudness = audit.even(n_arms) if atom else audit.measure_loudness(model.audit)
    order = np.argsort(arms.astype(np.int16), kind="stable")
    contexts, arms, rewards = contexts[order], arms[order], rewards[order]
    clipped = rewards.clip(units.low, units.high)
    values, excesses = (clipped - units.offset) / units.scale, (rewards - clipped) / units.scale
    factors = audit.loudness_of(loudness, frame, contexts, arms)
    ends = np.searchsorted(arms, np.arange(n_arms + 1)).tolist()
    spans = {a: slice(ends[a], ends[a + 1]) for a in range(n_arms) if ends[a] < ends[a + 1]}
    data = [Rewards(a, contexts[rows], values[rows], factors[rows]) for a, rows in spans.items()]

    room = min(math.isqrt(_NUMBERS // n_arms), _MOST_FEATURES)
    fits, settings, bumps = [], model.series, model.local
    if not (model.rest and model.posterior.height):
        settings, fit = series.fit(settings, data, frame, n_arms, room)
        fits.append(fit)
    if d > 1 and not (model.rest and not model.posterior.height):
        bumps, fit = local.fit(bumps, data, frame, n_arms, room)
        fits.append(fit)
    best = max(fits, key=lambda fit: fit.evidence)
    lead = best.evidence - min(fit.evidence for fit in fits)
    rest = max(min(int(lead / _LEAD), _LONGEST_REST), model.rest - 1)

    ranking = kernels.ranking(settings.weights, settings.focus, d)
    checks = audit.make_audit(ranking, frame, loudness)
    audit.review(checks, contexts, arms, np.concatenate(best.residuals), excesses)
    return Model(units, best.posterior, checks, settings, bumps, rest)
