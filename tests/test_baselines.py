"""The baselines, each beside a slow version written from its formula."""

import itertools
import math
from collections import defaultdict

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit

import contextual_agents
from contextual_bench.episode import play, score
from contextual_envs import Feedback
from env_cases import make

BASELINES = ["epsilon-greedy", "logistic-thompson", "squarecb", "abse", "knn-ucb"]


def slopes(n_arms=3, dimension=1, scale=1.0, offset=0.0, **options):
    """Means in [0.1, 0.9] before scaling; the last arm is best on average but not everywhere."""
    starts, ends = np.linspace(0.5, 0.1, n_arms), np.linspace(0.1, 0.9, n_arms)
    return make(
        "Custom",
        means=lambda x: offset + scale * (starts + x[:, :1] ** 0.5 * (ends - starts)),
        low=np.zeros(dimension),
        high=1,
        **{"sigma": 0.1 * scale, "horizon": 300} | options,
    )


def rounds(env, agent):
    """Each context with the rewards observed before it. The agent plays after each is yielded."""
    (context, _), seen = env.reset(seed=0), []
    for _ in range(env.horizon):
        yield context, seen
        context, _, _, _, info = env.step(agent.act(context))
        agent.learn(info["feedback"])
        seen += info["feedback"]


def of_arm(seen, arm):
    own = [item for item in seen if item.arm == arm]
    return np.array([item.context for item in own]), np.array([item.reward for item in own])


def all_observed(seen):
    return len({item.arm for item in seen}) == 3


def reward_range(rewards):
    if set(rewards) <= {0, 1}:
        return 0, 1
    mean, reach = np.mean(rewards), 3 * np.std(rewards)
    return max(min(rewards), mean - reach), min(max(rewards), mean + reach)


def test_epsilon_greedy_follows_its_formula():
    env = slopes(delay="lossy", sigma=1)
    agent = contextual_agents.make("epsilon-greedy", env, 0, epsilon=0.3)
    for x, seen in rounds(env, agent):
        if all_observed(seen):
            best = np.argmax([of_arm(seen, arm)[1].mean() for arm in range(3)])
            assert agent.probabilities(x) == pytest.approx(0.1 + 0.7 * np.eye(3)[best])


@pytest.mark.parametrize("noise", ["bernoulli", "student-t"])
def test_squarecb_follows_its_formula(noise):
    env = slopes(dimension=2, delay="lossy", noise=noise)
    agent = contextual_agents.make("squarecb", env, 0, gamma=2, ridge=0.5)
    for x, seen in rounds(env, agent):
        if len(seen) < 30:
            continue
        means = np.zeros(3)
        for arm in range(3):
            contexts, rewards = of_arm(seen, arm)
            z = np.column_stack([np.ones(len(rewards)), 2 * contexts - 1])
            weights = np.linalg.solve(z.T @ z + np.diag([0, 0.5, 0.5]), z.T @ rewards)
            means[arm] = weights @ np.append(1, 2 * x - 1)
        low, high = reward_range([item.reward for item in seen])
        chances = 1 / (3 + 2 * math.sqrt(3 * len(seen)) * (means.max() - means) / (high - low))
        chances[means.argmax()] += 1 - chances.sum()
        assert agent.probabilities(x) == pytest.approx(chances)


def laplace_step(mean, precision, z, label):
    """Chapelle and Li's Algorithm 3, for a batch of one."""

    def loss(w):
        value = precision @ (w - mean) ** 2 / 2 + np.logaddexp(0, w @ z) - label * (w @ z)
        return value, precision * (w - mean) + (expit(w @ z) - label) * z

    mode = minimize(loss, mean, jac=True, tol=1e-10).x
    return mode, precision + z**2 * expit(mode @ z) * expit(-mode @ z)


@pytest.mark.parametrize(("noise", "ridge"), [("bernoulli", 0.01), ("student-t", 2)])
def test_logistic_thompson_follows_its_formula(noise, ridge):
    env = slopes(dimension=2, delay="lossy", noise=noise, horizon=100)
    agent = contextual_agents.make("logistic-thompson", env, 0, ridge=ridge, alpha=2)
    *_, (x, seen) = rounds(env, agent)
    means, precisions = np.zeros((3, 3)), np.full((3, 3), float(ridge))
    for count, (_, context, arm, reward, _) in enumerate(seen, 1):
        low, high = reward_range([item.reward for item in seen[:count]])
        label = np.clip((reward - low) / (high - low), 0, 1) if high > low else 0.5
        z = np.append(1, 2 * context - 1)
        means[arm], precisions[arm] = laplace_step(means[arm], precisions[arm], z, label)
    z = np.append(1, 2 * x - 1)
    assert agent.estimates(x) == pytest.approx(low + (high - low) * expit(means @ z), abs=1e-5)

    draws = np.random.default_rng(0).normal(means, 2 / np.sqrt(precisions), (100_000, 3, 3))
    expected = np.bincount((draws @ z).argmax(axis=1), minlength=3) / len(draws)
    shares = np.bincount([agent.act(x) for _ in range(10_000)], minlength=3) / 10_000
    assert shares == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(("dimension", "bins"), [(1, 128), (2, 24), (3, 10), (5, None)])
def test_knn_ucb_follows_its_formula(dimension, bins):
    env = slopes(dimension=dimension, delay="lossy", horizon=150)
    agent = contextual_agents.make("knn-ucb", env, 0, theta=3, phi=0.7)
    step = math.sqrt(dimension) / 128
    for x, seen in rounds(env, agent):
        if not all_observed(seen):
            continue
        means, bounds = np.zeros((2, 3))
        for arm in range(3):
            contexts, rewards = of_arm(seen, arm)
            if bins:
                contexts = (np.floor(contexts * bins) + 0.5) / bins
            radii = np.ceil(np.linalg.norm(contexts - x, axis=1) / step) * step
            counts = (radii <= radii[:, None]).sum(axis=1)
            doubts = 0.1 * np.sqrt(3 * math.log(len(seen) + 1) / counts) + 0.7 * radii
            means[arm] = rewards[radii <= radii[doubts.argmin()]].mean()
            bounds[arm] = means[arm] + doubts.min()
        assert agent.estimates(x) == pytest.approx(means)
        assert agent.probabilities(x)[bounds.argmax()] == 1


def test_knn_ucb_keeps_the_latest_rewards_of_many_covariates():
    agent, x = contextual_agents.make("knn-ucb", slopes(dimension=5), 0), np.full(5, 0.5)
    agent.learn([Feedback(i - 1000, x, 0, float(i)) for i in range(1000)])
    assert agent.estimates(x)[0] == np.arange(1000)[-512:].mean()


class SlowABSE:
    """Bins are keyed by depth and corner, and hold each arm's rewards."""

    def __init__(self, dimension, horizon, caution, sigma, lipschitz):
        self.d, self.horizon, self.caution = dimension, horizon, caution
        self.sigma, self.lipschitz = sigma, lipschitz
        side = (3 * math.log(3) / horizon) ** (1 / (dimension + 2))
        self.finest = next(k for k in itertools.count() if 2**-k <= side)
        self.active, self.split = {}, set()
        self.rewards, self.pulls, self.seen = defaultdict(list), defaultdict(int), []

    def bin(self, x):
        arms = {0, 1, 2}
        for depth in itertools.count():
            key = (depth, *np.floor(x * 2**depth))
            arms = self.active.setdefault(key, set(arms))
            if key not in self.split:
                return key

    def candidates(self, x):
        key = self.bin(x)
        fewest = min(self.pulls[key, arm] for arm in self.active[key])
        return {arm for arm in self.active[key] if self.pulls[key, arm] == fewest}

    def learn(self, x, arm, reward):
        key = self.bin(x)
        self.seen.append(reward)
        if arm not in self.active[key]:
            return
        self.rewards[key, arm].append(reward)
        sigma, lipschitz, side = self.sigma, self.lipschitz, 2.0 ** -key[0]
        if sigma is None:
            groups = [np.array(group) for group in self.rewards.values() if group]
            scatter = sum(group.var() * len(group) for group in groups)
            lipschitz = np.ptp(reward_range(self.seen))
            freedom = sum(len(group) - 1 for group in groups)
            sigma = math.sqrt((scatter + lipschitz**2 / 4) / (freedom + 1))

        def radius(count):
            level = max(1, math.log(self.horizon * side**self.d / count))
            return self.caution * sigma * math.sqrt(2 * level / count)

        bias = self.caution * lipschitz * side * math.sqrt(self.d) * (key[0] < self.finest)
        own = {a: self.rewards[key, a] for a in self.active[key] if self.rewards[key, a]}
        spans = {a: (np.mean(r), max(radius(len(r)), bias)) for a, r in own.items()}
        bar = max(mean - reach for mean, reach in spans.values())
        self.active[key] -= {a for a, (mean, reach) in spans.items() if mean + reach < bar}
        turns = sum(len(self.rewards[key, a]) for a in self.active[key]) // len(self.active[key])
        if len(self.active[key]) > 1 and turns and radius(turns) < bias:
            self.split.add(key)


@pytest.mark.parametrize(
    ("dimension", "caution", "sigma", "lipschitz"),
    [(1, 1, None, None), (1, 4, 0.05, 0.05), (2, 1, 0.2, 0.1)],
)
def test_abse_follows_its_formula(dimension, caution, sigma, lipschitz):
    env = slopes(dimension=dimension, delay="lossy", horizon=900)
    params = {"caution": caution, "sigma": sigma, "lipschitz": lipschitz}
    agent = contextual_agents.make("abse", env, 0, **params)
    slow, (x, _) = SlowABSE(dimension, env.horizon, **params), env.reset(seed=0)
    for _ in range(env.horizon):
        assert set(np.flatnonzero(agent.probabilities(x))) == slow.candidates(x)
        arm = agent.act(x)
        slow.pulls[slow.bin(x), arm] += 1
        x, _, _, _, info = env.step(arm)
        agent.learn(info["feedback"])
        for item in info["feedback"]:
            slow.learn(item.context, item.arm, item.reward)
    assert len(slow.split) > 1
    assert min(map(len, slow.active.values())) == 1


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e9), (1e9, 0), (1e-9, 0), (1000, -5000)])
@pytest.mark.parametrize("name", ["logistic-thompson", "squarecb", "abse"])
def test_the_rewards_units_do_not_matter(name, scale, offset):
    def regret(name, **units):
        env = slopes(horizon=5000, **units)
        return score(env, contextual_agents.make(name, env, 0), 0).final["regret"]

    scaled = regret(name, scale=scale, offset=offset) / scale
    assert scaled == pytest.approx(regret(name), rel=0.1)
    assert scaled < 0.25 * 5000 * 0.19  # uniform play loses 0.19 a round


@pytest.mark.parametrize(("n_arms", "dimension"), [(1, 1), (1000, 3), (3, 1000)])
@pytest.mark.parametrize("name", BASELINES)
def test_extreme_sizes(name, n_arms, dimension):
    env = slopes(n_arms, dimension, horizon=150)
    agent = contextual_agents.make(name, env, 0)
    arms = np.concatenate([stretch.arms for stretch in play(env, agent, 0)])
    assert len(set(arms)) >= min(n_arms, 100)


@pytest.mark.parametrize(
    ("name", "keyword", "value"),
    [
        ("epsilon-greedy", "epsilon", 1.5),
        ("squarecb", "gamma", -1),
        ("logistic-thompson", "ridge", 0),
        ("logistic-thompson", "alpha", math.nan),
        ("abse", "beta", 0),
        ("abse", "horizon", 0),
        ("abse", "lipschitz", -1),
        ("knn-ucb", "phi", "1"),
    ],
)
def test_a_bad_parameter_is_named(name, keyword, value):
    with pytest.raises(ValueError, match=keyword):
        contextual_agents.make(name, slopes(), **{keyword: value})
