"""RebuildFeedback, and the refusal of wrappers that leave feedback stale."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.utils.env_checker import check_env

from contextual_envs import RebuildFeedback
from contextual_envs.wrappers import refuse_stale_feedback
from env_cases import arrivals, make, plain, play


class OneStep(gym.Env):
    """Someone else's bandit: actions count from 1, and an episode is one round."""

    observation_space = gym.spaces.Box(0, 1, (1,), np.float64)
    action_space = gym.spaces.Discrete(2, start=1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.context = self.np_random.random(1)
        return self.context.copy(), {}

    def step(self, action):
        return np.zeros(1), action * self.context.item(), True, False, {}


def sine():
    return make("SineSixArm", delay="short", horizon=80)


def reverse_arms(env):
    return wrappers.TransformAction(env, lambda arm: 5 - arm, env.action_space)


RESCALING = [
    wrappers.NormalizeObservation,
    wrappers.NormalizeReward,
    lambda env: wrappers.RescaleObservation(env, np.float64(0), np.float64(1)),
    lambda env: wrappers.FrameStackObservation(env, 2),
    lambda env: wrappers.ClipReward(env, 0, 1),
    reverse_arms,
]


@pytest.mark.parametrize("wrap", RESCALING)
def test_stale_feedback_is_refused_until_it_is_rebuilt(wrap):
    for stale in (wrap(sine()), wrap(RebuildFeedback(sine()))):
        with pytest.raises(ValueError, match="RebuildFeedback"):
            refuse_stale_feedback(wrappers.RecordEpisodeStatistics(stale))
    env = wrappers.RecordEpisodeStatistics(RebuildFeedback(wrap(sine())))
    refuse_stale_feedback(env)
    seen, steps = play(env, policy=lambda t: t % 6)
    assert [(f.round, f.delay) for f in arrivals(steps)] == [
        (f.round, f.delay) for f in arrivals(play(sine())[1])
    ]
    for f in arrivals(steps):
        assert np.array_equal(f.context, seen[f.round])
        assert f.arm == f.round % 6


def test_rewards_that_arrive_together_are_each_transformed():
    env = RebuildFeedback(wrappers.TransformReward(sine(), lambda reward: 2 * reward + 1))
    steps = play(env)[1]
    assert max(len(info["feedback"]) for *_, info in steps) > 1
    expected = [2 * f.reward + 1 for f in arrivals(play(sine())[1])]
    assert [f.reward for f in arrivals(steps)] == pytest.approx(expected)


def test_normalised_rewards_add_up_to_the_step_reward():
    for _, reward, *_, info in play(RebuildFeedback(wrappers.NormalizeReward(sine())))[1]:
        assert sum(f.reward for f in info["feedback"]) == pytest.approx(reward)


def test_a_change_that_cannot_be_shared_is_an_error():
    class Doubled(gym.Wrapper):
        def step(self, action):
            observation, reward, *rest = self.env.step(action)
            return observation, 2 * reward, *rest

    with pytest.raises(ValueError, match="cannot be shared"):
        play(RebuildFeedback(Doubled(sine())))


def test_good_arm_vectors_pass_through():
    bare, wrapped = make("GoodArm", horizon=9), RebuildFeedback(make("GoodArm", horizon=9))
    assert plain(play(wrapped)) == plain(play(bare))


def test_a_one_step_env_becomes_a_delayed_bandit():
    env = RebuildFeedback(OneStep(), horizon=20, delay=3)
    seen, steps = play(env)
    assert len(np.unique(seen)) == len(steps) == 20
    assert [info["pending"] for *_, info in steps] == [1, 2] + [3] * 18
    paid = [(t, [seen[t, 0]], t % 2, (1 + t % 2) * seen[t, 0], 3) for t in range(17)]
    assert plain(arrivals(steps)) == plain(paid)
    assert [step[1] for step in steps] == [0] * 3 + [row[3] for row in paid]


@pytest.mark.filterwarnings("ignore:.*(different from the unwrapped|not having a spec)")
def test_an_adapted_env_repeats_and_passes_the_checker():
    env = RebuildFeedback(OneStep(), horizon=40, delay="lossy")
    assert plain(play(env, 3)) == plain(play(env, 3)) != plain(play(env, 4))
    check_env(env)


def test_misuse_names_the_cause():
    with pytest.raises(ValueError, match="own horizon and delay"):
        RebuildFeedback(sine(), delay=3)
    with pytest.raises(TypeError, match="Discrete"):
        RebuildFeedback(gym.make("Pendulum-v1"))
    env = RebuildFeedback(OneStep())
    with pytest.raises(gym.error.ResetNeeded):
        env.step(0)
    env.reset(seed=0)
    with pytest.raises(ValueError, match="out of range"):
        env.step(2)
    assert env.step(1)[4]["feedback"][0].round == 0
