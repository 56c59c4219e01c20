"""The runner's two routes, against the loop that a user writes."""

import tracemalloc
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import contextual_agents
from agent_cases import loop
from contextual_agents import CompiledAgent, LinUCB, Problem, compiled, record
from contextual_bench.episode import runs_compiled, score
from contextual_envs import RegretEnv
from env_cases import REGRET, arrivals, make, play

pytestmark = pytest.mark.xdist_group("linucb")


@pytest.mark.parametrize("wrap", [lambda env: env, gym.Wrapper], ids=["compiled", "stepped"])
@pytest.mark.parametrize("name", REGRET)
def test_a_score_is_the_users_loop_to_the_last_digit(name, wrap):
    env, at = make(name, horizon=1600, delay="lossy"), np.array([1, 512, 513, 1024, 1600])
    _, infos = loop(env, contextual_agents.make("linucb", env, 4), 4)
    result = score(wrap(env), contextual_agents.make("linucb", env, 4), 4, at)
    regret, inferior = (np.cumsum([info[key] for info in infos]) for key in ("regret", "inferior"))
    observed = sum(len(info["feedback"]) for info in infos)
    assert result.final == {"regret": regret[-1], "inferior": inferior[-1], "observed": observed}
    assert list(result.regret) == list(regret[at - 1])
    assert list(result.inferior) == list(inferior[at - 1])


@compiled
class Diary(NamedTuple):
    """Alternates between `first` and the next arm, and writes down each reward."""

    rows: np.ndarray
    book: np.record
    first: int

    def choose(self, x, clock, rng):
        return self.first + clock.round % 2

    def update(self, x, arm, reward, round, delay, clock):
        row = self.rows[self.book.written]
        row[0], row[1], row[2], row[3], row[4], row[5] = (
            round,
            x[0],
            arm,
            reward,
            delay,
            clock.round,
        )
        self.book.written += 1


class Diarist(CompiledAgent):
    def __init__(self, problem, seed=None, first=0):
        super().__init__(problem, seed)
        self.start(Diary(np.zeros((problem.horizon, 6)), record(written=0), first))


delay_samples = st.lists(st.integers(0, 900) | st.just(np.inf), min_size=1, max_size=6)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(delay_samples, min_size=2, max_size=2), st.integers(1, 1700), st.integers(0, 99))
def test_the_compiled_queue_delivers_what_step_does(samples, horizon, seed):
    laws = [{"kind": "empirical", "samples": own} for own in samples]
    env = make("Custom", horizon=horizon, delay={"kind": "per-arm", "delays": laws})
    agent = Diarist(Problem.of(env))
    assert runs_compiled(env, agent)
    observed = score(env, agent, seed).final["observed"]
    assert agent.rule.rows[:observed].tolist() == [
        [f.round, f.context[0], f.arm, f.reward, f.delay, f.round + f.delay + 1]
        for f in arrivals(play(env, seed)[1])
    ]


@pytest.mark.parametrize("wrap", [lambda env: env, gym.Wrapper], ids=["compiled", "stepped"])
@pytest.mark.parametrize("first", [-1, 1])
def test_a_rules_bad_action_is_refused(first, wrap):
    env = make("Custom")
    with pytest.raises(ValueError, match="out of range"):
        score(wrap(env), Diarist(Problem.of(env), first=first), 0)


def test_an_override_is_never_bypassed():
    class Stubborn(LinUCB):
        def act(self, context):
            super().act(context)
            return 1

    class Forgiving(type(make("LinearTwoArm"))):
        def step(self, action):
            *outcome, info = super().step(action)
            return *outcome, info | {"regret": 0.0}

    env = make("LinearTwoArm", theta=(1, 0, 0, 0), horizon=50)
    assert score(env, Stubborn(Problem.of(env)), 0).final["regret"] == 50
    assert score(Forgiving(horizon=50), LinUCB(Problem.of(env)), 0).final["regret"] == 0


def test_an_agent_built_for_another_problem_never_reaches_the_loop():
    agent = contextual_agents.make("linucb", make("Linear"))
    with pytest.raises(ValueError, match="shape"):
        score(make("SineSixArm"), agent, 0)


@pytest.mark.parametrize("means", [lambda x: x, lambda x: x * [np.nan, 1]], ids=["shape", "NaN"])
def test_a_subclass_with_bad_means_is_refused(means):
    class Broken(RegretEnv):
        def means(self, contexts):
            return means(contexts)

    env = Broken(0, 1, n_arms=2, horizon=10, sigma=1)
    with pytest.raises(ValueError, match="Broken's means"):
        score(env, LinUCB(Problem.of(env)), 0)


def test_memory_does_not_grow_with_the_horizon():
    def peak(horizon):
        env = make("SineSixArm", horizon=horizon, delay="lossy")
        tracemalloc.start()
        score(env, LinUCB(Problem.of(env)), 0)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    score(env := make("SineSixArm"), LinUCB(Problem.of(env)), 0)  # compiling takes memory too
    assert peak(500_000) < 1.2 * peak(50_000)
