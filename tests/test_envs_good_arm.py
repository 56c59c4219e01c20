"""GoodArm's declarations, observations and rewards."""

import numpy as np
import pytest

from env_cases import arrivals, make, play

# Arm 0 is good, arm 1 is short by exactly epsilon, and arm 2 fails the second objective.
THREE = {"means": [[0.6, 0.6], [0.4, 0.6], [0.9, 0.2]], "thresholds": 0.5, "epsilon": 0.1}


def last_step(actions, **keywords):
    env = make("GoodArm", **keywords)
    env.reset(seed=0)
    return [env.step(action) for action in actions][-1]


def test_the_papers_gaps():
    synthetic = [0.55, 0.5, 0.5, 0.4, 0.15, 0.05, -0.05, 0.4, 0.4, 0.4]
    assert make("GoodArm").unwrapped.gaps == pytest.approx(synthetic)
    medical = make("GoodArm", instance="medical").unwrapped
    assert medical.gaps == pytest.approx([0.375, 0.275, -0.0125, -0.0875, -0.225])
    assert (make("GoodArm").unwrapped.facts()["sigma"], medical.facts()["sigma"]) == (1.2, 1)


@pytest.mark.parametrize(
    ("keywords", "actions", "correct"),
    [
        ({}, [3], True),
        ({}, [4], True),
        ({}, [5], False),
        ({}, [6], False),
        ({"thresholds": 0.65}, [6], True),
        ({"directions": ["at-least", "at-most"], "epsilon": 0}, [5], True),
        ({"directions": ["at-least", "at-most"], "epsilon": 0}, [3], False),
        ({"goal": "all"}, [3, 6], True),
        ({"goal": "all"}, [3, 4, 6], True),
        ({"goal": "all"}, [4, 6], False),
        ({"goal": "all"}, [3, 5, 6], False),
        ({"horizon": 1}, [3], True),
    ],
)
def test_declarations(keywords, actions, correct):
    _, reward, terminated, truncated, info = last_step(actions, **THREE | keywords)
    assert (reward, terminated, truncated) == (1 if correct else -1, True, False)
    assert info["correct"] is correct


def test_pulls_cost_and_time_out():
    _, reward, terminated, truncated, info = last_step([0] * 4, horizon=4, **THREE)
    assert (reward, terminated, truncated, "correct" in info) == (-0.25, False, True, False)


def test_the_observation_counts_only_what_has_arrived():
    env = make("GoodArm", delay="lossy", horizon=60, noise="student-t", **THREE)
    steps = play(env, policy=lambda t: t % 3)[1]
    assert all(env.observation_space.contains(step[0]) for step in steps)
    for arm, summary in enumerate(steps[-1][0].reshape(3, 3)):
        rewards = [f.reward for f in arrivals(steps) if f.arm == arm]
        assert summary == pytest.approx([len(rewards), *np.mean(rewards, axis=0)])


def test_the_observation_is_clipped_but_feedback_is_not():
    observation, *_, info = last_step([0], means=[100], thresholds=0, sigma=1)
    assert observation.tolist() == [1, 5]
    assert info["feedback"][0].reward > 90


def test_vector_rewards_with_a_sigma_for_each_objective():
    env = make("GoodArm", vector_reward=True, sigma=[0, 2], delay="short", horizon=1500, **THREE)
    steps = play(env, policy=lambda t: 0)[1]
    assert (env.unwrapped.reward_dim, env.unwrapped.facts()["sigma"]) == (2, (0, 2))
    for _, reward, *_, info in steps[:100]:
        assert env.unwrapped.reward_space.contains(reward)
        assert np.allclose(reward, sum(f.reward for f in info["feedback"]))
    spread = np.std([f.reward for f in arrivals(steps)], axis=0)
    assert spread == pytest.approx([0, 2], abs=0.12)
