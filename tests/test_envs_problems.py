"""Each problem against hand calculations, and drift and shift on top of them."""

import math

import numpy as np
import pytest
from scipy import stats
from sklearn import datasets

from contextual_envs import delays
from env_cases import REGRET, arrivals, make, play, rounds_of

ROOT = math.sqrt(3) / 2


@pytest.mark.parametrize(
    ("name", "keywords", "context", "means"),
    [
        ("LinearTwoArm", {}, [-1], [0, -0.5]),
        ("LinearTwoArm", {"theta": (1, 2, 3, 4)}, [0.5], [2, 5]),
        ("SineSixArm", {}, [0], [0.5, ROOT, 1, ROOT, 0.5, 0]),
        ("SineSixArm", {}, [math.pi / 2], [ROOT, 0.5, 0, -0.5, -ROOT, -1]),
        ("Nonparametric", {}, [0.1, 0.5], [1, 0]),
        ("Nonparametric", {"dimension": 1}, [0.2], [0, 2]),
        ("Nonparametric", {"setup": "parallel"}, [0.075, 0.5], [2.5, 2]),
        ("Nonparametric", {"setup": "ramps"}, [0.35, 1], [1, 0, 1]),
        ("Nonparametric", {"setup": "ramps"}, [0.525, 1], [0.75, 0.25, 2]),
        ("Nonparametric", {"setup": "ramps"}, [0.675, 1], [0, 1, 0.5]),
        ("Nonparametric", {"setup": "spike"}, [0.501, 1], [1, 100]),
        ("Nonparametric", {"setup": "spike"}, [0.5025, 0.5], [0.5, 100]),
        ("Nonparametric", {"setup": "spike"}, [0.506, 1], [1, 0]),
        ("Nonparametric", {"setup": "surfaces"}, [1 / 16, 0.75], [0.56875, 0.7441388, 1 / 31]),
    ],
)
def test_means_match_hand_calculations(name, keywords, context, means):
    found = make(name, **keywords).unwrapped.means(np.array([context], float))
    assert found[0] == pytest.approx(means, abs=1e-7)


@pytest.mark.parametrize(
    ("name", "keywords", "horizon", "sigma", "low", "high"),
    [
        ("LinearTwoArm", {"covariates": "uniform"}, 10_000, 1, -1, 1),
        ("SineSixArm", {}, 30_000, 0.1, -2, 2),
        ("Nonparametric", {}, 8000, 0.5, 0, 1),
        ("Nonparametric", {"setup": "surfaces"}, 10_000, 0.5, 0, 1),
    ],
)
def test_the_papers_defaults(name, keywords, horizon, sigma, low, high):
    env = make(name, **keywords)
    assert (env.unwrapped.facts()["horizon"], env.unwrapped.facts()["sigma"]) == (horizon, sigma)
    for covariate in rounds_of(env, "contexts").T:
        assert stats.kstest(covariate, stats.uniform(low, high - low).cdf).pvalue > 1e-3


def test_atoms_are_equally_likely():
    contexts = rounds_of(make("LinearTwoArm", covariates=(-2, -1, 1, 2)), "contexts")
    atoms, counts = np.unique(contexts, return_counts=True)
    assert atoms.tolist() == [-2, -1, 1, 2]
    assert stats.chisquare(counts).pvalue > 1e-3


def test_linear_arms_are_unit_vectors_fixed_by_the_instance_seed():
    slopes = [make("Linear", instance_seed=s).unwrapped.means(np.eye(20)) for s in (0, 0, 1)]
    assert (slopes[0] ** 2).sum(axis=0) == pytest.approx(np.ones(10))
    assert np.array_equal(slopes[0], slopes[1])
    assert not np.array_equal(slopes[0], slopes[2])


def test_sparse_additive_is_sparse_and_additive():
    means = make("SparseAdditive").unwrapped.means
    base = means(np.zeros((1, 50)))
    effects = means(0.3 * np.eye(50)) - base
    assert effects.any(axis=1).sum() == 4
    assert means(np.full((1, 50), 0.3)) == pytest.approx(base + effects.sum(axis=0))


@pytest.mark.parametrize("data", ["digits", "wine", "breast_cancer"])
def test_classification_serves_each_row_once_a_pass(data):
    features, labels = getattr(datasets, f"load_{data}")(return_X_y=True)
    assert make("Classification", data=data).unwrapped.horizon == len(labels)
    env = make("Classification", data=data, horizon=2 * len(labels))
    served = np.column_stack([rounds_of(env, "contexts"), rounds_of(env, "means").argmax(axis=1)])
    first, second = (half.tolist() for half in np.split(served, 2))
    assert first != second
    assert sorted(first) == sorted(second) == sorted(np.column_stack([features, labels]).tolist())


def test_conversions_come_in_time_or_as_zeros_when_the_window_closes():
    law = delays.PerArm([delays.Geometric(0.5), delays.Lost(0.5, delays.Geometric(0.1))])
    env = make("Conversions", n_arms=2, rates=(0.8, 0.8), window=4, delay=law, horizon=8000)
    assert env.unwrapped.facts()["window"] == 4
    chances = [0.8 * 0.5 * 0.5 ** np.arange(5), 0.8 * 0.05 * 0.9 ** np.arange(5)]
    assert rounds_of(env, "means")[7, :, 0] == pytest.approx([sum(c) for c in chances])
    feedback = arrivals(play(env)[1])
    assert {f.round for f in feedback} >= set(range(7996))
    assert {f.delay for f in feedback if f.reward == 0} == {4}
    for arm, chance in enumerate(chances):
        counts = np.bincount([f.delay if f.reward else 5 for f in feedback if f.arm == arm])
        assert stats.chisquare(counts, counts.sum() * np.append(chance, 1 - sum(chance)))[1] > 1e-3


def test_conversions_follow_observed_delays():
    observed = {"kind": "empirical", "samples": [1, 2.5, 9, math.inf]}
    env = make("Conversions", rates=(1, 1), window=5, delay=observed, horizon=200)
    assert np.all(rounds_of(env, "means") == 0.5)
    assert {(f.reward, f.delay) for f in arrivals(play(env)[1])} == {(1, 1), (1, 3), (0, 5)}


def test_default_conversions_mislead():
    env = make("Conversions")
    means, waits = rounds_of(env, "means")[:, :, 0], rounds_of(env, "delays")
    assert env.unwrapped.window == 20_000
    assert 0.0098 < means.min() < means.max() < 0.05
    assert len(np.unique(means.argmax(axis=1))) > 1
    slowest = np.argmax([column[column < 20_000].mean() for column in waits.T])
    assert slowest == means.mean(axis=0).argmax()


def test_drift_passes_each_mean_to_the_arm_before():
    def means(drift):
        arms = {"means": lambda x: x * 0 + [0, 4, 8], "low": 0, "high": 1}
        return rounds_of(make("Custom", **arms, drift=drift, horizon=4), "means")[:, :, 0].tolist()

    assert means("switch") == [[0, 4, 8]] * 2 + [[4, 8, 0]] * 2
    assert means("gradual") == [[0, 4, 8], [1, 5, 6], [2, 6, 4], [3, 7, 2]]
    assert means({"kind": "switch", "every": 1}) == [[0, 4, 8], [4, 8, 0], [8, 0, 4], [0, 4, 8]]


@pytest.mark.parametrize("name", REGRET)
def test_drift_moves_only_the_means(name):
    still, moved = (make(name, horizon=1200, delay=0, drift=drift) for drift in (None, "switch"))
    assert np.array_equal(rounds_of(still, "contexts"), rounds_of(moved, "contexts"))
    before, after = rounds_of(still, "means"), rounds_of(moved, "means")
    assert np.array_equal(after[:600], before[:600])
    assert np.array_equal(after[600:], np.roll(before[600:], -1, axis=1))


def test_shift_goes_from_the_lowest_of_four_draws_to_the_highest():
    early, late = np.split(rounds_of(make("Custom", shift="switch"), "contexts")[:, 0], 2)
    assert stats.kstest(early, stats.beta(1, 4).cdf).pvalue > 1e-3
    assert stats.kstest(late, stats.beta(4, 1).cdf).pvalue > 1e-3
    gradual = rounds_of(make("Custom", shift="gradual"), "contexts")[:, 0]
    assert stats.kstest(gradual, stats.uniform.cdf).pvalue > 1e-3
    assert gradual[:1000].mean() + 0.45 < gradual[-1000:].mean()


@pytest.mark.parametrize("name", REGRET)
def test_shift_moves_a_covariate_within_its_bounds(name):
    env = make(name, horizon=400, shift="switch")
    contexts = rounds_of(env, "contexts")
    assert all(map(env.observation_space.contains, contexts))
    moved = contexts[:, env.unwrapped.shift.covariate]
    assert moved[200:].mean() - moved[:200].mean() > moved.std()


def test_shifted_rows_keep_their_labels():
    known = dict(zip(map(tuple, (wine := datasets.load_wine()).data), wine.target, strict=True))
    env = make("Classification", data="wine", shift="gradual")
    labels = [known[tuple(row)] for row in rounds_of(env, "contexts")]
    assert labels == rounds_of(env, "means")[:, :, 0].argmax(axis=1).tolist()


def two_arms(x):
    return np.column_stack([x[:, 0], x[:, 1] ** 2])


def test_custom_uses_the_sampler_the_means_and_the_spread():
    env = make(
        "Custom",
        means=two_arms,
        contexts=lambda rng, n: rng.integers(3, size=(n, 2)),
        low=0,
        high=2,
        sigma=lambda x: x[:, 0],
        horizon=3000,
    )
    feedback = arrivals(play(env, policy=lambda t: 1)[1])
    for level in (0, 1, 2):
        errors = [f.reward - f.context[1] ** 2 for f in feedback if f.context[0] == level]
        assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(level, rel=0.1)
    assert env.unwrapped.facts()["sigma"] is None


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"means": lambda x: x[:, 0]}, "one arm in each column"),
        ({"means": lambda x: two_arms(x).T}, "must return shape"),
        ({"means": lambda x: two_arms(x) * np.nan}, "no NaN"),
        ({"means": lambda x: two_arms(x) + np.random.default_rng().random()}, "add no noise"),
        ({"means": lambda x: two_arms(x - x.mean(axis=0))}, "each row alone"),
        ({"means": [1, 2]}, "Pass functions"),
        ({"contexts": lambda rng, n: rng.normal(size=(n, 2))}, r"outside \[0, 1\]"),
        ({"contexts": lambda rng, n: rng.random((n, 3))}, r"shape \(67, 2\)"),
        ({"contexts": lambda rng, n: np.random.default_rng().random((n, 2))}, "rng alone"),
        ({"sigma": lambda x: -x[:, 0]}, "must not be negative"),
        ({"low": None}, "Pass low="),
        ({"low": [2, 0]}, "must not exceed"),
        ({"high": np.inf}, "high must be finite"),
    ],
)
def test_custom_checks_what_it_is_given(keywords, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        make("Custom", **{"means": two_arms, "low": [0, 0], "high": 1} | keywords)


def test_custom_checks_every_block():
    def rarely_nan(x):
        return np.where(len(x) > 600, np.nan, two_arms(x))

    env = make("Custom", means=rarely_nan, low=[0, 0], high=1)
    with pytest.raises(ValueError, match="no NaN"):
        play(env)
    with pytest.raises(Exception, match="call reset"):
        env.step(0)
