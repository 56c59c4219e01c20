"""Thompson sampling on conversions, with each pending decision as part of a failure."""

import math
from typing import NamedTuple

import numpy as np

from contextual_agents.algebra import add_scaled, dot
from contextual_agents.estimators.cohorts import Cohorts
from contextual_agents.estimators.delay_laws import RATE_WORTH, DelayLaws
from contextual_agents.jit import Record, compiled, helper, record
from contextual_agents.rules import common
from contextual_envs.checks import Floats

PERIOD = 32  # the fewest rounds between fits
SLOPE_WORTH = 2.0  # the conversions that the prior on each slope is worth, for each covariate


@helper
def _solve_lower(factor: Floats, vector: Floats, result: Floats) -> None:
    for j in range(len(vector)):
        result[j] = (vector[j] - dot(factor[j, :j], result)) / factor[j, j]


@helper
def _factorise(matrix: Floats, floor: float) -> None:
    """Cholesky's lower factor, in place. No pivot is below `floor`, except by rounding."""
    for j in range(len(matrix)):
        row = matrix[j, :j]
        _solve_lower(matrix, row, row)
        matrix[j, j] = math.sqrt(max(matrix[j, j] - dot(row, row), floor))


@compiled
class Posterior(NamedTuple):
    """Each arm's regression: the Cholesky factor L of its precision, and L^-1 times its totals."""

    factors: Floats
    whitened: Floats
    noise: Floats
    lever: Floats

    @classmethod
    def new(cls, n_arms: int, size: int) -> Posterior:
        factors, whitened = np.zeros((n_arms, size, size)), np.zeros((n_arms, size))
        return cls(factors, whitened, np.zeros(n_arms), np.zeros(size))

    def predict(self, z: Floats, arm: int) -> tuple[float, float]:
        """The mean at z, and its standard deviation."""
        lever = self.lever
        _solve_lower(self.factors[arm], z, lever)
        return dot(lever, self.whitened[arm]), math.sqrt(self.noise[arm] * dot(lever, lever))


@compiled
class Censored(NamedTuple):
    """Draws a delay law for each arm at each fit, and a mean given that law in each round."""

    laws: DelayLaws
    cohorts: Cohorts
    drawn: Posterior
    expected: Posterior  # kept apart, so that asking for estimates changes no action
    totals: Floats  # arms x features: the sum of reward times z
    arrivals: Floats
    exposures: Floats
    book: Record
    spread: float
    z: Floats
    gram: Floats
    scores: Floats
    chances: Floats

    @classmethod
    def new(cls, n_arms: int, dimension: int, span: int, spread: float) -> Censored:
        size, laws = dimension + 1, DelayLaws.new(n_arms, span)
        arrivals, exposures, scores, chances = np.zeros((4, n_arms))
        return cls(
            laws,
            Cohorts.new(n_arms, size, laws),
            Posterior.new(n_arms, size),
            Posterior.new(n_arms, size),
            np.zeros((n_arms, size)),
            arrivals,
            exposures,
            record(due=0, conversions=0, value=0.0, square=0.0),
            spread,
            np.ones(size),
            np.zeros(size * size),
            scores,
            chances,
        )

    def features(self, x: Floats) -> None:
        for j in range(len(x)):
            self.z[j + 1] = 2 * x[j] - 1

    def played(self, x: Floats, arm: int, round: int, clock: Record) -> None:
        self.features(x)
        self.cohorts.add(self.z, arm, round, clock.round)
        if round < 0:
            self.book.due = 0

    def update(
        self, x: Floats, arm: int, reward: float, round: int, delay: int, clock: Record
    ) -> None:
        self.features(x)
        self.arrivals[arm] += 1
        if reward == 0:
            self.cohorts.settle(self.z, arm, round, clock.round)
            return
        self.laws.add(arm, delay)
        add_scaled(self.totals[arm], reward, self.z)
        self.book.conversions += 1
        self.book.value += reward
        self.book.square += reward * reward

    def choose(self, x: Floats, clock: Record, rng: np.random.Generator) -> int:
        if clock.round >= self.book.due:
            self.book.due = clock.round + max(PERIOD, len(x))
            pooled = self.survey(clock.round)
            for arm in range(len(self.scores)):
                self.laws.weigh(arm, pooled)
                law = common.draw(self.laws.weights, rng)
                self.exposures[arm] = self.laws.fit(arm, pooled, law)
            self.regress(self.drawn, clock.round)
        self.features(x)
        for arm in range(len(self.scores)):
            mean, deviation = self.drawn.predict(self.z, arm)
            self.scores[arm] = mean + self.spread * deviation * rng.standard_normal()
        common.favour_best(self.scores, 0.0, self.chances)
        return common.draw(self.chances, rng)

    def estimates(self, x: Floats, clock: Record, means: Floats) -> None:
        self.fit_expected_laws(clock.round)
        self.regress(self.expected, clock.round)
        self.features(x)
        for arm in range(len(means)):
            means[arm] = self.expected.predict(self.z, arm)[0] if self.arrivals[arm] else np.nan

    def restart(self, clock: Record) -> None:
        self.fit_expected_laws(clock["round"])
        self.cohorts.abandon(self.laws, clock["round"])
        self.book["due"] = 0

    def survey(self, now: int) -> float:
        for arm in range(len(self.scores)):
            self.cohorts.expose(self.laws, arm, now)
        return self.laws.pooled_rate()

    def fit_expected_laws(self, now: int) -> None:
        pooled = self.survey(now)
        for arm in range(len(self.scores)):
            self.laws.weigh(arm, pooled)
            self.exposures[arm] = self.laws.fit(arm, pooled, -1)

    def regress(self, posterior: Posterior, now: int) -> None:
        """Solve sum F(age) z z' theta = sum reward z, shrinking to the rate of all arms."""
        book, size = self.book, len(self.z)
        pooled = (book.conversions + 1) / (self.exposures.sum() + 2)
        value = book.value / book.conversions if book.conversions else 1.0
        square = book.square / book.conversions if book.conversions else 1.0
        level, slope = RATE_WORTH / pooled, SLOPE_WORTH * (size - 1) / pooled
        for arm in range(len(self.scores)):
            factor, whitened = posterior.factors[arm], posterior.whitened[arm]
            self.cohorts.weigh(self.laws, arm, now, self.gram)
            for j in range(size):
                for k in range(j + 1):
                    factor[j, k] = self.gram[j * size + k]
                factor[j, j] += slope if j else level
                whitened[j] = self.totals[arm, j] + (0.0 if j else RATE_WORTH * value)
            rate = (self.laws.conversions[arm].sum() + RATE_WORTH) / factor[0, 0]
            posterior.noise[arm] = rate * (square - min(rate, 0.9) * value * value)
            _factorise(factor, min(level, slope))
            _solve_lower(factor, whitened, whitened)
