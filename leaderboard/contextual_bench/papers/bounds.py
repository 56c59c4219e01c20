"""The papers' lower bounds, and the condition under which Goldenshluger and Zeevi's applies."""

import math
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from contextual_envs import checks
from contextual_envs.problems.good_arm import GoodArm
from contextual_envs.problems.linear_two_arm import LinearTwoArm


def oracle_excites(theta: Sequence[float], covariates: Sequence[float] | str = (-1, 1)) -> bool:
    """Whether the oracle of this `LinearTwoArm` pulls each arm at two or more values of x.

    That is persistent excitation (Definition 1). A value at which the arms tie serves both.
    """
    env = LinearTwoArm(theta, covariates=covariates)
    intercept, slope = env.theta[:2] - env.theta[2:]
    if env.atoms is None:
        return bool(abs(intercept) < abs(slope) or intercept == slope == 0)
    leads = intercept + slope * np.unique(env.atoms)
    return bool(min((leads >= 0).sum(), (leads <= 0).sum()) >= 2)


def inferior_pulls_bound(rounds: ArrayLike, eta: float = 0.5, sigma: float = 1.0) -> Any:
    """The fewest inferior pulls that any policy can expect on the worse of the worst-case pair.

    Inequality (12), S >= n exp(-a S) / 4 with a = 2 eta^2 / sigma^2, solved by Lambert's W.
    """
    rate = 2 * (checks.positive("eta", eta) / checks.positive("sigma", sigma)) ** 2
    counts = checks.finite_array("rounds", rounds, 0, 1)
    if (counts < 0).any():
        raise ValueError(f"rounds must be at least 0, not {rounds!r}.")
    return special.lambertw(rate * counts / 4).real / rate


def good_arm_bound(env: gym.Env, delta: float = 0.005) -> float:
    """The fewest pulls that an agent with error rate `delta` can expect on this `GoodArm`.

    Jiang et al.'s Theorem 12: (ln(1 / 2 delta) - delta) / D, where D is the largest, over good
    arms, of the smallest divergence between an objective's mean and its threshold. The theorem has
    Bernoulli rewards and epsilon = 0. We add the Gaussian divergence, and relax the thresholds by
    epsilon. With no such arm, each must be told apart from a good one, and these costs add up.
    """
    problem, delta = env.unwrapped, checks.number("delta", delta, 0, 0.25, "(]")
    if not isinstance(problem, GoodArm) or problem.noise.law not in ("bernoulli", "gaussian"):
        raise ValueError("This bound needs a GoodArm env with Bernoulli or Gaussian noise.")
    evidence, acceptable = math.log(1 / (2 * delta)) - delta, problem.gaps <= problem.epsilon
    means, thresholds, signs = problem.means, problem.thresholds, problem.signs
    if not acceptable.any():
        failing = signs * (thresholds - means) > 0
        divergences = np.where(failing, _divergence(problem, thresholds), 0).sum(axis=1)
        return float((evidence / divergences).sum())
    if not (problem.gaps <= 0).any():
        raise ValueError("This bound does not cover an env whose best arm is only epsilon-good.")
    relaxed = thresholds - signs * problem.epsilon
    divergence = _divergence(problem, relaxed)[acceptable].min(axis=1).max()
    return float(evidence / divergence) if divergence else math.inf


def _divergence(problem: GoodArm, others: Any) -> Any:
    """Kullback and Leibler's, from each arm's objectives to rewards with these other means."""
    means = problem.means
    if problem.noise.binary:
        return special.rel_entr(means, others) + special.rel_entr(1 - means, 1 - others)
    with np.errstate(divide="ignore", invalid="ignore"):  # without noise, one pull tells all
        return np.nan_to_num((means - others) ** 2 / (2 * problem.noise.sigma**2), nan=np.inf)
