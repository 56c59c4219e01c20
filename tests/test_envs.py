"""The contract that every environment keeps."""

import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from scipy import stats

from contextual_envs import Feedback
from env_cases import NAMES, NOISY, REGRET, arrivals, make, plain, play, rounds_of


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
def test_gymnasium_accepts_it_without_a_warning(name):
    check_env(make(name).unwrapped)
    check_env(make(name, delay="lossy").unwrapped, skip_render_check=True, skip_close_check=True)


@pytest.mark.parametrize("name", NAMES)
def test_stable_baselines_accepts_it_without_a_warning(name, recwarn):
    checker = pytest.importorskip("stable_baselines3.common.env_checker")
    recwarn.clear()
    for delay in (0, "lossy"):
        checker.check_env(make(name, delay=delay))
    assert not recwarn.list


def test_import_loads_no_heavy_library():
    code = "import sys, contextual_envs; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "contextual_envs" in loaded
    assert not {"scipy", "pandas", "pyarrow", "sklearn", "numba", "matplotlib", "torch"} & {*loaded}


@pytest.mark.parametrize("name", NAMES)
def test_a_seed_repeats_the_whole_episode(name):
    env = make(name, delay="lossy", horizon=560)
    first, other, again = (plain(play(env, seed)) for seed in (1, 2, 1))
    assert first == again == plain(play(make(name, delay="lossy", horizon=560), 1))
    assert first != other


@pytest.mark.parametrize("name", NAMES)
def test_a_pickled_env_carries_on(name):
    env = make(name, delay="short", horizon=600).unwrapped
    env.reset(seed=0)
    for _ in range(500):
        env.step(1)
    twin = pickle.loads(pickle.dumps(env))
    assert plain([env.step(0) for _ in range(30)]) == plain([twin.step(0) for _ in range(30)])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("field", ["contexts", "noise"])
def test_every_delay_and_horizon_meets_the_same_rounds(name, field):
    expected = rounds_of(make(name, horizon=2000), field)
    for delay, horizon in [("sparse", 2000), ("long", 700), (3, 10)]:
        drawn = rounds_of(make(name, delay=delay, horizon=horizon), field)
        assert np.array_equal(drawn, expected[:horizon])


@pytest.mark.parametrize("name", REGRET)
def test_steps_serve_the_blocks(name):
    env = make(name, horizon=560, delay=0)
    contexts, means, noise = (rounds_of(env, field) for field in ("contexts", "means", "noise"))
    arms = np.random.default_rng(0).integers(env.action_space.n, size=560)
    seen, steps = play(env, policy=arms.__getitem__)
    assert np.array_equal(seen, contexts)
    assert all(map(env.observation_space.contains, seen))
    chosen = means[np.arange(560), arms, 0]
    paid = chosen + noise[:, 0] if name in NOISY else noise[:, 0] < chosen
    assert all(f.reward == paid[f.round] for f in arrivals(steps))
    regret = means.max(axis=(1, 2)) - chosen
    assert [info["regret"] for *_, info in steps] == regret.tolist()
    assert [info["inferior"] for *_, info in steps] == (regret > 0).tolist()
    assert [step[2:4] for step in steps] == [(False, False)] * 559 + [(False, True)]
    assert {tuple(map(type, step[1:4])) for step in steps} == {(float, bool, bool)}


def test_editing_an_observation_leaves_feedback_alone():
    env = make("SineSixArm", delay=1)
    observation, _ = env.reset(seed=0)
    original = observation.copy()
    observation[:] = 99
    env.step(0)
    assert env.step(0)[4]["feedback"][0].context == original


def test_reset_empties_the_queue_and_keeps_the_instance():
    env = make("Linear", delay=2)
    env.reset(seed=0)
    env.step(0)
    before = env.unwrapped.means(np.ones((1, 20)))
    assert env.reset()[1] == {"feedback": (), "pending": 0}
    assert [len(env.step(0)[4]["feedback"]) for _ in range(3)] == [0, 0, 1]
    assert np.array_equal(env.unwrapped.means(np.ones((1, 20))), before)


@pytest.mark.parametrize("autoreset", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("mode", ["sync", "async"])
@pytest.mark.parametrize("name", NAMES)
def test_vector_envs_keep_feedback_across_episodes(name, mode, autoreset):
    keywords = {"delay": "short", "horizon": 12}
    expected = []
    for seed in (5, 6):
        env = make(name, **keywords)
        episodes = play(env, seed, lambda t: seed % 2)[1] + play(env, None, lambda t: seed % 2)[1]  # noqa: B023
        expected.append([info["feedback"] for *_, info in episodes])
        if autoreset is AutoresetMode.NEXT_STEP:
            expected[-1].insert(12, ())
    envs = gym.make_vec(
        f"contextual_envs/{name}-v0", 2, mode, {"autoreset_mode": autoreset}, **keywords
    )
    try:
        envs.reset(seed=5)
        infos = [envs.step(np.array([1, 0]))[4] for _ in expected[0]]
    finally:
        envs.close()
    for index in (0, 1):
        got = [info.get("final_info", info)["feedback"][index] for info in infos]
        assert plain(got) == plain(expected[index])
        assert {type(feedback) for batch in got for feedback in batch} == {Feedback}


@pytest.mark.parametrize("name", NOISY)
@pytest.mark.parametrize(
    ("noise", "law"),
    [
        ("gaussian", stats.norm(scale=2)),
        ("laplace", stats.laplace(scale=2 / 2**0.5)),
        ("student-t", stats.t(3, scale=2 / 3**0.5)),
    ],
)
def test_noise_laws_have_the_stated_spread(name, noise, law):
    assert law.std() == pytest.approx(2)
    env = make(name, noise=noise, sigma=2, horizon=8000)
    assert stats.kstest(rounds_of(env, "noise")[:, 0], law.cdf).pvalue > 1e-3
    assert env.unwrapped.facts()["sigma"] == (2 if noise == "gaussian" else None)


@pytest.mark.parametrize(
    ("name", "keywords", "mean"),
    [
        ("LinearTwoArm", {"theta": (0.3, 0, 0.5, 0.5)}, 0.3),
        ("Custom", {}, 0.5),
        ("GoodArm", {"instance": "medical"}, (0.36 + 0.375) / 2),
    ],
)
def test_bernoulli_noise_pays_zero_or_one(name, keywords, mean):
    env = make(name, noise="bernoulli", horizon=2000, **keywords)
    rewards = np.array([f.reward for f in arrivals(play(env, policy=lambda t: 0)[1])])
    assert set(rewards.flat) == {0, 1}
    assert rewards.mean() == pytest.approx(mean, abs=0.035)
    assert env.unwrapped.facts()["sigma"] == 0.5


@pytest.mark.parametrize("name", NAMES)
def test_bad_actions_leave_the_env_unchanged(name):
    env, clean = make(name, delay=1, horizon=3), make(name, delay=1, horizon=3)
    with pytest.raises(gym.error.ResetNeeded, match="reset"):
        env.step(0)
    env.reset(seed=0), clean.reset(seed=0)
    for _ in range(3):
        for action in (-1, env.action_space.n):
            with pytest.raises(ValueError, match="out of range"):
                env.step(action)
        for action in (0.0, None, "0", np.zeros(2, int)):
            with pytest.raises(TypeError, match="must be an integer"):
                env.step(action)
        with pytest.raises(ValueError, match="seed must be"):
            env.reset(seed=-1)
        assert plain(env.step(np.int64(1))) == plain(clean.step(1))
    with pytest.raises(gym.error.ResetNeeded, match="has ended"):
        env.step(0)


@pytest.mark.parametrize("name", NAMES)
def test_a_misspelt_keyword_gets_a_suggestion(name):
    with pytest.raises(TypeError, match="Did you mean 'horizon'"):
        make(name, horizen=5)


@pytest.mark.parametrize(
    ("name", "keywords", "cause"),
    [
        ("SineSixArm", {"horizon": 0}, "horizon must be"),
        ("SineSixArm", {"sigma": -1}, "sigma must be"),
        ("SineSixArm", {"sigma": np.nan}, "sigma must be finite"),
        ("SineSixArm", {"noise": "gausian"}, "Did you mean 'gaussian'"),
        ("SineSixArm", {"noise": "bernoulli"}, r"needs means in \[0, 1\]"),
        ("SineSixArm", {"drift": "swich"}, "Did you mean 'switch'"),
        ("SineSixArm", {"drift": 3}, "drift must be"),
        ("SineSixArm", {"drift": {"kind": "switch", "evry": 3}}, "Did you mean 'every'"),
        ("SineSixArm", {"shift": {"kind": "switch", "covariate": 1}}, "covariate must be"),
        ("LinearTwoArm", {"covariates": [1], "shift": "switch"}, "never varies"),
        ("LinearTwoArm", {"theta": (1, 2)}, "theta must be"),
        ("Nonparametric", {"setup": "ramp"}, "Did you mean 'ramps'"),
        ("Nonparametric", {"setup": "surfaces", "dimension": 1}, "dimension of 'surfaces'"),
        ("Linear", {"n_arms": 10**9}, "n_arms must be"),
        ("Linear", {"n_arms": 10**4, "dimension": 10**4 + 1}, "dimension must be"),
        ("Classification", {"data": "digit"}, "Did you mean 'digits'"),
        ("Classification", {"label": "y"}, "has its own label"),
        ("Classification", {"sigma": 1}, "adds no noise"),
        ("Conversions", {"noise": "gaussian"}, "adds no noise"),
        ("Conversions", {"rates": (0.5, 0.1)}, "rates must be"),
        ("Conversions", {"window": -1}, "window must be"),
        ("GoodArm", {"means": [0.1, 0.2]}, "together with thresholds"),
        ("GoodArm", {"means": [[0, 1]], "thresholds": [1, 2, 3]}, "rows are arms"),
        ("GoodArm", {"directions": "atmost"}, "Did you mean 'at-most'"),
    ],
)
def test_bad_keywords_name_the_cause(name, keywords, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        make(name, **keywords)


@pytest.mark.parametrize("name", ["LinearTwoArm", "Classification", "GoodArm"])
def test_frames_show_the_pulls_and_leave_the_episode_alone(name):
    env, clean = make(name, render_mode="rgb_array", horizon=560), make(name, horizon=560)
    env.reset(seed=0)
    before = env.render()
    assert plain([env.step(t % 2) for t in range(560)]) == plain(play(clean)[1])
    after = env.render()
    assert after.dtype == np.uint8
    assert after.shape == before.shape == (320, 768, 3)
    assert (after[:, 384:] != before[:, 384:]).mean() > 0.01
