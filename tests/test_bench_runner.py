import os
import threading
import traceback
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
import threadpoolctl

import contextual_agents
from bench_cases import Fixed
from contextual_bench import Entrant, Suite, Task, batch, evaluate, run

SINE = "contextual_envs/SineSixArm-v0"
SHORT = {"horizon": 300, "delay": "lossy"}


def by_hand(agent, seed):
    env = gym.make(SINE, **SHORT)
    agent = contextual_agents.make(agent, env, seed=seed)
    context, _ = env.reset(seed=seed)
    infos = []
    for _ in range(SHORT["horizon"]):
        context, *_, info = env.step(agent.act(context))
        agent.learn(info["feedback"])
        infos.append(info)
    return pd.DataFrame(infos)


@pytest.mark.parametrize("agent", ["uniform", Fixed, lambda problem, seed: Fixed(problem, arm=3)])
def test_a_row_equals_the_users_own_loop(agent):
    runs = evaluate(SINE, agent, [7, 2], SHORT)
    assert list(runs.columns) == ["seed", "regret", "inferior", "observed"]
    assert runs.seed.tolist() == [7, 2]
    for row in runs.itertuples():
        steps = by_hand(agent, row.seed)
        assert row.regret == pytest.approx(steps.regret.sum(), rel=1e-12)
        assert (row.inferior, row.observed) == (steps.inferior.sum(), steps.feedback.map(len).sum())


def test_good_arm_rows():
    # Of the five medical arms, the first is bad and the third is good.
    for action, pulls, outcome in [(0, 20, "timeout"), (5, 0, "wrong"), (7, 0, "correct")]:
        runs = evaluate(
            "GoodArm", Fixed, 1, {"instance": "medical", "horizon": 20}, {"arm": action}
        )
        assert runs.to_dict("records") == [{"seed": 0, "pulls": pulls, "outcome": outcome}]


def test_curves_are_means_of_running_totals():
    results = run(Suite([Task(SINE, SHORT, at=[123])], [Fixed], seeds=2), jobs=1, baseline=False)
    curve = results.curves.set_index("round")
    first, second = (by_hand(Fixed, seed).regret.cumsum()[curve.index - 1] for seed in (0, 1))
    assert {1, 123, 300} <= set(curve.index)
    np.testing.assert_allclose(curve.regret, (first + second) / 2)
    np.testing.assert_allclose(curve.regret_margin, 12.7062 * abs(first - second) / 2, rtol=1e-5)


def test_seeds_handed_back_are_played_once(monkeypatch):
    monkeypatch.setattr(batch, "SECONDS_A_BATCH", 0)
    monkeypatch.setattr(batch, "SETUPS_A_BATCH", 0)
    built = []
    evaluate(SINE, lambda problem, seed: built.append(seed) or Fixed(problem), 5, SHORT)
    assert built == [0, 1, 2, 3, 4]


def test_processes_give_the_same_numbers_and_contain_failures():
    class Notebook(Fixed):
        def __init__(self, problem, seed):
            self.arm = seed % 2
            assert {pool["num_threads"] for pool in threadpoolctl.threadpool_info()} == {1}

    class Odd(Exception):
        def __init__(self, two, arguments):
            super().__init__(two + arguments)

    def raises(problem, seed):
        if seed == 3:
            raise Odd("two ", "arguments")
        return Fixed(problem)

    problem = {"means": lambda x: np.hstack([x, x**2]), "low": 0, "high": 2, "horizon": 200}
    tasks, sound = [Task("Custom", problem)], [Notebook, "uniform"]
    broken = [
        raises,
        Entrant(lambda problem, seed: os._exit(3), name="crashes"),
        Entrant(Fixed, {"arm": threading.Lock()}, "unpicklable"),
    ]
    alone = run(Suite(tasks, sound, 6), jobs=1)
    together = run(Suite(tasks, broken + sound, 6), jobs=2)
    pd.testing.assert_frame_equal(*(r.runs.drop(columns="seconds") for r in (alone, together)))
    pd.testing.assert_frame_equal(alone.curves, together.curves)
    failed = {cell.agent: cell for cell in together.failures}
    assert list(failed) == ["raises", "crashes", "unpicklable"]
    assert failed["raises"].error == "seed 3: Odd: two arguments"
    assert 'raise Odd("two ", "arguments")' in failed["raises"].traceback


def test_a_notebooks_compiled_rule_works_in_another_process():
    @contextual_agents.helper
    def last(values):
        return len(values) - 1

    @contextual_agents.compiled
    class Rule(NamedTuple):
        arms: np.ndarray

        def choose(self, x, clock, rng):
            return last(self.arms)

        def update(self, x, arm, reward, round, delay, clock):
            pass

    class Last(contextual_agents.CompiledAgent):
        def __init__(self, problem, seed):
            super().__init__(problem, seed)
            self.start(Rule(np.zeros(problem.n_arms)))

    expected = evaluate(SINE, Fixed, 1, SHORT, {"arm": 5})
    pd.testing.assert_frame_equal(evaluate(SINE, Last, 1, SHORT, jobs=2), expected)


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_exception_keeps_its_type_and_names_its_env_and_seed(jobs):
    class Divides(Fixed):
        def learn(self, feedback):
            return 1 / 0

    with pytest.raises(ZeroDivisionError) as caught:
        evaluate(SINE, Divides, [4], SHORT, jobs=jobs)
    shown = "".join(traceback.format_exception(caught.value))
    assert "return 1 / 0" in shown
    assert "Divides on SineSixArm(horizon=300), delay lossy, seed 4" in shown


def test_only_optional_agents_may_refuse_a_task():
    def refuses(problem, seed):
        raise ImportError("needs an extra")

    agents = [Entrant(refuses, name="a", optional=True), Entrant(refuses, name="b")]
    results = run(Suite([Task(SINE, SHORT)], agents, 2), jobs=1, baseline=False)
    assert [cell.status for cell in results.cells] == ["not run", "failed"]


def test_agents_keep_to_their_track_and_their_seeds():
    class Searcher(Fixed):
        track = "good-arm"

    tasks = [Task(SINE, SHORT, "sine"), Task("GoodArm", {"horizon": 5}, "search", seeds=[8, 9])]
    runs = run(Suite(tasks, [Entrant(Fixed, max_seeds=1), Searcher], 3), jobs=1).runs
    assert runs.groupby(["task", "agent"]).seed.apply(list).to_dict() == {
        ("sine", "Fixed"): [0],
        ("sine", "uniform"): [0, 1, 2],
        ("search", "Searcher"): [8, 9],
    }
    with pytest.raises(ValueError, match="Searcher is a good-arm agent"):
        run(Suite(tasks[:1], [Searcher]), jobs=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"env_id": "SineSix"}, "Did you mean 'SineSixArm'"),
        ({"agent": "linubc"}, "Did you mean 'linucb'"),
        ({"agent": 3}, "agent must be a name"),
        ({"agent": "multi-tucb"}, "good-arm agent"),
        ({"agent": "mine.py"}, "mine.py:Mine"),
        ({"seeds": []}, "number of seeds"),
        ({"seeds": [1, 1]}, "listed 2 times"),
        ({"seeds": [-1]}, "A seed"),
        ({"seeds": range(10**12)}, "1,000,000"),
        ({"jobs": 0}, "jobs"),
        ({"env_kwargs": {"horizn": 5}}, "Did you mean 'horizon'"),
        ({"agent_kwargs": {"speed": 1}}, "keyword 'speed'"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        evaluate(**{"env_id": SINE, "agent": "uniform"} | arguments)
