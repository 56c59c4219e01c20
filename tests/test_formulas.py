"""Each estimator, rule and index against its slow version in `slow`."""

import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import contextual_agents
import slow
from agent_cases import loop
from contextual_agents import Problem
from contextual_envs import Feedback
from env_cases import make

ARMS = 3
samples = given(
    seed=st.integers(0, 2**32),
    size=st.integers(0, 400),
    dimension=st.sampled_from([1, 2, 3, 5, 64]),
)
quick = settings(max_examples=25, deadline=None, derandomize=True)


def sample(seed, size, dimension):
    rng = np.random.default_rng(seed)
    contexts, arms = rng.random((size, dimension)), rng.integers(ARMS, size=size)
    rewards = np.sin(5 * contexts[:, 0] + arms) + 0.3 * rng.standard_normal(size)
    return (contexts, arms, rewards), rng.random((5, dimension))


def taught(name, data, **params):
    """An agent on the Box [-3, 7] that has learnt `data`, which lies in the unit cube."""
    contexts, arms, rewards = data
    box = gym.spaces.Box(-3, 7, contexts.shape[1:], np.float64)
    problem = Problem(box, gym.spaces.Discrete(ARMS), ARMS)
    agent = contextual_agents.agent_class(name)(problem, 0, **params)
    agent.learn(map(Feedback, range(-len(arms), 0), shown(contexts), arms, rewards, strict=True))
    return agent


def shown(x):
    return 10 * x - 3


def assert_estimates(agent, estimate, data, places, tolerance):
    for x in places:
        expected = slow.each_arm(lambda *own, x=x: estimate(x, *own), *data, ARMS)
        np.testing.assert_allclose(agent.estimates(shown(x)), expected, rtol=0, atol=tolerance)


def bins_at(count):
    return next(bins for bins in range(1, 99) if bins**5 > slow.stage(count))


@pytest.mark.xdist_group("binned-elimination")
@quick
@samples
def test_binned(seed, size, dimension):
    data, places = sample(seed, size, dimension)

    def estimate(x, *own):
        return slow.binned(x, *own, bins_at(size), widen=dimension > 3)

    assert_estimates(taught("binned-elimination", data), estimate, data, places, 1e-12)


@pytest.mark.xdist_group("kernel-eta1")
@quick
@samples
def test_nadaraya_watson(seed, size, dimension):
    data, places = sample(seed, size, dimension)

    def estimate(x, *own):
        return slow.nadaraya_watson(x, *own, 1 / math.log(max(size, 3)))

    tolerance = 1e-9 if dimension > 3 else 1e-3
    assert_estimates(taught("kernel-eta1", data), estimate, data, places, tolerance)


@pytest.mark.xdist_group("local-linear-elimination")
@quick
@samples
def test_local_linear(seed, size, dimension):
    data, places = sample(seed, size, dimension)

    def estimate(x, *own):
        return slow.local_linear(x, *own, slow.half_width(size), 0.1, 12 * (dimension > 3))

    tolerance = 1e-4 if dimension > 3 else 1e-9 if size <= 12 else 5e-3
    assert_estimates(taught("local-linear-elimination", data), estimate, data, places, tolerance)


@pytest.mark.xdist_group("linucb")
@quick
@samples
def test_ridge_and_linucb(seed, size, dimension):
    data, places = sample(seed, size + 20, dimension)
    agent = taught("linucb", data, alpha=3.0, ridge=0.5)
    assert_estimates(agent, lambda x, *own: slow.ridge(x, *own, 0.5)[0], data, places, 1e-8)
    for x in places:

        def bound(*own, x=x):
            mean, leverage = slow.ridge(x, *own, 0.5)
            return mean + 3 * math.sqrt(leverage)

        assert agent.probabilities(shown(x))[slow.each_arm(bound, *data, ARMS).argmax()] == 1


@pytest.mark.xdist_group("lints")
def test_lints_draws_from_the_posterior():
    (contexts, arms, rewards), (x, *_) = data, _ = sample(0, 30, 2)
    agent = taught("lints", data, sigma=2.0)
    means, leverages = np.transpose(
        [slow.ridge(x, contexts[arms == arm], rewards[arms == arm], 1) for arm in range(ARMS)]
    )
    draws = np.random.default_rng(0).normal(means, 2 * np.sqrt(leverages), (100_000, ARMS))
    taken = np.bincount([agent.act(shown(x)) for _ in range(20_000)]) / 20_000
    np.testing.assert_allclose(taken, np.bincount(draws.argmax(axis=1)) / 100_000, atol=0.015)


@pytest.mark.xdist_group("thompson")
def test_thompson_draws_from_the_posterior():
    # N(1, 1/4) beats N(0, 1) with probability Phi(1 / sqrt(1.25)) = 0.8145.
    data = np.zeros((6, 1)), np.array([0, 1, 1, 1, 1, 2]), np.array([0, 1, 1, 1, 1, -99.0])
    agent = taught("thompson", data)
    assert np.mean([agent.act([0.0]) for _ in range(20_000)]) == pytest.approx(0.8145, abs=0.01)


@pytest.mark.xdist_group("ucb")
@pytest.mark.parametrize("name", ["ucb", "per-context-ucb"])
def test_ucb_plays_the_highest_bound(name):
    env = make("LinearTwoArm", covariates=np.linspace(-1, 1, 40), horizon=1500)
    actions, infos = loop(env, contextual_agents.make(name, env, 0))
    seen = {}
    for arm, ((_, context, _, reward, _),) in zip(
        actions, (info["feedback"] for info in infos), strict=True
    ):
        both = seen.setdefault(0 if name == "ucb" else context[0], ([], []))
        t = len(both[0]) + len(both[1])
        bounds = [np.mean(y) + math.sqrt(2 * math.log(t) / len(y)) if y else np.inf for y in both]
        assert bounds[arm] == max(bounds)
        both[arm].append(reward)


@pytest.mark.xdist_group("binned-elimination")
def test_elimination():
    data, _ = sample(1, 150, 1)
    log, kinds = list(zip(*data, strict=True)), set()

    def estimate(x, t):
        past = (column[:t] for column in data)
        return slow.each_arm(lambda *own: slow.binned(x, *own, bins_at(t)), *past, ARMS)

    for t in (3, 10, 17, 20, 35, 70, 150):
        agent = taught("binned-elimination", [column[:t] for column in data], epsilon=0.2)
        for x in np.array([[0.1], [0.45], [0.9]]):
            expected = slow.elimination_chances(estimate, log[:t], x, 0.2)
            np.testing.assert_allclose(agent.probabilities(shown(x)), expected)
            kinds |= set(expected.round(2))
    assert {0, 0.2, 0.5, 1} <= kinds  # eliminated arms, a survivor, joint leaders and a lone one


@pytest.mark.parametrize(
    ("name", "params", "each_other"),
    [
        ("kernel-eta1", {}, 1 / math.log(1101)),
        ("kernel-eta2", {}, 1 / math.log(100)),
        ("kernel-eta1", {"pi": "n^-1/4"}, 1101**-0.25),
        ("kernel-eta2", {"pi": "1/log^2 n"}, 1 / math.log(100) ** 2),
        ("kernel-eta2", {"pi": 0.9}, 1 / ARMS),
        ("binned-epsilon-greedy", {}, 0.025),
    ],
)
def test_randomised_allocation_after_100_rewards_and_1000_lost(name, params, each_other):
    data, (x, *_) = sample(2, 100, 1)
    agent = taught(name, data, **params)
    for _ in range(1000):
        agent.act(shown(x))
    expected = np.full(ARMS, each_other)
    expected[agent.estimates(shown(x)).argmax()] = 1 - (ARMS - 1) * each_other
    np.testing.assert_allclose(agent.probabilities(shown(x)), expected)


def test_eta1_is_eta2_without_delay_and_both_open_with_round_robin():
    env = make("Nonparametric", setup="ramps", horizon=400)
    one, two = (loop(env, contextual_agents.make(f"kernel-eta{i}", env, 0))[0] for i in (1, 2))
    assert list(one[:30]) == [0, 1, 2] * 10
    assert np.mean(one == two) > 0.99  # n is tau + 1, so pi differs by a hair


KM, SIGMA, DELTA = 8, 0.8, 0.05
INDICES = {
    "multi-tucb": lambda g, n, t: g - np.sqrt(2 * SIGMA**2 * np.log(KM * n) / n),
    "multi-hdoc": lambda g, n, t: g - np.sqrt(np.log(t) / (2 * n)),
    "multi-lucb": lambda g, n, t: g - np.sqrt(SIGMA**2 * np.log(4 * KM * n**2 / DELTA) / n),
    "published": lambda g, n, t: g - np.sqrt(SIGMA**2 * np.log(4 * KM * n**2) / (DELTA * n)),
    "multi-apt": lambda g, n, t: np.sqrt(n) * np.abs(g - 0.1),
}


@pytest.mark.parametrize("threshold", [0.5, 1.6])
@pytest.mark.parametrize("rule", INDICES)
def test_good_arm_indices_and_stopping(rule, threshold):
    means = [[0.0, 1.0], [1.1, 0.9], [-0.2, 0.1], [1.0, 1.2]]
    env = make("GoodArm", means=means, thresholds=threshold, sigma=SIGMA, epsilon=0.1)
    name, params = ("multi-lucb", {"published": True}) if rule == "published" else (rule, {})
    actions, _ = loop(env, contextual_agents.make(name, env, 0, delta=DELTA, **params))
    assert list(actions) == slow.good_arm_actions(env, INDICES[rule], DELTA, 0)
