"""`auto`: its algebra against dense Gaussian-process formulas, then its behaviour."""

import pickle

import numpy as np
import pytest
from scipy.stats import multivariate_normal

import contextual_agents
from agent_cases import loop
from contextual_agents.gp import basis, local, series
from contextual_agents.gp.posterior import Posterior, Rewards
from contextual_agents.jit import native
from contextual_bench.episode import play, score
from contextual_envs import Feedback
from env_cases import make


def waves(x):
    return np.column_stack([np.sin(6 * x[:, 0]), np.cos(5 * x[:, 1]), 2 * x[:, 0] * x[:, 1] - 0.3])


def custom(means=waves, d=2, **options):
    defaults = {"sigma": 0.3, "horizon": 2000}
    return make("Custom", means=means, low=[0] * d, high=1, **defaults | options)


def run(env, seed=0):
    agent = contextual_agents.make("auto", env, seed)
    stretches = list(play(env, agent, seed))
    arms, regrets = (
        np.concatenate([getattr(s, k) for s in stretches]) for k in ("arms", "regrets")
    )
    return agent, arms, regrets


def some_rewards(sizes=(30, 20, 9)):
    rng = np.random.default_rng(0)
    contexts = [rng.random((n, 2)) for n in sizes]
    return [
        Rewards(arm, x, waves(x)[:, arm] + rng.normal(0, 0.2, len(x)), rng.uniform(0.5, 2, len(x)))
        for arm, x in enumerate(contexts)
    ]


UNIT = np.array([[0.0, 1.0], [0.0, 1.0]])


def test_features_are_orthonormal_and_start_with_the_line():
    terms = np.array([(0, degree, 0, 0) for degree in range(20)] + [(0, 1, 1, 1)])
    x = np.random.default_rng(0).random((200_000, 2))
    features = basis.design(basis.make_basis(terms, UNIT), x)
    assert np.allclose(features.T @ features / len(x), np.eye(21), atol=0.03)
    assert np.allclose(features[:, 1], 3**0.5 * (2 * x[:, 0] - 1), atol=0.01)


def test_the_series_solution_is_that_of_one_dense_gaussian_process():
    data, noise = some_rewards(), 0.07
    terms = np.array([(0, 0, 0, 0), (0, 1, 0, 0), (0, 3, 0, 0), (1, 2, 0, 0), (0, 1, 1, 1)])
    designs = [basis.design(basis.make_basis(terms, UNIT), r.contexts) for r in data]
    variances = np.random.default_rng(1).uniform(0.05, 1, (2, 5))
    solution = series._solve(series._moments(designs, data), variances, noise)

    features, arms = np.vstack(designs), np.repeat([0, 1, 2], list(map(len, designs)))
    y, loudness = (np.concatenate([r[i] for r in data]) for i in (2, 3))
    shared, own = ((features * v) @ features.T for v in variances)
    covariance = shared + own * (arms == arms[:, None]) + np.diag(noise * loudness)
    inverse = np.linalg.inv(covariance)
    apart = [features * (arms == arm)[:, None] for arm in range(3)]
    assert np.allclose(solution.shared, variances[0] * (y @ inverse @ features))
    assert np.allclose(solution.own, [variances[1] * (y @ inverse @ f) for f in apart])
    assert np.allclose(solution.precisions[0], np.diag(features.T @ inverse @ features))
    assert np.allclose(solution.precisions[1], sum(np.diag(f.T @ inverse @ f) for f in apart))
    left_out = np.log(2 * np.pi * loudness).sum() / 2
    assert solution.evidence - left_out == pytest.approx(
        multivariate_normal(cov=covariance).logpdf(y)
    )


def test_the_local_gradient_matches_finite_differences():
    _, x, y, loudness = rewards = some_rewards()[0]

    def likelihood(s):
        kernel = np.exp(s[0] - (x[:, None] - x) ** 2 @ np.exp(s[2] + s[4:]))
        return multivariate_normal(cov=kernel + np.diag(np.exp(s[1]) * loudness)).logpdf(y - s[3])

    settings = np.array([-0.3, -2.0, 1.0, 0.2, 0.4, -0.5])
    slopes = [
        (likelihood(settings + h) - likelihood(settings - h)) / 2e-5 for h in 1e-5 * np.eye(6)
    ]
    assert np.allclose(local._derivatives(settings, rewards)[0], slopes, atol=1e-5)


def call(method, *arguments):
    return native(method, *arguments)(*arguments)


def test_updates_between_refits_match_an_exact_gaussian_process():
    (arm, x, y, loudness), *others = some_rewards()
    first = Rewards(arm, x[:10], y[:10], loudness[:10])
    model = local.fit(local.first_settings(2), [first, *others], UNIT, 3, 64)[1].posterior
    for i in range(10, 25):
        call(Posterior.absorb, model, x[i], arm, model.noise * loudness[i], y[i], 1.0)
    for i in range(25, 30):  # pending: these narrow the spread and leave the mean
        call(Posterior.absorb, model, x[i], arm, model.noise * loudness[i], np.nan, 1.0)

    def kernel(left, right):
        return model.height * np.exp(-((left[:, None] - right) ** 2) @ model.rates)

    covariance = kernel(x, x) + np.diag(model.noise * loudness)
    for context in np.random.default_rng(2).random((10, 2)):
        near = kernel(context[None], x)[0]
        mean = near[:25] @ np.linalg.solve(covariance[:25, :25], y[:25] - model.shared[0])
        call(Posterior.locate, model, context, arm, arm + 1)
        assert model.arms[arm]["mean"] == pytest.approx(model.shared[0] + mean, abs=0.03)
        variance = model.height - near @ np.linalg.solve(covariance, near)
        assert call(Posterior.variance, model, arm) == pytest.approx(variance, abs=0.005)


HARD = {
    "smooth": lambda: custom(),
    "no noise": lambda: custom(sigma=0.0),
    "irrelevant covariates": lambda: custom(d=15),
    "heavy tails": lambda: custom(sigma=0.6, noise="student-t"),
    "uneven noise": lambda: custom(sigma=lambda x: 0.05 + 1.5 * x[:, 0] ** 4),
    "jumps": lambda: custom(lambda x: np.eye(3)[(5 * x[:, 0]).astype(int) % 3], d=1),
    "many arms": lambda: custom(lambda x: -4 * abs(x - np.linspace(0, 1, 30)), d=1, sigma=0.1),
    "contexts in a corner": lambda: custom(
        lambda x: waves(1000 * x), contexts=lambda rng, n: rng.random((n, 2)) / 1000
    ),
    "late": lambda: custom(delay=100),
    "wine": lambda: make("Classification", data="wine", horizon=500),
}


@pytest.mark.parametrize("problem", HARD)
def test_ends_with_a_tenth_of_uniform_play_s_regret(problem):
    env = HARD[problem]()
    regrets = run(env)[2]
    means = next(env.blocks(0)).means[:, :, 0]
    assert regrets[len(regrets) // 2 :].mean() < 0.1 * (means.max(1) - means.mean(1)).mean()


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e3, 5e3), (1, 1e9), (1e90, 0)])
def test_the_rewards_units_do_not_matter(scale, offset):
    plain = run(custom(horizon=300))[1]
    env = custom(lambda x: offset + scale * waves(x), sigma=0.3 * scale, horizon=300)
    agent, arms, _ = run(env)
    assert np.array_equal(arms, plain)
    x = np.array([[0.25, 0.6]])
    assert (agent.estimates(x[0])[0] - offset) / scale == pytest.approx(waves(x)[0, 0], abs=0.25)


def test_finds_a_narrow_bump_in_an_arm_that_is_otherwise_worse():
    env = custom(lambda x: np.hstack([0.5 + 0 * x, 2.0 * (abs(x - 0.3) < 0.04)]), 1, horizon=6000)
    late = [run(env, seed)[2][-1000:].mean() for seed in range(5)]
    assert np.median(late) < 0.08 * 1.5 / 4  # a quarter of the cost of missing it


@pytest.mark.parametrize("sigma", [0.0, 1.0])
@pytest.mark.parametrize("contexts", [np.ones, np.arange], ids=["constant", "collinear"])
def test_shares_out_identical_arms(sigma, contexts):
    def draw(rng, n):
        return np.tile(contexts(n)[:, None] % 7 / 7, 3)

    env = custom(lambda x: np.ones((len(x), 3)), 3, contexts=draw, sigma=sigma)
    agent, arms, _ = run(env)
    assert np.bincount(arms, minlength=3).min() > 50
    assert np.allclose(agent.estimates(np.full(3, 1 / 7)), 1, atol=0.4)


def test_an_arm_that_never_answers_gets_no_more_than_its_share():
    silent = {"kind": "per-arm", "delays": [0, 0, 10**6]}
    arms = run(custom(delay=silent))[1]
    assert (arms == 2).mean() < 0.35


@pytest.mark.parametrize("seed", range(4))
def test_pending_decisions_spread_exploration_if_rewards_tend_to_be_late(seed):
    env, x = custom(lambda x: np.zeros((len(x), 4)), 1, sigma=1.0), np.array([0.5])
    rewards = np.random.default_rng(seed).normal(size=8)

    def arms_tried(delay):
        agent = contextual_agents.make("auto", env, 0)
        agent.learn(Feedback(i - 500, x, i % 4, rewards[i], delay) for i in range(8))
        return len({agent.act(x) for _ in range(100)})

    assert arms_tried(delay=400) > arms_tried(delay=0) == 1


def conversions():
    return make("Conversions", rates=(0.05, 0.6), horizon=3000, window=500)


def test_learns_nothing_from_a_success_until_its_window_closes():
    env = conversions()
    agent, x = contextual_agents.make("auto", env, 0), np.zeros(2)
    arm = agent.act(x)
    agent.learn([Feedback(0, x, arm, 1.0)])
    for _ in range(500):
        agent.act(x)
    assert np.isnan(agent.estimates(x)).all()
    agent.act(x)
    assert agent.estimates(x)[arm] == 1


def test_estimates_conversion_rates_without_the_early_bias_on_both_routes():
    env = conversions()
    agent, arms, _ = run(env)
    assert np.array_equal(loop(env, contextual_agents.make("auto", env, 0))[0], arms)
    best = np.bincount(arms).argmax()
    truth = env.means(np.zeros((1, 2)))[0, best]
    assert agent.estimates(np.zeros(2))[best] == pytest.approx(truth, abs=0.06)


def test_refuses_a_window_that_it_cannot_hold():
    with pytest.raises(ValueError, match="window must be at most"):
        contextual_agents.make("auto", make("Conversions", horizon=10**9), 0)


def test_memory_stops_growing():
    sizes = []
    for horizon in 70_000, 200_000:
        env = custom(lambda x: np.hstack([x, 1 - x]), 1, horizon=horizon)
        agent = contextual_agents.make("auto", env, 0)
        assert score(env, agent, 0).final["regret"] < 100
        sizes.append(len(pickle.dumps(agent)))
    assert sizes[1] < 1.01 * sizes[0] < 4e6
