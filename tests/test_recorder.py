"""The recorder, its file and warm starts."""

import hashlib
import json
import os
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import contextual_agents
from agent_cases import ALL, env_for, loop
from contextual_agents import Problem, Recorder, warm_start
from contextual_envs import Feedback
from env_cases import make

FIXTURE = Path(__file__).parent / "data" / "recording-v1.jsonl"
PROBLEM = Problem(gym.spaces.Box(0, 1, (1,), float), gym.spaces.Discrete(2), 2)


class Mine:
    """A user's class, with nothing but `act` and `learn`."""

    def __init__(self, problem, seed=None, noise=1.0):
        self.rng, self.noise = np.random.default_rng(seed), noise
        self.totals, self.heard = np.zeros(problem.n_arms), []

    def act(self, context):
        context *= 0  # which must not reach the log
        return np.argmax(self.totals + self.noise * self.rng.normal(size=len(self.totals)))

    def learn(self, feedback):
        for item in feedback:
            self.totals[item.arm] += item.reward - 0.5
            self.heard.append((item.round, item.context.tolist(), *item[2:]))


def history(**changes):
    columns = {
        "id": ["a", "b", "c", "d"],
        "context_0": [0.1, 0.2, 0.3, 0.4],
        "arm": [0, 1, 1, 0],
        "reward": [1.0, 0.0, None, 0.5],
        "delay": [2, 0, None, 7],
    }
    return pd.DataFrame({k: v for k, v in (columns | changes).items() if v is not None})


def rewritten(folder, change):
    """The fixture with changed records, and a checksum that fits them."""
    records = [json.loads(line) for line in FIXTURE.read_text().splitlines()[:-1]]
    change(records)
    text = "\n".join(map(json.dumps, records))
    end = json.dumps({"sha256": hashlib.sha256(text.encode()).hexdigest()})
    (folder / "log").write_text(f"{text}\n{end}\n")
    return folder / "log"


@pytest.mark.parametrize("agent", [*ALL, Mine])
def test_a_loaded_recorder_acts_as_an_uninterrupted_agent(agent, tmp_path, recwarn):
    env = env_for("ucb" if agent is Mine else agent, horizon=300, delay="lossy")
    expected, _ = loop(env, contextual_agents.make(agent, env, 5))
    recorder, (context, _) = Recorder(agent, env, 5), env.reset(seed=0)
    for round, action in enumerate(expected):
        if round in (100, 200):
            assert recorder.pending
            recorder.save(tmp_path / "log")
            recorder = Recorder.load(tmp_path / "log", Mine if agent is Mine else None)
        assert recorder.act(context) == action
        context, *_, info = env.step(action)
        recorder.learn(info["feedback"])
    assert not [warning for warning in recwarn if "no longer" in str(warning.message)]


@pytest.mark.parametrize("name", ALL)
def test_every_agent_starts_from_a_history_and_takes_its_pending_rewards(name):
    env = env_for(name, horizon=120, delay=30)
    logger = Recorder("multi-apt" if "GoodArm" in str(env) else "uniform", env, 0)
    loop(env, logger)
    recorder = Recorder(name, env, 1, history=logger.to_frame())
    assert recorder.pending == list(range(90, 120))
    for id in recorder.pending:
        recorder.reward(id, np.ones(len(recorder.problem.thresholds or [1])))
    loop(env, recorder, seed=1)
    if isinstance(recorder.agent, contextual_agents.CompiledAgent):
        clock = recorder.agent.machine.clock
        assert (clock["played"], clock["observed"]) == (240, 210)
    assert recorder.to_frame()["round"].tolist() == list(range(-120, 120))


def test_rewards_reach_their_decisions_by_id_alone():
    recorder = Recorder(Mine, PROBLEM, 0)
    first, second, third = (
        recorder.decide([x], id) for x, id in [(0.1, "a"), (0.2, 7), (0.3, None)]
    )
    recorder.reward(7, 1)
    recorder.reward("a", 0.25)
    assert recorder.agent.heard == [(1, [0.2], second.arm, 1, 1), (0, [0.1], first.arm, 0.25, 2)]
    expected = {
        "id": ["a", 7, 2],
        "round": [0, 1, 2],
        "arm": [first.arm, second.arm, third.arm],
        "propensity": np.nan,
        "reward": [0.25, 1, np.nan],
        "delay": pd.array([2, 1, None], "Int64"),
        "context_0": [0.1, 0.2, 0.3],
    }
    pd.testing.assert_frame_equal(recorder.to_frame(), pd.DataFrame(expected))
    assert recorder.pending == [2]


def test_a_propensity_is_that_of_the_arm_taken():
    class Biased(Mine):
        def probabilities(self, context):
            return [0.2, 0.8]

    recorder = Recorder(Biased, PROBLEM, 0)
    assert {recorder.decide([0.5])[1:3] for _ in range(30)} == {(0, 0.2), (1, 0.8)}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.reward("z", 1), "No decision has the id 'z'"),
        (lambda r: r.reward("4", 1), "There is 4: text and numbers differ"),
        (lambda r: r.reward("a", 1), "'a' already has its reward"),
        (lambda r: r.reward("c", np.nan), "decision 'c' must be finite"),
        (lambda r: r.reward(4.0, 1), "text or a whole number"),
        (lambda r: r.decide([0.5], "c"), "'c' is taken"),
        (lambda r: r.decide([0.5, 1]), "shape"),
        (lambda r: r.learn([Feedback(-2, [0.3], 1, 1.0)] * 2), "already has its reward"),
        (lambda r: r.learn([Feedback(-2, [0.3], 0, 1.0)]), "played arm 1"),
        (lambda r: r.learn([Feedback(1, [0.3], 0, 1.0)]), "from -4 to 0"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, message):
    recorder, twin = (Recorder(Mine, PROBLEM, 0, history=history()) for _ in range(2))
    assert recorder.act([0.5]) == twin.act([0.5])
    with pytest.raises((TypeError, ValueError), match=message):
        call(recorder)
    assert [recorder.act([0]) for _ in range(20)] == [twin.act([0]) for _ in range(20)]
    assert recorder.to_frame().equals(twin.to_frame()) and recorder.agent.heard == twin.agent.heard


def test_what_could_not_be_loaded_is_refused_at_the_start():
    with pytest.raises(TypeError, match="builds its agent"):
        Recorder(Mine(PROBLEM), PROBLEM)
    with pytest.raises(TypeError, match="numbers, text, lists and dicts"):
        Recorder(Mine, PROBLEM, noise=object())


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.tuples(st.text() | st.integers(), st.floats(-1e99, 1e99), st.integers(0, 3))))
def test_any_ids_and_numbers_survive_a_file(tmp_path_factory, steps):
    path, box = tmp_path_factory.mktemp("any") / "log", gym.spaces.Box(-np.inf, np.inf, (1, 2))
    recorder = Recorder(Mine, Problem(box, gym.spaces.Discrete(3), 3), noise=2.0)
    for id, (value, waiting) in {id: rest for id, *rest in steps}.items():
        recorder.decide([[value, 1 / 3]], id)
        for late in recorder.pending[waiting:]:
            recorder.reward(late, value)
    recorder.save(path)
    loaded = Recorder.load(path, Mine)
    assert (loaded.agent.heard, loaded.pending) == (recorder.agent.heard, recorder.pending)
    assert loaded.problem == recorder.problem and loaded.agent.noise == 2
    assert [loaded.act([[0, 0]]) for _ in range(9)] == [recorder.act([[0, 0]]) for _ in range(9)]


@pytest.mark.filterwarnings("ignore:.*no longer takes")  # which a later agent is free to cause
def test_version_1_opens_whole():
    recorder = Recorder.load(FIXTURE)
    frame = recorder.to_frame()
    assert frame["id"].tolist() == ["a", "b", "c", "d", "é-1", 5, "last"]
    assert frame["round"].tolist() == [-4, -3, -2, -1, 0, 1, 2]
    assert frame["arm"].tolist() == [0, 1, 1, 0, 0, 0, 0]
    assert frame["context_0"].tolist() == [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
    assert frame["propensity"].tolist() == [0.5, 0.5, 0.25, 0.75, 1, 1, 1]
    assert frame["reward"].fillna(-1).tolist() == [1, 0, 1, 0.5, -1, 0, -1]
    assert frame["delay"].fillna(-1).tolist() == [2, 0, 3, 7, -1, 1, -1]
    assert (recorder.problem.window, recorder.pending) == (50, ["é-1", "last"])
    recorder.reward("é-1", 1)
    assert recorder.agent.machine.clock["observed"] == 6


def test_an_agent_that_has_changed_keeps_the_log_and_is_exact_from_then_on(tmp_path, monkeypatch):
    recorder = Recorder(Mine, PROBLEM, 0, history=history())
    for id in range(20):
        recorder.decide([0.5], id)
    recorder.reward(3, 1)
    recorder.save(tmp_path / "log")
    act = Mine.act
    monkeypatch.setattr(Mine, "act", lambda self, context: 1 - act(self, context))
    with pytest.warns(UserWarning, match="no longer takes decision 0"):
        later = Recorder.load(tmp_path / "log", Mine)
    assert later.to_frame().equals(recorder.to_frame())
    later.reward(5, 1)
    arm = later.act([0.9])
    later.learn([Feedback(20, [0.9], arm, 0.0)])
    assert [item[0] for item in later.agent.heard] == [-23, -24, -21, -17, -15, 0]
    later.save(tmp_path / "log")
    again = Recorder.load(tmp_path / "log", Mine)
    assert [again.act([0]) for _ in range(20)] == [later.act([0]) for _ in range(20)]


def test_another_agent_or_setting_takes_over_the_log(tmp_path):
    recorder = Recorder.load(FIXTURE, Mine, noise=3)
    assert len(recorder.agent.heard) == 5 and recorder.pending == ["é-1", "last"]
    recorder.save(tmp_path / "log")
    assert Recorder.load(tmp_path / "log", Mine).agent.noise == 3
    assert Recorder.load(tmp_path / "log", Mine, noise=4).agent.noise == 4


@pytest.mark.parametrize("name", ["planted", "planted:Agent", "planted.py:Agent"])
def test_a_file_cannot_name_code(name, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ValueError, match="not in the zoo"):
        Recorder.load(rewritten(tmp_path, lambda records: records[0].update(agent=name)))
    assert "planted" not in sys.modules


def test_every_cut_and_every_changed_byte_is_noticed(tmp_path):
    content = FIXTURE.read_bytes().strip()
    for at in range(len(content)):
        flipped = content[:at] + bytes([content[at] ^ 0x84]) + content[at + 1 :]
        for damaged in (content[:at], flipped):
            (tmp_path / "log").write_bytes(damaged)
            with pytest.raises(ValueError, match="damaged"):
                Recorder.load(tmp_path / "log", Mine)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda records: records[0].update(version=2), "version 2.*Upgrade"),
        (lambda records: records[0].update(taught=99), "line 1: taught"),
        (lambda records: records[0].pop("problem"), "line 1: it lacks 'problem'"),
        (lambda records: records[1].update(arm=2), "line 2: Action 2 is out of range"),
        (lambda records: records.append(records[-1]), "already has its reward"),
    ],
)
def test_a_newer_or_inconsistent_file_is_refused(change, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        Recorder.load(rewritten(tmp_path, change))


def test_windows_line_ends_are_no_damage(tmp_path):
    (tmp_path / "log").write_text(FIXTURE.read_text(), "utf-8-sig", newline="\r\n")
    assert Recorder.load(tmp_path / "log", Mine).pending == ["é-1", "last"]


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError("No space left")

    recorder, path = Recorder(Mine, PROBLEM), tmp_path / "log"
    recorder.save(path)
    path.chmod(0o600)
    recorder.save(path)
    recorder.decide([0.5])
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        recorder.save(path)
    assert Recorder.load(path, Mine).to_frame().empty and list(tmp_path.iterdir()) == [path]
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_history_reaches_a_users_class_in_order_of_arrival():
    agent = Mine(PROBLEM)
    warm_start(agent, history(context_0=None, age=[0.1, 0.2, 0.3, 0.4]), context=["age"])
    assert agent.heard == [(-3, [0.2], 1, 0, 0), (-4, [0.1], 0, 1, 2), (-1, [0.4], 0, 0.5, 7)]


@pytest.mark.parametrize("name", ["linucb", "censored-thompson"])
def test_a_warm_start_knows_what_the_agent_that_made_the_log_knew(name):
    env = make("Conversions", rates=(0.2, 0.5), horizon=1500)
    recorder, agent = Recorder(name, env, 0), contextual_agents.make(name, env, 1)
    loop(env, recorder)
    warm_start(agent, recorder.to_frame())
    expected = recorder.agent.estimates([0.3, -0.5])
    assert agent.estimates([0.3, -0.5]) == pytest.approx(expected, rel=1e-3)
    with pytest.raises(ValueError, match="needs a new agent"):
        warm_start(agent, recorder.to_frame())


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"arm": [0, 1, 1, 2]}, "Row 3.*arm must be"),
        ({"arm": list("ABAB")}, "'arm' must hold numbers"),
        ({"context_0": [0, 0, 0, None]}, "Row 3.*finite"),
        ({"context_1": [0] * 4}, "2 context columns and needs 1"),
        ({"delay": [0, 0, 0, None]}, "Row 3.*delay"),
        ({"delay": pd.to_timedelta([1] * 4, "D")}, "count rounds"),
        ({"delay": None, "Delay ": [0] * 4}, "Did you mean 'Delay '"),
        ({"reward": None}, "column 'reward'"),
        ({"id": list("abca")}, "Row 3.*'a' is taken"),
        ({"round": [3, 2, 1, 0]}, "oldest first"),
    ],
)
def test_a_bad_history_is_refused_and_teaches_nothing(changes, message):
    agent = Mine(PROBLEM)
    agent.problem = PROBLEM
    with pytest.raises(ValueError, match=message):
        warm_start(agent, history(**changes))
    assert not agent.heard
