"""Bad input is refused with its cause, and changes nothing."""

import pickle

import gymnasium as gym
import numpy as np
import pytest

import contextual_agents
from agent_cases import ALL, env_for, loop
from contextual_agents import Problem, check_agent
from contextual_envs import Feedback, RebuildFeedback
from env_cases import make

X = np.array([0.5])
GOOD = Feedback(1, X, 0, 1.0)


def busy_agent():
    """Rounds 0 to 2 are played, and round 0 is learnt."""
    agent = contextual_agents.make("linucb", make("SineSixArm"), 0)
    for _ in range(3):
        agent.act(X)
    agent.learn([Feedback(0, X, 0, 1.0), Feedback(-1, X, 0, 1.0)])
    return agent


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (Feedback(2, X, 0, np.nan), "NaN"),
        (Feedback(2, X, 0, None), "NaN"),
        (Feedback(2, X, 0, np.inf), "finite"),
        (Feedback(2, X, 0, [1.0, 2.0]), "shape"),
        (Feedback(2, X, 0, "high"), "numbers"),
        (Feedback(2, X, 6, 1.0), "arm"),
        (Feedback(2, X, -1, 1.0), "arm"),
        (Feedback(2, X, 0, 1.0, -1), "delay"),
        (Feedback(2, np.zeros(2), 0, 1.0), r"shape \(1,\)"),
        (Feedback(2, X * np.nan, 0, 1.0), "NaN"),
        (Feedback(3, X, 0, 1.0), "not been played.*begin_episode"),
        (Feedback(0, X, 0, 1.0), "learnt.*begin_episode"),
        (Feedback(-1, X, 0, 1.0), "learnt"),
        (Feedback(1.5, X, 0, 1.0), "whole number"),
        (GOOD, "twice"),
        (1.0, "Feedback"),
    ],
)
def test_bad_feedback_spoils_its_whole_batch(bad, cause):
    agent = busy_agent()
    before = pickle.dumps(agent)
    with pytest.raises((TypeError, ValueError), match=cause):
        agent.learn([GOOD, bad])
    if bad is not GOOD:  # a tuple of one takes a shorter way through the checks
        with pytest.raises((TypeError, ValueError), match=cause):
            agent.learn((bad,))
    assert pickle.dumps(agent) == before


@pytest.mark.parametrize("method", ["act", "estimates", "probabilities"])
@pytest.mark.parametrize(
    ("context", "cause"),
    [
        (np.zeros(2), "shape"),
        (np.zeros((1, 1)), "shape"),
        ([np.inf], "finite"),
        (X * np.nan, "finite"),
        (["a"], "numbers"),
    ],
)
def test_bad_context(method, context, cause):
    agent = busy_agent()
    before = pickle.dumps(agent)
    with pytest.raises((TypeError, ValueError), match=cause):
        getattr(agent, method)(context)
    assert pickle.dumps(agent) == before


def test_any_numeric_form_of_a_context_is_the_same_context():
    frozen = X.copy()
    frozen.flags.writeable = False
    forms = [[0.5], X.astype(np.float32), X.astype(">f8"), np.array([9, 9, 0.5])[::-3], frozen]
    agent = busy_agent()
    agent.learn([Feedback(np.int64(1), [-1], np.int8(0), np.float32(0))])
    assert {agent.estimates(form)[0] for form in forms} == {agent.estimates(X)[0]}


@pytest.mark.parametrize(
    ("name", "env", "params", "cause"),
    [
        ("lin-ucb", "SineSixArm", {}, "Did you mean 'linucb'"),
        ("linucb", "SineSixArm", {"alpa": 1}, "Did you mean 'alpha'"),
        ("linucb", "SineSixArm", {"seed": -1}, "seed"),
        ("kernel-eta1", "SineSixArm", {"pi": "1/logn"}, "Did you mean '1/log n'"),
        ("binned-elimination", "SineSixArm", {"epsilon": 2}, "epsilon"),
        ("multi-tucb", "GoodArm", {"delta": 0}, r"delta must be a number in \(0, 1\)"),
        ("multi-tucb", "GoodArm", {"delta": 1}, "delta"),
        ("multi-tucb", "GoodArm", {"sigma": [1, 2]}, "sigma"),
        ("multi-tucb", "SineSixArm", {}, "good-arm agent"),
        ("ucb", "GoodArm", {}, "good-arm problem"),
    ],
)
def test_bad_construction(name, env, params, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        contextual_agents.make(name, make(env), **params)


@pytest.mark.parametrize("name", ALL)
def test_every_agent_refuses_an_unknown_keyword(name):
    with pytest.raises(TypeError, match="nonsense"):
        contextual_agents.make(name, env_for(name), nonsense=1)


def test_a_guarantee_needs_a_scale():
    with pytest.raises(ValueError, match="sub-Gaussian"):
        contextual_agents.make("multi-tucb", make("GoodArm", noise="student-t"))


def test_a_rescaling_wrapper_needs_rebuilt_feedback():
    env = gym.wrappers.NormalizeObservation(make("SineSixArm", horizon=50))
    with pytest.raises(ValueError, match="RebuildFeedback"):
        contextual_agents.make("linucb", env)
    env = RebuildFeedback(env)
    with pytest.raises(ValueError, match=r"bounds=\(low, high\)"):
        contextual_agents.make("linucb", env)
    for agent in (
        contextual_agents.make("linucb", env, 0, bounds=(-3, 3)),
        contextual_agents.make("ucb", env, 0),
    ):
        assert set(loop(env, agent)[0]) == set(range(6))


def test_a_problem_holds_public_facts_alone():
    problem = Problem.of(make("GoodArm", instance="medical"))
    assert (problem.n_arms, problem.thresholds, problem.sigma) == (5, (0.48, 0.75), 1)
    assert b"GoodArm" not in pickle.dumps(problem)
    with pytest.raises(AttributeError):
        problem.sigma = 2


def test_an_agents_stream_is_not_the_envs():
    env = make("SineSixArm")
    env.reset(seed=0)
    streams = [np.random.default_rng(0), *np.random.default_rng(0).spawn(4)]
    assert contextual_agents.make("uniform", env, 0).rng.random() not in [
        stream.random() for stream in streams
    ]


class Plain:
    """A sound epsilon-greedy agent, which the classes below each spoil in one way."""

    def __init__(self, problem, seed=None):
        self.rng = np.random.default_rng(seed)
        self.counts, self.sums = np.zeros((2, problem.n_arms))

    def probabilities(self, context):
        means = self.sums / np.maximum(self.counts, 1)
        best = means == means.max()
        return 0.7 * best / best.sum() + 0.3 / len(means)

    def act(self, context):
        return self.rng.choice(len(self.sums), p=Plain.probabilities(self, context))

    def learn(self, feedback):
        for item in feedback:
            self.counts[item.arm] += 1
            self.sums[item.arm] += item.reward


class Unseeded(Plain):
    def __init__(self, problem, seed=None):
        super().__init__(problem)


class Forgetful(Plain):
    def __getstate__(self):
        return vars(self) | {"rng": np.random.default_rng(0)}


class Restless(Plain):
    def learn(self, feedback):
        self.rng.random()
        super().learn(feedback)


class Nosy(Plain):
    def estimates(self, context):
        return self.rng.random(3)


class Boastful(Plain):
    def probabilities(self, context):
        return (super().probabilities(context) + 1 / 3) / 2


class Biased(Plain):
    def act(self, context):
        return super().act(context) if self.counts.any() else 0

    def probabilities(self, context):
        return super().probabilities(context) if self.counts.any() else [1, 0, 0]


class Deaf(Plain):
    def learn(self, feedback):
        pass


def test_check_agent_passes_a_sound_plain_agent():
    check_agent(Plain)


@pytest.mark.parametrize(
    ("cls", "fault"),
    [
        (Unseeded, "Seeding"),
        (Forgetful, "Pickling"),
        (Restless, "Feedback"),
        (Nosy, "Queries"),
        (Boastful, "Probabilities"),
        (Biased, "Ties"),
        (Deaf, "Learning"),
    ],
)
def test_check_agent_names_each_fault(cls, fault):
    with pytest.raises(AssertionError, match=fault):
        check_agent(cls)
