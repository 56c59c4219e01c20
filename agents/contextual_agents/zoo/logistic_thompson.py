import math
from typing import Any, NamedTuple

import numpy as np

from contextual_agents.algebra import dot
from contextual_agents.estimators.reward_range import RewardRange
from contextual_agents.jit import Record, compiled, helper
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules import common
from contextual_agents.shell import CompiledAgent
from contextual_envs import checks
from contextual_envs.checks import Floats


@helper
def logistic(score: float) -> float:
    return 0.5 + 0.5 * math.tanh(score / 2)


@helper
def posterior_mode(mean: float, variance: float, label: float) -> float:
    """The score s = mean + variance (label - logistic(s)), by Newton's method.

    The equation's only inflection is at 0, so from there the steps never overshoot.
    """
    score = 0.0
    for _ in range(100):
        chance = logistic(score)
        step = (mean + variance * (label - chance) - score) / (1 + variance * chance * (1 - chance))
        score += step
        if abs(step) < 1e-7:
            break
    return score


@compiled
class LogisticSampling(NamedTuple):
    weights: Floats  # arms x (covariates, intercept)
    variances: Floats
    counts: Floats
    rewards: RewardRange
    alpha: float
    features: Floats
    squares: Floats
    scores: Floats
    chances: Floats

    def look(self, x: Floats) -> None:
        for j in range(len(x)):
            self.features[j] = 2 * x[j] - 1
            self.squares[j] = self.features[j] ** 2

    def choose(self, x: Floats, clock: Record, rng: np.random.Generator) -> int:
        self.look(x)
        # Drawing the score has the same law as drawing each weight.
        for arm in range(len(self.scores)):
            spread = self.alpha * math.sqrt(dot(self.variances[arm], self.squares))
            mean = dot(self.weights[arm], self.features)
            self.scores[arm] = mean + spread * rng.standard_normal()
        common.favour_best(self.scores, 0.0, self.chances)
        return common.draw(self.chances, rng)

    def update(
        self, x: Floats, arm: int, reward: float, round: int, delay: int, clock: Record
    ) -> None:
        self.look(x)
        self.rewards.add(reward)
        self.counts[arm] += 1
        weights, variances = self.weights[arm], self.variances[arm]
        label, mean = self.rewards.position(reward), dot(weights, self.features)
        chance = logistic(posterior_mode(mean, dot(variances, self.squares), label))
        for j in range(len(weights)):
            weights[j] += (label - chance) * variances[j] * self.features[j]
            variances[j] /= 1 + variances[j] * self.squares[j] * chance * (1 - chance)

    def estimates(self, x: Floats, clock: Record, means: Floats) -> None:
        self.look(x)
        book = self.rewards.book
        for arm in range(len(means)):
            chance = logistic(dot(self.weights[arm], self.features))
            means[arm] = book.low + book.width * chance if self.counts[arm] else np.nan


@register("logistic-thompson")
class LogisticThompson(CompiledAgent):
    """Thompson sampling on a logistic regression for each arm (Chapelle and Li, 2011).

    The features are an intercept and the context scaled to [-1, 1]. Weights start as independent
    N(0, 1 / `ridge`). A reward moves them to the posterior's mode and adds z^2 p (1 - p) to the
    precision of a weight whose feature is z. `alpha` multiplies the draws' standard deviations.

    Departures: each batch is one reward. Unless rewards are 0 or 1, the label is the fraction at
    which a reward lies in their range: that seen so far, within three standard deviations of
    their mean.
    """

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        alpha: float = 1.0,
        ridge: float = 1.0,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        alpha = checks.number("alpha", alpha, 0, 1e6)
        shape = problem.n_arms, problem.dimension + 1
        prior = np.zeros(shape), np.full(shape, 1 / checks.number("ridge", ridge, 1e-4, 1e12))
        counts, scores, chances = np.zeros((3, problem.n_arms))
        features, squares = np.ones((2, shape[1]))
        scratch = features, squares, scores, chances
        self.start(LogisticSampling(*prior, counts, RewardRange.new(), alpha, *scratch))
