"""What holds for every agent, found by discovery."""

import gymnasium as gym
import numpy as np
import pytest

import contextual_agents
from agent_cases import ALL, COMPILED, COMPILED_REGRET, GOOD_ARM, env_for, is_compiled, loop
from benchmarks import stress
from contextual_bench.episode import play, runs_compiled, score
from contextual_envs import Feedback
from env_cases import make


def compiled_actions(env, agent, seed=0):
    assert runs_compiled(env, agent)
    return np.concatenate([stretch.arms for stretch in play(env, agent, seed)])


@pytest.mark.parametrize("name", ALL)
def test_passes_check_agent(name):
    contextual_agents.check_agent(name)


@pytest.mark.parametrize("name", ALL)
def test_is_an_importable_class_with_a_docstring(name):
    cls = contextual_agents.agent_class(name)
    assert getattr(contextual_agents, cls.__name__) is cls
    assert cls.__doc__.splitlines()[0].endswith(".")


@pytest.mark.parametrize("delay", [0, "lossy", {"kind": "geometric", "p": 0.003}], ids=str)
@pytest.mark.parametrize("name", COMPILED)
def test_both_routes_take_the_same_actions(name, delay):
    env = env_for(name, horizon=2000, delay=delay)  # blocks end after 512 and 1536 rounds
    stepped, _ = loop(env, contextual_agents.make(name, env, 3), 3)
    assert np.array_equal(compiled_actions(env, contextual_agents.make(name, env, 3), 3), stepped)


@pytest.mark.parametrize("name", COMPILED_REGRET)
def test_runs_in_many_dimensions(name):
    env = make("Classification", data="digits", horizon=600, delay="short")
    arms = compiled_actions(env, contextual_agents.make(name, env, 0))
    assert set(arms) == set(range(10))


@pytest.mark.parametrize("goal", ["one", "all"])
@pytest.mark.parametrize("name", GOOD_ARM)
def test_both_routes_give_the_same_answer(name, goal):
    means = [[0.9, 0.1], [0.1, 0.9], [0.8, 0.2], [0.2, 0.2]]
    ways = ["at-least", "at-most"]
    env = make(
        "GoodArm", means=means, thresholds=0.5, directions=ways, sigma=[1, 2], goal=goal, delay=20
    )
    stepped, infos = loop(env, contextual_agents.make(name, env, 1), 1)
    assert infos[-1]["correct"]
    assert np.array_equal(compiled_actions(env, contextual_agents.make(name, env, 1), 1), stepped)
    final = score(env, contextual_agents.make(name, env, 1), 1).final
    assert final == {"pulls": (stepped < 4).sum(), "outcome": "correct"}


@pytest.mark.parametrize("name", COMPILED)
def test_the_order_of_feedback_does_not_matter(name):
    class Reversed(gym.Wrapper):
        def step(self, action):
            *outcome, info = self.env.step(action)
            return *outcome, info | {"feedback": info["feedback"][::-1]}

    env = env_for(name, horizon=300, delay={"kind": "batched", "every": 25})
    ordered, _ = loop(env, contextual_agents.make(name, env, 0))
    assert np.array_equal(loop(Reversed(env), contextual_agents.make(name, env, 0))[0], ordered)


LOSSES = {
    "95% lost": {"kind": "lost", "p": 0.95},
    "in step with a cycle of the arms": {"kind": "keep-every", "every": 3},
    "sparse": "sparse",
}


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("name", COMPILED_REGRET)
def test_finds_the_best_arm_despite_heavy_loss(name, loss):
    env = make(
        "Custom",
        means=lambda x: np.array([0.2, 0.1, 0.9]) + 0 * x,
        contexts=lambda rng, n: rng.integers(2, size=(n, 1)),
        low=0,
        high=1,
        horizon=12_000,
        delay=LOSSES[loss],
    )
    runs = [compiled_actions(env, contextual_agents.make(name, env, s), s) for s in range(3)]
    assert all(set(arms) == {0, 1, 2} for arms in runs)
    if name != "uniform":
        assert np.mean([arms[-3000:] == 2 for arms in runs]) > 0.55


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("name", GOOD_ARM)
def test_answers_despite_heavy_loss(name, loss):
    env = make("GoodArm", means=[0.0, 0.1, 1.0], thresholds=0.5, sigma=0.5, delay=LOSSES[loss])
    for seed in range(5):
        assert (
            score(env, contextual_agents.make(name, env, seed), seed).final["outcome"] == "correct"
        )


@pytest.mark.parametrize("name", COMPILED)
def test_a_pending_pull_is_no_evidence(name):
    env = env_for(name, horizon=200, delay=1000)
    agent = contextual_agents.make(name, env, 0)
    loop(env, agent)
    if hasattr(agent, "estimates"):
        assert np.isnan(agent.estimates(env.reset()[0])).all()
    assert agent.machine.clock["observed"] == 0


@pytest.mark.parametrize("name", COMPILED)
def test_a_second_episode_needs_begin_episode(name):
    env = env_for(name, horizon=100, delay="short")
    agent = contextual_agents.make(name, env, 0)
    _, infos = loop(env, agent)
    learnt = next(info["feedback"] for info in infos if info["feedback"])
    with pytest.raises(ValueError, match="begin_episode"):
        agent.learn(learnt)
    agent.begin_episode()
    _, later = loop(env, agent, seed=1)
    arrivals = sum(len(info["feedback"]) for info in infos + later)
    assert agent.machine.clock["observed"] == arrivals


@pytest.mark.parametrize("name", COMPILED_REGRET)
def test_logged_history_counts_as_played_and_observed(name):
    env = make("LinearTwoArm", horizon=100)
    agent = contextual_agents.make(name, env, 0)
    log = [Feedback(-1 - i, np.array([(-1.0) ** (i // 2)]), i % 2, i % 2) for i in range(800)]
    agent.learn(log)
    clock = agent.machine.clock
    assert (clock["round"], clock["played"], clock["observed"]) == (0, 800, 800)
    if name != "uniform":
        assert np.mean([agent.act([1.0]) for _ in range(50)]) > 0.6


@pytest.mark.parametrize("name", ALL)
def test_survives_degenerate_problems(name):
    rounds = 3000 if is_compiled(contextual_agents.agent_class(name)) else 300
    assert {case: text for case in stress.CASES if (text := stress.fault(name, case, rounds))} == {}
