import pytest

import contextual_agents
from bench_cases import MINE
from contextual_bench import load_suite
from contextual_bench.scores import CAPABILITIES
from contextual_bench.suite_file import BUILT_IN

HUGE_GRID = ", ".join(f"k{n} = [0, 1]" for n in range(50))
OWN = """
title = "Mine"
seeds = [3, 4]
agents = [
    "*ucb",
    { id = "linucb", max_seeds = 1 },
    { id = "mine.py:Mine", name = "me", grid = { pause = [0, 1] } },
]

[[envs]]
id = "Nonparametric"
name = "rough"
params = { horizon = 10 }
grid = { setup = ["ramps", "spike"], delay = [0, { kind = "lost", p = 0.5 }] }

[[envs]]
id = "Classification"
seeds = 5
params = { data = "t.csv", label = "y" }
"""


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_in_suites_make_their_envs(name):
    for task in load_suite(name).tasks:
        assert task.make().unwrapped.horizon > 1


def test_the_full_suite_finds_every_agent_and_covers_every_capability():
    full = load_suite("full")
    assert sorted(one.name for one in full.agents) == contextual_agents.names()
    assert {tag for task in full.tasks for tag in task.capabilities} == set(CAPABILITIES)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_users_suite(tmp_path, encoding, newline):
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "own.toml").write_text(OWN, encoding, newline=newline)
    suite = load_suite(tmp_path / "own.toml")
    assert [task.name for task in suite.tasks] == [
        "rough, setup=ramps, delay 0",
        "rough, setup=ramps, delay lost(p=0.5)",
        "rough, setup=spike, delay 0",
        "rough, setup=spike, delay lost(p=0.5)",
        "Classification(data=t.csv, label=y)",
    ]
    assert suite.tasks[2].kwargs == {"horizon": 10, "setup": "spike", "delay": 0}
    assert suite.tasks[4].kwargs["data"] == str(tmp_path / "t.csv")
    assert (suite.seeds, suite.tasks[4].seeds) == ([3, 4], [0, 1, 2, 3, 4])
    agents = {one.name: one for one in suite.agents}
    assert agents["ucb"].optional and not agents["linucb"].optional
    assert (agents["linucb"].max_seeds, agents["me(pause=1)"].params) == (1, {"pause": 1})

    changed = suite.changed(["ucb"], delays=[7], seeds=2, horizon=99)
    assert [task.name for task in changed.tasks[:2]] == [
        "rough, setup=ramps, delay 7",
        "rough, setup=spike, delay 7",
    ]
    assert {(t.kwargs["delay"], t.kwargs["horizon"], t.seeds) for t in changed.tasks} == {
        (7, 99, None)
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("seed = 3", "Unknown key 'seed'. Did you mean 'seeds'"),
        ("seeds = '3'", "seeds must be a count or a list"),
        ("seeds = true", "seeds must be a whole number"),
        ("seeds = = 3", "line 1"),
        ("envs = []", "envs is missing"),
        ("envs = [3]", r"envs\[0\]: This must be an id"),
        ("envs = ['Linear', 'Lineer']", r"envs\[1\]: Unknown environment 'Lineer'"),
        ("envs = ['Linear', 'Linear']", "'Linear' is listed 2 times"),
        ("envs = [{name = 'a'}]", "id is missing"),
        ("envs = [{id = 'Linear', delay = 3}]", "'delay'.*under params"),
        ("envs = [{id = 'Linear', grid = {delay = 3}}]", "grid.delay must be a non-empty list"),
        ("envs = [{id = 'Linear', grid = {a = [1]}, params = {a = 1}}]", "a is in both"),
        ("envs = [{id = 'Linear', capabilities = ['smoth']}]", "Did you mean 'smooth'"),
        ("envs = [{id = 'Linear', agents = ['lints']}]", "Unknown agent of Linear 'lints'"),
        ("agents = ['ucb', 'ubc']", r"agents\[1\]: Unknown agent 'ubc'"),
        ("agents = ['ucb', 'kernal-*']", r"agents\[1\]: No agent's name matches"),
        ("agents = ['none.py:Mine']", r"agents\[0\]: There is no file"),
        ("agents = [{id = 'ucb', max_seeds = 0}]", "max_seeds must be"),
        (
            f"agents = [{{id = 'ucb', grid = {{{HUGE_GRID}}}}}]",
            "size of grid",
        ),
        ("include = ['rael']", "include: Unknown built-in suite 'rael'"),
    ],
)
def test_a_bad_suite_names_its_key(tmp_path, line, message):
    others = {"envs": "envs = ['Linear']", "agents": "agents = ['ucb']"}
    others.pop(line.split()[0], None)
    (tmp_path / "bad.toml").write_text("\n".join([line, *others.values()]))
    with pytest.raises(ValueError, match=f"^bad.toml: .*{message}"):
        load_suite(tmp_path / "bad.toml")
