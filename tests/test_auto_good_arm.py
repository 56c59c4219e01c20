"""`auto-good-arm` beside a slow version written from docs/good-arm.md, and its guarantee."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr

import contextual_agents
from contextual_bench.episode import play, score
from env_cases import make

NAME = "auto-good-arm"
SIZES = 4 / np.sqrt(2) ** np.arange(32)


def finals(runs, name=NAME, delta=0.005, **options):
    env = make("GoodArm", **options)
    agents = (contextual_agents.make(name, env, seed, delta=delta) for seed in range(runs))
    return [score(env, agent, seed).final for seed, agent in enumerate(agents)]


def mean_pulls(runs, name=NAME, **options):
    results = finals(runs, name, **options)
    assert np.mean([final["outcome"] == "correct" for final in results]) > 0.97
    return np.mean([final["pulls"] for final in results])


class Slow:
    """Holds each bet's worth, and multiplies it at every reward."""

    def __init__(self, env, delta):
        self.env, (n_arms, objectives) = env, env.means.shape
        self.sigma = env.noise.sigma
        weights = np.minimum((SIZES / 0.05) ** 2, (SIZES / 0.05) ** -0.25)
        weights = 0.82 * weights / weights.sum() + 0.09 * (SIZES > 2.5)
        stake = against = delta / n_arms * weights
        self.purse = 0 * weights
        if env.goal == "one" and n_arms > 3:
            against, self.purse = 0.3 * delta * weights, 0.7 * delta * weights * 0.8 * (SIZES < 0.9)
            stake = (0.7 * delta * weights - self.purse) / (n_arms - 1)
        self.bets_for = np.tile(stake, (n_arms, objectives, 1))
        self.bets_against = np.tile(against / objectives, (n_arms, objectives, 1))
        self.passed = np.zeros((n_arms, objectives), bool)
        self.sums, (self.counts, self.pulls) = np.zeros(env.means.shape), np.zeros((2, n_arms))
        self.open, self.good = set(range(n_arms)), set()

    def actions(self):
        n_arms = len(self.counts)
        if self.good or not self.open:
            return {n_arms + arm for arm in self.good} or {2 * n_arms}
        counts = np.maximum(self.counts, 1)
        z = self.sums / np.sqrt(counts)[:, None]
        effort = self.pulls + 0.5 * (self.counts == 0)
        index = effort / (1 + z.min(axis=1).clip(0)) ** 2 / np.sqrt(ndtr(z).prod(axis=1))
        least = min(index[arm] for arm in self.open)
        return {arm for arm in self.open if index[arm] <= least * (1 + 1e-9)}

    def learn(self, arm, reward):
        if arm not in self.open:
            return
        lead = self.env.signs * (reward - self.env.thresholds) / self.sigma
        excess = lead + self.env.epsilon / self.sigma
        self.counts[arm] += 1
        self.sums[arm] += excess
        self.bets_for[arm] *= np.exp(np.outer(excess, SIZES) - SIZES**2 / 2)
        self.bets_against[arm] *= np.exp(np.outer(-lead, SIZES) - SIZES**2 / 2)
        self.passed[arm] |= self.bets_for[arm].sum(axis=1) >= 1
        if self.passed[arm].all():
            self.good.add(arm)
            self.open.remove(arm)
        elif (self.bets_against[arm].sum(axis=1) >= 1)[~self.passed[arm]].any():
            self.open.remove(arm)
        elif np.log2(self.counts[arm]).is_integer():
            due = np.isin((self.counts[arm] * SIZES**2).round(6), [0.5, 1, 2])
            self.bets_for[arm] += due * self.purse / 2
            self.purse -= due * self.purse / 2


MEANS = np.array([[0.2, 0.5], [0.9, 0.1], [0.8, 0.9], [0.3, -0.1], [1.0, 0.0]])


@pytest.mark.parametrize("delay", [0, "lossy", 40])
@pytest.mark.parametrize(
    ("means", "goal"), [(MEANS, "one"), (MEANS, "all"), (MEANS[:3], "one"), (MEANS - 1, "one")]
)
def test_follows_its_formulas(means, goal, delay):
    ways = {"directions": ["at-least", "at-most"], "sigma": [1, 0.7], "epsilon": 0.05}
    env = make("GoodArm", means=means, thresholds=0.5, goal=goal, delay=delay, **ways)
    for seed in range(3):
        agent, slow = contextual_agents.make(NAME, env, seed, delta=0.02), Slow(env, 0.02)
        (context, _), done = env.reset(seed=seed), False
        while not done:
            action = agent.act(context)
            assert action in slow.actions()
            if action < env.n_arms:
                slow.pulls[action] += 1
            slow.good.discard(action - env.n_arms)
            context, _, done, _, info = env.step(action)
            agent.learn(info["feedback"])
            for item in info["feedback"]:
                slow.learn(item.arm, item.reward)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.integers(1, 60), st.integers(1, 5), st.floats(1e-9, 0.9), st.sampled_from(["one", "all"]))
def test_the_stakes_meet_the_proofs_budget(n_arms, objectives, delta, goal):
    env = make("GoodArm", means=np.zeros((n_arms, objectives)), thresholds=0, goal=goal)
    test = contextual_agents.make(NAME, env, delta=delta).rule.test
    stake, purse = test.stakes.sum(axis=2).max(), test.purse.sum()
    against = objectives * test.against.sum()
    if goal == "all":
        spent = purse + n_arms * max(stake, against)
    else:
        spent = purse + (n_arms - 1) * stake + max(stake, against)
    assert spent == pytest.approx(delta)


@pytest.mark.parametrize("goal", ["one", "all"])
def test_errs_less_often_than_delta_on_the_boundary(goal):
    means = [-0.500001] * 5 + [0.0]
    results = finals(400, delta=0.2, means=means, thresholds=0, epsilon=0.5, goal=goal, delay=5)
    outcomes = [final["outcome"] for final in results]
    assert "timeout" not in outcomes
    assert 0 < outcomes.count("wrong") < 0.2 * 400


def test_needs_far_fewer_pulls_than_the_published_multi_tucb():
    assert mean_pulls(100, instance="synthetic") < 37889 / 3
    assert mean_pulls(400, instance="medical") < 1512 / 2.3


@pytest.mark.parametrize(
    ("means", "factor"), [([-0.3] * 10, 2), ([-0.3] * 99 + [0.3], 2), ([3] * 10, 1), ([-3] * 4, 1)]
)
def test_beats_multi_tucb(means, factor):
    options = {"means": means, "thresholds": 0}
    assert factor * mean_pulls(100, **options) < mean_pulls(100, "multi-tucb", **options)


@pytest.mark.parametrize("sigma", [0, 1e-200])
def test_one_reward_settles_an_arm_without_noise(sigma):
    means = [[0.7, 0.3], [0.7, 0.31], [0.69, 0.1], [0.9, 0.2], [1e50, 1e50]]
    ways = ["at-least", "at-most"]
    options = {"thresholds": [0.7, 0.3], "directions": ways, "sigma": sigma, "goal": "all"}
    assert finals(1, means=means, **options) == [{"pulls": 5, "outcome": "correct"}]


def test_an_exact_objective_rules_arms_out_beside_a_noisy_one():
    means = [[5.0, 1.1], [0.4, 1.0], [5.0, 2.0], [-0.4, 0.0]]
    ways = {"directions": ["at-least", "at-most"], "sigma": [1, 0], "epsilon": 0}
    env = make("GoodArm", means=means, thresholds=[0, 1], goal="all", **ways)
    stretches = list(play(env, contextual_agents.make(NAME, env, 0), 0))
    actions = np.bincount(np.concatenate([stretch.arms for stretch in stretches]))
    assert stretches[-1].correct
    assert actions[[0, 2, 4, 5, 6, 7]].tolist() == [1, 1, 0, 1, 0, 0]


def test_an_arm_that_never_reports_does_not_starve_the_others():
    delay = {"kind": "per-arm", "delays": [10**9, 0, 0]}
    assert mean_pulls(200, means=[0, -0.5, 0.5], thresholds=0, delay=delay) < 300


def test_pulls_are_spread_while_rewards_are_pending():
    env = make("GoodArm", instance="medical", delay=1000, horizon=500)
    (stretch,) = play(env, contextual_agents.make(NAME, env, 0), 0)
    assert np.bincount(stretch.arms).tolist() == [100] * 5
