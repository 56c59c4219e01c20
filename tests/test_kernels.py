"""The fast kernel estimates against their formulas, and the adaptive exploration rules."""

import math

import gymnasium as gym
import numpy as np
import pytest

from contextual_agents import Problem, agent_class
from contextual_envs import Feedback

GROUPS = {"gaussian": "kernel-eta1", "local-linear": "local-linear-elimination"}
SHAPES = {
    "smooth": lambda x: np.sin(4 * x.sum(axis=1)),
    "rough": lambda x: 2 * np.sin(20 * np.pi * x[:, 0]) * x[:, -1],
    "spike": lambda x: np.interp(x[:, 0], [0.5, 0.502, 0.503, 0.505], [0, 200, 200, 0]) * x[:, -1],
}


def taught(name, contexts, arms, rewards, **params):
    n_arms = max(arms) + 1
    box = gym.spaces.Box(0, 1, (len(contexts[0]),), np.float64)
    agent = agent_class(name)(Problem(box, gym.spaces.Discrete(n_arms), n_arms), 0, **params)
    rows = zip(np.array(contexts, float), arms, np.array(rewards, float).tolist(), strict=True)
    agent.learn([Feedback(-1 - index, *row) for index, row in enumerate(rows)])
    return agent


def formula(kernel, u, y):
    """The estimate from each reward's offset u, in bandwidths."""
    distances = (u**2).sum(axis=1)
    weights, window = np.maximum(0, 1 - distances), np.abs(u).max(axis=1) <= 1
    if kernel == "local-linear":
        z = np.column_stack([np.ones(len(u)), u])
        penalty = np.diag([0] + [0.1] * u.shape[1])
        return np.linalg.solve(z.T * weights @ z + penalty, z.T * weights @ y)[0]
    if kernel == "gaussian":
        weights = np.exp(-distances / 2)
    elif kernel == "uniform" or weights.sum() < 0.01 * window.sum():
        weights = window
    return weights @ y / weights.sum()


@pytest.mark.parametrize(
    ("kernel", "dimension"),
    [
        pytest.param(
            kernel, dimension, marks=pytest.mark.xdist_group(GROUPS.get(kernel, "compact"))
        )
        for kernel in ("gaussian", "epanechnikov", "uniform", "local-linear")
        for dimension in (1, 2, 3)
    ],
)
def test_estimates_are_within_one_percent_of_the_sd(kernel, dimension):
    # So dense that the summaries are in use. The edge of the data, past which a local line
    # extrapolates, is the hard case.
    rng, size = np.random.default_rng(dimension), 8000
    span = {1: 0.55, 2: 0.12, 3: 0.06}[dimension]
    contexts = 0.53 - min(span, 0.53) * rng.random((size, dimension))
    arms = (np.arange(size) % 10 == 0).astype(int)
    for shape in SHAPES.values():
        rewards = shape(contexts) + 0.5 * rng.standard_normal(size)
        if kernel == "local-linear":
            agent = taught(
                "local-linear-elimination", contexts, arms.tolist(), rewards, bandwidth=1
            )
            width = 8192**-0.2
        else:
            agent = taught("kernel-eta1", contexts, arms.tolist(), rewards, kernel=kernel)
            width = 1 / math.log(size)
        errors = []
        for x in contexts[:80] + width * rng.uniform(-1, 1, (80, dimension)) / dimension**0.5:
            x = x.clip(0, 1)
            for arm, estimate in enumerate(agent.estimates(x)):
                u = (contexts[arms == arm] - x) / width
                if (u**2).sum(axis=1).min() < 0.8**2:
                    errors.append(abs(estimate - formula(kernel, u, rewards[arms == arm])))
        assert len(errors) > 100
        assert np.max(errors) < 0.01 * rewards.std()


@pytest.mark.xdist_group("compact")
@pytest.mark.parametrize(("c5", "expected"), [(0.01, 0.36 / 0.55), (0.3, 0.5)])
def test_thin_weights_fall_back_to_the_uniform_kernel(c5, expected):
    # The weights are 1 - 0.8^2 = 0.36 and 1 - 0.9^2 = 0.19, so their mean is 0.275.
    params = {"kernel": "epanechnikov", "bandwidth": 0.1, "c5": c5}
    agent = taught("kernel-eta1", [[0.58], [0.41], [0.9]], [0, 0, 0], [1, 0, 7], **params)
    assert agent.estimates([0.5]) == pytest.approx([expected])
    assert np.isnan(agent.estimates([0.1])).all()


@pytest.mark.xdist_group("compact")
def test_a_crowd_in_the_windows_corner_counts_equally():
    contexts = [[0.59, 0.59]] * 300 + [[0.41, 0.41]] * 100 + [[0.5, 0.5]]
    rewards = [1] * 300 + [0] * 101
    params = {"kernel": "epanechnikov", "bandwidth": 0.1}
    agent = taught("kernel-eta1", contexts, [0] * 401, rewards, **params)
    assert agent.estimates([0.5, 0.5]) == pytest.approx([300 / 401])


@pytest.mark.xdist_group("compact")
@pytest.mark.parametrize("kernel", ["epanechnikov", "uniform"])
def test_many_covariates_follow_the_formula_or_take_the_nearest_reward(kernel):
    rng = np.random.default_rng(0)
    contexts, rewards = 0.4 * rng.random((300, 6)), rng.standard_normal(300)
    agent = taught("kernel-eta1", contexts, [0] * 300, rewards, kernel=kernel, bandwidth=0.25)
    for x in contexts[:20]:
        assert agent.estimates(x)[0] == pytest.approx(
            formula(kernel, (contexts - x) / 0.25, rewards)
        )
    assert agent.estimates(np.ones(6))[0] == rewards[((1 - contexts) ** 2).sum(axis=1).argmin()]


def exploration(name, x, **params):
    """Arm 1 leads by 1 at x = 0.2 and by 0.02 at 0.8; 100 rewards are in, 900 outstanding."""
    contexts = [[0.2]] * 90 + [[0.8]] * 10
    rewards = [0, 1] * 45 + [0, 0.02] * 5
    agent = taught(name, contexts, [0, 1] * 50, rewards, bandwidth=0.05, **params)
    for _ in range(900):
        agent.act([x])
    return agent.probabilities([x])[0]


@pytest.mark.parametrize(
    ("name", "keyword", "limit"),
    [
        pytest.param(*case, marks=pytest.mark.xdist_group(case[0]))
        for case in [
            ("kernel-adaptive1", "lambda1", 5 / math.log(1001)),
            # The rewards' variance is 0.45002 - 0.451^2, and each arm has a weight of 5.
            ("kernel-adaptive2", "lambda2", 0.02 / math.sqrt((0.45002 - 0.451**2) * 2 / 5)),
        ]
    ],
)
def test_adaptive_rules_switch_at_their_threshold(name, keyword, limit):
    by_round, by_rewards = pytest.approx(1 / math.log(1001)), pytest.approx(1 / math.log(100))
    assert exploration(name, 0.8, **{keyword: 0.98 * limit}) == by_round
    assert exploration(name, 0.8, **{keyword: 1.02 * limit}) == by_rewards
    assert exploration(name, 0.2, **{keyword: 1.02 * limit}) == by_round


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("kernel-eta1", {"kernel": "epanechnikof"}, "Did you mean 'epanechnikov'"),
        ("kernel-eta2", {"c5": 0}, "c5"),
        ("kernel-adaptive1", {"lambda1": -1}, "lambda1"),
        ("kernel-adaptive2", {"lambda2": math.nan}, "lambda2"),
    ],
)
def test_bad_settings_are_named(name, params, message):
    with pytest.raises(ValueError, match=message):
        taught(name, [[0.5]], [0], [0], **params)
