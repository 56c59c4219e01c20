"""Each arm's law of conversion delays, learnt while the longer delays are still unseen."""

import math
from typing import NamedTuple

import numpy as np

from contextual_agents.algebra import dot
from contextual_agents.jit import compiled
from contextual_agents.rules import common
from contextual_envs.checks import Floats

BINS = 24
SHAPES = {0.5: 1, 1.0: 3, 2.0: 1, 5.0: 0.5}  # of Weibull laws, with their prior weights
SCALES = np.geomspace(1 / 500, 1, 12)  # as shares of the window
TRUST = 40.0  # the conversions that the Weibull law is worth beside the histogram
RATE_WORTH = 2.0  # the conversions that the prior on an arm's rate is worth


@compiled
class DelayLaws(NamedTuple):
    """A histogram of delays for each arm, centred on a family of Weibull laws.

    The family says how much is still to come at ages that no decision has reached, and the
    histogram corrects it where there are data. Bins are equally wide in the square root of age.
    """

    span: float  # the age at which a decision's outcome is known
    family: Floats  # laws x bins: the chance of each bin, given a conversion
    log_family: Floats
    prior: Floats
    conversions: Floats  # arms x bins
    passed: Floats  # arms x bins: how many decisions have lived through each bin
    cdfs: Floats  # arms x edges, as last fitted
    weights: Floats

    @classmethod
    def new(cls, n_arms: int, span: int) -> DelayLaws:
        bins = min(BINS, math.ceil(math.sqrt(span)))
        edges = np.linspace(0, 1, bins + 1) ** 2
        survivals = [np.exp(-((edges / scale) ** shape)) for shape in SHAPES for scale in SCALES]
        # A little of every bin, so that one stray delay rules no law out.
        family = -np.diff(survivals) + 0.01 / bins
        family /= family.sum(axis=1, keepdims=True)
        prior = np.repeat(list(SHAPES.values()), len(SCALES))
        conversions, passed = np.zeros((2, n_arms, bins))
        cdfs, weights = np.zeros((n_arms, bins + 1)), np.zeros(len(family))
        laws = family, np.log(family), prior / prior.sum()
        return cls(float(span), *laws, conversions, passed, cdfs, weights)

    def position(self, age: float) -> tuple[int, float]:
        """The bin of an age, and how far through that bin it lies."""
        bins = self.family.shape[1]
        place = bins * math.sqrt(min(max(age / self.span, 0.0), 1.0))
        bin = min(int(place), bins - 1)
        return bin, place - bin

    def cdf(self, arm: int, age: float) -> float:
        """The chance that a conversion has shown by this age."""
        bin, part = self.position(age)
        return (1 - part) * self.cdfs[arm, bin] + part * self.cdfs[arm, bin + 1]

    def add(self, arm: int, delay: int) -> None:
        self.conversions[arm, self.position(delay + 0.5)[0]] += 1

    def expose(self, passed: Floats, age: float, count: float) -> None:
        """Add `count` decisions of this age to a row like those of `passed`."""
        bin, part = self.position(age)
        for earlier in range(bin):
            passed[earlier] += count
        passed[bin] += part * count

    def pooled_rate(self) -> float:
        """All arms' conversions a decision, were their delays to follow the prior."""
        seen, exposure = 1.0, 2.0
        for bin in range(self.family.shape[1]):
            mass = dot(self.prior, self.family[:, bin])
            for arm in range(len(self.passed)):
                seen += self.conversions[arm, bin]
                exposure += mass * self.passed[arm, bin]
        return seen / exposure

    def weigh(self, arm: int, pooled: float) -> None:
        """Each law's posterior: Poisson counts in the bins, with a gamma rate integrated out."""
        seen, weights = self.conversions[arm], self.weights
        shape, total = RATE_WORTH + seen.sum(), 0.0
        for law in range(len(weights)):
            exposure = RATE_WORTH / pooled + dot(self.family[law], self.passed[arm])
            weights[law] = dot(seen, self.log_family[law]) - shape * math.log(exposure)
        best = common.largest(weights)
        for law in range(len(weights)):
            weights[law] = self.prior[law] * math.exp(weights[law] - best)
            total += weights[law]
        for law in range(len(weights)):
            weights[law] /= total

    def fit(self, arm: int, pooled: float, law: int) -> float:
        """Set the arm's cdf from one law, or with -1 their mean, and return its exposure."""
        seen, passed, cdf = self.conversions[arm], self.passed[arm], self.cdfs[arm]
        masses = cdf[1:]
        for bin in range(len(masses)):
            column = self.family[:, bin]
            masses[bin] = dot(self.weights, column) if law < 0 else column[law]
        rate = (RATE_WORTH + seen.sum()) / (RATE_WORTH / pooled + dot(masses, passed))
        exposure = 0.0
        for bin in range(len(masses)):
            masses[bin] = (TRUST * masses[bin] + seen[bin]) / (TRUST + rate * passed[bin])
            exposure += masses[bin] * passed[bin]
            cdf[bin + 1] += cdf[bin]
        total = cdf[-1]
        for bin in range(len(masses)):
            masses[bin] /= total
        return exposure / total
