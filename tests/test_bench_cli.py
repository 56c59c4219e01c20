import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

import contextual_agents
from bench_cases import MINE, python
from contextual_bench import Results, Suite, Task, arguments, board, cli
from contextual_bench.suite_file import BUILT_IN


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(MINE + "\nclass Bad(Mine):\n    def act(self, x): return {}['k']\n")


def command(line):
    return CliRunner().invoke(cli.main, shlex.split(line), catch_exceptions=False)


def test_help_loads_no_heavy_library():
    process = python("-X", "importtime", "-m", "contextual_bench", "--help", stderr=subprocess.PIPE)
    imported = process.communicate()[1]
    assert "click" in imported and "numpy" not in imported and process.returncode == 0


def test_list_names_everything():
    words = command("list").output.split()
    assert {*contextual_agents.names(), *BUILT_IN, "SineSixArm", "long"} <= set(words)


def test_a_users_table_and_agents_of_which_one_fails():
    rows = "".join(f"{n % 7},5;{n % 3};{n % 5};{'ab'[n % 2]}\n" for n in range(60))
    Path("t.csv").write_text("x;zip;junk;Outcome\n" + rows)
    done = command(
        "run --data t.csv --label outcome --ignore junk --types zip=category --delay 3 "
        "--agent mine.py:Bad --agent 'mine.py:Mine(pause=0)' --seeds 3 --jobs 1"
    )
    assert done.exit_code == 1
    for text in ("category with 3 values", "left out: ignored", "Mine(pause=0)", "±", "failed"):
        assert text in done.stdout
    assert "return {}['k']" in done.stderr
    assert "FAILED: Bad on t.csv, delay 3, seed 0: KeyError: 'k'" in done.stderr
    assert set(Results.load("results").runs.agent) == {"Mine(pause=0)", "uniform"}


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("20", 20),
        ("long", "long"),
        ('{"kind": "half-normal", "scale": 3}', {"kind": "half-normal", "scale": 3}),
        (
            "lose-every(every=2, delay=half-normal(scale=3))",
            {"kind": "lose-every", "every": 2, "delay": {"kind": "half-normal", "scale": 3}},
        ),
    ],
)
def test_delays_as_typed(text, law):
    assert arguments.delay(text) == law


def test_keywords_as_typed():
    task = arguments.task("GoodArm(instance=bernoulli-close, vector_reward=false, sigma=[1e-2])")
    assert task.kwargs == {"instance": "bernoulli-close", "vector_reward": False, "sigma": [0.01]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run quik", "Did you mean 'quick'"),
        ("run quick --env Linear", "not both"),
        ("run --env 'Linear(arms=3)'", "Did you mean 'n_arms'"),
        ("run --env 'Linear(3)'", "name(key=value"),
        ("run --env Linear --agent multi-tucb", "is a good-arm agent"),
        ("run --agent mine.py:Mien", "Did you mean 'Mine'"),
        ("run --agent other.py:Mine", "There is no file"),
        ("run --delay lnog", "Did you mean 'long'"),
        ("run --delay -1", "delay must be a whole number"),
        ("run --label y", "--data"),
        ("run --data t.csv --label y", "There is no file"),
        ("run --env Linear --jobs 1 --cluster tcp://127.0.0.1:1", "drop jobs"),
    ],
)
def test_bad_input_is_a_message_and_writes_nothing(line, message):
    done = command(line)
    assert done.exit_code == 1 and message in done.stderr
    assert "Traceback" not in done.stderr and not Path("results").exists()


def test_a_board_is_published_checked_and_joined(monkeypatch):
    tasks = [Task("SineSixArm", {"horizon": 60, "delay": delay}) for delay in (0, 5)]
    small = Suite(tasks, ["uniform"], seeds=3)
    monkeypatch.setattr(board, "load_suite", lambda name: small)
    assert command("leaderboard --jobs 1").exit_code == 0
    assert not Path("leaderboard/cells").exists()
    standing = Results.load("leaderboard")
    assert board.staleness(standing) == []

    placed = command("place --agent mine.py:Mine --board leaderboard --jobs 1")
    assert "Played 6 new runs" in placed.stdout
    assert set(Results.load("results").overall().dropna(subset="rank").agent) == {"Mine", "uniform"}
    for line, message in [("uniform", "already has"), ("ucb --out leaderboard", "would replace")]:
        assert message in command(f"place --board leaderboard --agent {line}").stderr

    for run in standing.cells[0].runs:
        run["regret"] *= 1 + 1e-9  # another machine's rounding
    standing.cells[0].runs[2]["regret"] += 1  # and a near tie that fell the other way
    assert board.staleness(standing) == []
    standing.cells[0].runs[0]["regret"] += 1
    assert "seed 0 has regret" in board.staleness(standing)[0]
    small = replace(small, agents=["uniform", "ucb"])
    assert board.staleness(standing) == ["ucb was added, removed or changed."]


def test_the_leaderboard_spares_someone_elses_readme():
    Path("README.md").write_text("# My project")
    assert "left alone" in command("leaderboard --out .").stderr
    assert Path("README.md").read_text() == "# My project"
