"""Delay laws, and the rule that delivers each reward once and on time."""

import json
import math
from functools import partial, reduce
from operator import add

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from contextual_envs import delays
from env_cases import NAMES, arrivals, make, play, rounds_of


class Coin(delays.Delay):
    def draw(self, rng, rounds, horizon):
        return 3.0 * rng.integers(2, size=rounds.shape)


def per_arm(n_arms):
    return delays.PerArm([arm % 3 for arm in range(n_arms)])


# Each law, and by hand its chance of a delay of at most 2.
LAWS = [
    (2, 1),
    (3, 0),
    ({"kind": "geometric", "p": 0.5}, 0.875),
    ({"kind": "half-normal", "scale": 2}, 0.6827),
    ({"kind": "pareto", "shape": 2, "scale": 1}, 0.75),
    ({"kind": "poisson", "mean": 2}, 5 / math.e**2),
    ({"kind": "empirical", "samples": [0, 1.5, 2.5, math.inf]}, 0.5),
    (stats.expon(scale=2), 1 - 1 / math.e),
    ({"kind": "batched", "every": 4}, 0.75),
    ({"kind": "batched", "every": 4, "delay": 1}, 0.5),
    (delays.Lost(0.2, 1), 0.8),
    (delays.Window(1, delays.Geometric(0.5)), 0.75),
    (delays.Sometimes(0.7, 5), 0.3),
    (Coin(), 0.5),
    ("short", 0.657),
    ("lossy", 0.8 * 0.657),
    ("long", 0.3007),
    ("sparse", 0.657 * (1 / 10 + 1 / 15 + 1 / 20 + 1 / 25) / 4),
]


def sample(delay, n):
    return delays.parse(delay).sample(np.random.default_rng(0), np.arange(n), n, 1)[:, 0]


def check_delivery(name, delay, horizon, seed=0):
    env = make(name, delay=delay, horizon=horizon)
    waits = rounds_of(env, "delays", seed)
    arms = np.random.default_rng(seed).integers(env.unwrapped.n_arms, size=horizon)
    seen, steps = play(env, seed, arms.__getitem__)
    due = np.arange(horizon) + waits[np.arange(horizon), arms % waits.shape[1]]
    for now, (_, reward, _, _, info) in enumerate(steps):
        assert [f.round for f in info["feedback"]] == np.flatnonzero(due == now).tolist()
        assert info["pending"] == (due[: now + 1] > now).sum()
        for f in info["feedback"]:
            assert (f.arm, f.round + f.delay) == (arms[f.round], now)
            assert np.array_equal(f.context, seen[f.round])
        # In order, as `sum` would compensate for rounding.
        assert name == "GoodArm" or reward == reduce(add, (f.reward for f in info["feedback"]), 0)
    if name != "Conversions":  # there the delay decides the reward
        prompt = arrivals(play(make(name, horizon=horizon), seed, arms.__getitem__)[1])
        assert all(np.array_equal(f.reward, prompt[f.round].reward) for f in arrivals(steps))


chances, counts = st.floats(0, 1), st.integers(1, 9)
wrappers = st.builds(
    partial, st.sampled_from([delays.Lost, delays.Sometimes]), chances
) | st.builds(
    partial,
    st.sampled_from([delays.Batched, delays.Window, delays.LoseEvery, delays.KeepEvery]),
    counts,
)
any_law = st.recursive(
    st.integers(0, 50) | st.sampled_from([law for law, _ in LAWS]),
    lambda inner: st.builds(lambda wrap, law: wrap(law), wrappers, inner),
)


@settings(deadline=None, derandomize=True, database=None, max_examples=120)
@given(st.data(), st.sampled_from(NAMES), st.integers(1, 40), st.integers(0, 2**32))
def test_each_reward_arrives_once_on_time_or_is_pending(data, name, horizon, seed):
    n_arms = make(name).unwrapped.n_arms
    by_arm = st.lists(any_law, min_size=n_arms, max_size=n_arms).map(delays.PerArm)
    law = data.draw(any_law | by_arm | st.builds(delays.Batched, counts, by_arm))
    check_delivery(name, law, horizon, seed)


@pytest.mark.parametrize("name", NAMES)
def test_every_law_works_on_every_env(name):
    for law, _ in LAWS:
        check_delivery(name, law, 30)
    check_delivery(name, delays.Lost(0.1, per_arm(make(name).unwrapped.n_arms)), 530)


@pytest.mark.parametrize(("law", "chance"), LAWS)
def test_draws_and_distribution_functions_match_hand_calculations(law, chance):
    n = 24_000
    drawn, rounds = sample(law, n), np.arange(n)[:, None]
    stated = [delays.parse(law).cdf(np.array([[d]]), rounds, n).mean() for d in range(8)]
    assert stated[2] == pytest.approx(chance, abs=0.005 if isinstance(law, Coin) else 1e-4)
    assert [(drawn <= d).mean() for d in range(8)] == pytest.approx(stated, abs=0.012)


def test_periodic_laws_pick_the_right_rounds():
    assert sample(delays.Batched(3), 6).tolist() == [2, 1, 0, 2, 1, 0]
    assert np.flatnonzero(sample("lossy", 12) == delays.NEVER).tolist() == [4, 9]
    kept = np.flatnonzero(sample("sparse", 120) < delays.NEVER) + 1
    assert kept.tolist() == [10, 20, 30, 45, 60, 80, 100]


def test_the_long_preset_is_a_wide_half_normal():
    drawn = sample("long", 20_000)
    assert drawn[drawn > 0].mean() == pytest.approx(1500 * math.sqrt(2 / math.pi), rel=0.02)


def test_nested_laws_survive_json():
    law = {"kind": "per-arm", "delays": [2, {"kind": "lost", "p": 1, "delay": "short"}]}
    steps = play(make("LinearTwoArm", delay=json.loads(json.dumps(law)), horizon=6))[1]
    assert [(f.round, f.delay) for f in arrivals(steps)] == [(0, 2), (2, 2)]


@pytest.mark.parametrize(
    ("delay", "cause"),
    [
        (-1, "whole number"),
        (1.5, "whole number"),
        (True, "whole number"),
        ("lng", "Did you mean 'long'"),
        ([1, 2], "delay must be"),
        ({"p": 0.3}, "delay kind"),
        ({"kind": "geometrc"}, "Did you mean 'geometric'"),
        ({"kind": "geometric"}, "'p'"),
        ({"kind": "geometric", "p": 0}, "p must be"),
        ({"kind": "poisson", "means": 1}, "Did you mean 'mean'"),
        ({"kind": "empirical", "samples": [1, math.nan]}, "negative or NaN"),
        (stats.norm(5), "negative"),
        (delays.PerArm([1, 2]), "each of the 6 arms"),
    ],
)
def test_bad_laws_name_the_cause(delay, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        make("SineSixArm", delay=delay)
