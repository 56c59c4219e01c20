"""`censored-thompson`: its evidence against a slow twin and the truth, and its regret."""

import gymnasium as gym
import numpy as np
import pytest

import contextual_agents
from agent_cases import loop
from contextual_agents import CensoredThompson, Problem
from contextual_bench.episode import play, score
from contextual_envs import Feedback, delays
from env_cases import make

pytestmark = pytest.mark.xdist_group("censored-thompson")


def agent_for(window, n_arms=2, dimension=1, **params):
    spaces = gym.spaces.Box(-1, 1, (dimension,), float), gym.spaces.Discrete(n_arms)
    return CensoredThompson(Problem(*spaces, n_arms, window=window), 0, **params)


def tell(agent, contexts, arms, rewards, waits):
    """A log that ends now: whatever is due later is pending."""
    for round, (x, arm, reward, wait) in enumerate(
        zip(contexts, arms, rewards, waits, strict=True), -len(arms)
    ):
        agent.recall(round, x, arm)
        if round + wait < 0:
            agent.learn([Feedback(round, x, arm, float(reward), int(wait))])


def tell_conversions(agent, size, rate, wait, value=1.0):
    rng, window = np.random.default_rng(0), agent.problem.window
    contexts, arms = rng.uniform(-1, 1, (size, 1)), np.arange(size) % 2
    waits = wait(rng, arms)
    converted = (rng.random(size) < rate(contexts[:, 0], arms)) & (waits <= window)
    tell(agent, contexts, arms, value * converted, np.where(converted, waits, window))


LAWS = {
    "geometric": lambda rng, arms: rng.geometric(np.where(arms, 1 / 5000, 1 / 200)),
    "constant": lambda rng, arms: np.where(arms, 5000, 200),
    "two peaks": lambda rng, arms: np.where(arms, rng.choice([50, 9000], len(arms)), 200),
}


@pytest.mark.parametrize("law", LAWS)
def test_recovers_the_rates_before_any_window_has_closed(law):
    agent = agent_for(20_000)
    tell_conversions(agent, 19_000, lambda x, arm: 0.2 + 0.1 * arm * (1 + x), LAWS[law])
    # Only successes have arrived, and counting silence as failure would give about 0.22 for 0.3.
    assert agent.estimates([0.0]) == pytest.approx([0.2, 0.3], abs=0.025)
    assert agent.estimates([1.0]) == pytest.approx([0.2, 0.4], abs=0.04)


@pytest.mark.parametrize("value", [1e-9, 1e9, -3.0])
def test_estimates_follow_the_value_of_a_conversion(value):
    unit, scaled = agent_for(500), agent_for(500)
    log = 1500, lambda x, arm: 0.2 + 0.1 * x, lambda rng, arms: rng.geometric(0.01, len(arms))
    tell_conversions(unit, *log)
    tell_conversions(scaled, *log, value)
    assert scaled.estimates([0.3]) / value == pytest.approx(unit.estimates([0.3]))


def test_once_all_is_known_it_is_ridge_regression_towards_the_pooled_rate():
    rng = np.random.default_rng(1)
    contexts, arms = rng.uniform(-1, 1, (300, 3)), np.arange(300) % 2
    rewards = 1.0 * (rng.random(300) < 0.3)
    agent = agent_for(0, dimension=3)
    tell(agent, contexts, arms, rewards, np.zeros(300))
    pooled, at = (rewards.sum() + 1) / 302, np.array([1, 0.5, -0.2, 0.9])
    for arm in (0, 1):
        z = np.column_stack([np.ones(150), contexts[arms == arm]])
        precision = z.T @ z + np.diag([2, 6, 6, 6]) / pooled
        theta = np.linalg.solve(precision, z.T @ rewards[arms == arm] + [2, 0, 0, 0])
        assert agent.estimates(at[1:])[arm] == pytest.approx(at @ theta)


@pytest.mark.parametrize("window", [7, 100, 1000])
def test_cohorts_weigh_like_one_decision_at_a_time(window):
    env = make("Conversions", rates=(0.2, 0.6), window=window, horizon=2500)
    agent = contextual_agents.make("censored-thompson", env, 0)
    stretches = list(play(env, agent, 0))
    arms = np.concatenate([stretch.arms for stretch in stretches])
    z = np.column_stack([np.ones(2500), np.concatenate([s.contexts for s in stretches])])
    agent.estimates([0, 0])
    laws, total = agent.rule.laws, np.zeros(9)
    for arm in range(4):
        weights = np.array([laws.cdf(arm, 2500 - t) for t in range(2500)]) * (arms == arm)
        agent.rule.cohorts.weigh(laws, arm, 2500, total)
        assert total == pytest.approx(((z.T * weights) @ z).ravel(), abs=1)


def test_an_early_zero_counts_in_full():
    agent = agent_for(10_000)
    tell(agent, np.zeros((1000, 1)), np.arange(1000) % 2, np.zeros(1000), np.zeros(1000))
    assert agent.estimates([0.0]) == pytest.approx([2 / (500 + 2 * 1002)] * 2)


def test_a_new_episode_keeps_the_evidence_of_pending_decisions():
    agent = agent_for(2000)
    tell_conversions(agent, 1900, lambda x, arm: 0.3, lambda r, a: r.geometric(0.002, len(a)))
    before = agent.estimates([0.5])
    agent.begin_episode()
    assert agent.estimates([0.5]) == pytest.approx(before)


def test_both_routes_agree_and_estimates_change_nothing():
    env = make("Conversions", rates=(0.1, 0.4), horizon=2000)
    asked = contextual_agents.make("censored-thompson", env, 0)
    act = asked.act
    asked.act = lambda context: (asked.estimates(context), act(context))[1]
    fast = play(env, contextual_agents.make("censored-thompson", env, 0), 0)
    assert np.concatenate([s.arms for s in fast]).tolist() == loop(env, asked)[0].tolist()


def test_passes_check_agent_with_a_window():
    contextual_agents.check_agent("censored-thompson", window=50)


def test_has_under_half_the_regret_of_an_agent_that_ignores_pending_decisions():
    env = make("Conversions")

    def regret(name):
        return sum(
            score(env, contextual_agents.make(name, env, seed), seed).final["regret"]
            for seed in range(4)
        )

    assert regret("censored-thompson") < regret("lints") / 2


def test_without_a_window_it_is_lints():
    env = make("SineSixArm", horizon=300, delay="short")
    ours, lints = (contextual_agents.make(n, env, 0) for n in ("censored-thompson", "lints"))
    assert np.array_equal(loop(env, ours)[0], loop(env, lints)[0])


@pytest.mark.parametrize(
    "options",
    [
        {"rates": (0, 0)},
        {"rates": (1, 1), "delay": 0},
        {"window": 10**9, "delay": delays.Constant(10**8)},
        {"window": 0, "rates": (0.5, 0.5)},
        {"dimension": 60, "rates": (0.5, 0.5), "delay": 3},
    ],
)
def test_identical_arms_all_stay_in_play(options):
    env = make("Conversions", horizon=3000, **options)
    agent = contextual_agents.make("censored-thompson", env, 0)
    arms = np.concatenate([stretch.arms for stretch in play(env, agent, 0)])
    assert np.isfinite(agent.rule.scores).all() and np.bincount(arms, minlength=4).min() > 30


def test_bad_settings_and_absurd_sizes_are_refused():
    with pytest.raises(ValueError, match="window must be"):
        contextual_agents.make("censored-thompson", make("Conversions"), window=-1)
    with pytest.raises(ValueError, match="Arms x"):
        agent_for(100, n_arms=1000, dimension=5000)
