"""Each paper's qualitative claim on fixed seeds, the diagnostics, the bounds and the pages."""

import dataclasses
import math
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from contextual_bench import cli, evaluate, papers
from contextual_bench.papers import arm_elimination, experiments, good_arms
from env_cases import make


def regret(env, agent, seeds, **settings):
    return evaluate(env, agent, seeds, settings).regret.mean()


@pytest.mark.parametrize(
    "agent",
    [
        pytest.param(name, marks=pytest.mark.xdist_group(name))
        for name in ("kernel-adaptive1", "kernel-adaptive2")
    ],
)
def test_adaptive_rules_keep_up_with_the_better_strategy(agent):
    # The two cells in which eta1 and eta2 lie furthest apart.
    for setup in ("parallel", "ramps"):
        ours, eta1, eta2 = (
            regret("Nonparametric", name, 20, setup=setup, delay="sparse")
            for name in (agent, "kernel-eta1", "kernel-eta2")
        )
        assert ours < 1.1 * eta1 < eta2


@pytest.mark.xdist_group("lints")
def test_inferior_pulls_level_off_only_where_the_oracle_excites():
    def later_inferior_pulls(covariates):
        env = make("LinearTwoArm", covariates=covariates, horizon=100_000)
        return np.mean([(papers.trace(env, "lints", s).regrets[5000:] > 0).sum() for s in range(8)])

    assert later_inferior_pulls((-1, 1)) > 15
    assert later_inferior_pulls((-2, -1, 1, 2)) < 2


@pytest.mark.xdist_group("greedy-least-squares")
def test_greedy_play_can_stay_on_a_wrong_arm():
    inferior = evaluate("LinearTwoArm", "greedy-least-squares", 20).inferior
    assert inferior.max() > 4000
    assert inferior.min() < 100


@pytest.mark.xdist_group("local-linear-elimination")
def test_local_linear_beats_bins_and_elimination_beats_epsilon_greedy():
    local, binned, greedy = (regret("SineSixArm", name, 3) for name in experiments.SINE_AGENTS)
    assert 1.3 * local < binned < greedy / 2


@pytest.mark.xdist_group("local-linear-elimination")
def test_late_regret_gathers_at_the_transitions():
    env = make("SineSixArm")
    for x in arm_elimination.TRANSITIONS:
        runner_up, best = np.sort(env.unwrapped.means(np.array([[x]]))[0])[-2:]
        assert runner_up == pytest.approx(best)
    run = papers.trace(env, "local-linear-elimination")
    near = run.regret_in(arm_elimination.near_transition)
    assert near[-1] - near[2999] > 0.6 * run.regrets[3000:].sum()  # from a quarter of the contexts


@pytest.mark.xdist_group("additive-elimination")
def test_the_additive_agent_halves_the_regret_of_its_rivals():
    ours, *rivals = (regret("SparseAdditive", name, 1) for name in experiments.ADDITIVE_AGENTS[:3])
    assert ours < min(rivals) / 2


@pytest.mark.xdist_group("multi-tucb")
def test_tucb_needs_the_fewest_pulls_and_more_than_the_bound():
    pulls = {
        name: evaluate("GoodArm", name, 20, {}, params).pulls.mean()
        for name, params in [
            ("multi-tucb", {}),
            ("multi-hdoc", {}),
            ("multi-lucb", {"published": True}),
            ("multi-apt", {}),
        ]
    }
    assert papers.good_arm_bound(make("GoodArm")) < pulls["multi-tucb"] == min(pulls.values())


def test_a_trace_gives_excitation_and_regret_by_region():
    contexts = np.array([[1.0], [1], [-1], [1], [2]])
    run = papers.Trace(contexts, np.array([0, 1, 0, 1, 1]), np.array([1.0, 2, 4, 8, 16]), 3)
    # Arm 0 has 2 I, and arm 1 has [[3, 4], [4, 6]].
    assert run.excitation() == pytest.approx([2, (9 - math.sqrt(73)) / 2, 0])
    assert run.excitation(4) == pytest.approx([2, 0, 0])
    assert run.regret_in(lambda x: x > 0).tolist() == [1, 3, 3, 11, 27]
    with pytest.raises(ValueError, match="one bool for each"):
        run.regret_in(lambda x: x)


@pytest.mark.parametrize(
    ("theta", "covariates", "expected"),
    [
        ((0, 0, 0, 0.5), (-1, 1), False),
        ((0.5, 0.5, 0.5, 0), (-1, -1, 1, 1), False),
        ((0, 0, 0, 0.5), (-2, -1, 1), False),
        ((0, 0, 0, 0.5), (-2, -1, 1, 2), True),
        ((0, 0, 0, 0.5), "uniform", True),
        ((1, 0, 0, 0.5), "uniform", False),
    ],
)
def test_the_oracle_excites_with_two_values_for_each_arm(theta, covariates, expected):
    assert papers.oracle_excites(theta, covariates) is expected


def test_the_bound_on_inferior_pulls_solves_inequality_12():
    rounds = np.array([10, 10**4, 10**9])
    bound = papers.inferior_pulls_bound(rounds, eta=0.3, sigma=2)
    assert bound == pytest.approx(rounds / 4 * np.exp(-2 * 0.3**2 / 2**2 * bound))


@pytest.mark.parametrize(
    ("settings", "divergence"),
    [
        ({"instance": "synthetic", "epsilon": 0}, 0.05**2 / (2 * 1.2**2)),
        ({"instance": "medical"}, (0.975 - 0.745) ** 2 / 2),
        ({"instance": "bernoulli-spread", "epsilon": 0}, 0.9 * math.log(1.8) + 0.1 * math.log(0.2)),
        ({"means": [1, 3], "thresholds": 2, "directions": "at-most", "epsilon": 0}, 1 / 2),
        ({"means": [[0, 0], [0, 3]], "thresholds": 1}, 1 / (1 + 2)),
    ],
)
def test_the_good_arm_bound(settings, divergence):
    bound = papers.good_arm_bound(make("GoodArm", **settings), delta=0.05)
    assert bound == pytest.approx((math.log(10) - 0.05) / divergence)


def test_the_good_arm_bound_needs_a_known_divergence():
    with pytest.raises(ValueError, match="Bernoulli or Gaussian"):
        papers.good_arm_bound(make("GoodArm", noise="laplace"))


def test_a_mean_agrees_within_three_standard_errors_or_three_percent():
    def first_cell(pulls):
        cell = pd.DataFrame({"pulls": pulls, "outcome": ["correct", "timeout"]})
        suite = experiments.good_arms()
        runs = {(task.name, one.name): cell for task in suite.tasks for one in suite.agents}
        return good_arms.compare(runs).iloc[0]

    cell = first_cell([66_000, 66_002])
    assert (cell.published, cell.agrees, cell.timeout, cell.wrong) == (67558.19, True, 50, 0)
    assert cell.pulls_per_success == 132_002
    assert not first_cell([65_000, 65_002]).agrees
    assert first_cell([64_000, 66_000]).agrees


@pytest.mark.parametrize(
    "paper",
    [
        pytest.param(paper, marks=pytest.mark.xdist_group(group))
        for paper, group in [
            ("kernel-allocation", "kernel-eta1"),
            ("excitation", "lints"),
            ("arm-elimination", "local-linear-elimination"),
            ("good-arms", "multi-tucb"),
        ]
    ],
)
def test_the_command_writes_a_page_with_everything_it_links(paper, tmp_path, monkeypatch):
    quickened = experiments.quickened

    def two_seeds(suite):
        tasks = [dataclasses.replace(task, seeds=2) for task in quickened(suite).tasks]
        return dataclasses.replace(suite, tasks=tasks)

    monkeypatch.setattr(experiments, "quickened", two_seeds)
    arguments = ["reproduce", paper, "--quick", "--jobs", "1", "--out", str(tmp_path)]
    assert CliRunner().invoke(cli.main, arguments, catch_exceptions=False).exit_code == 0
    page = (tmp_path / f"{paper}.md").read_text(encoding="utf-8")
    linked = set(re.findall(r"\]\(([^)#]+)\)", page))
    assert linked == {path.name for path in tmp_path.iterdir()} - {f"{paper}.md"}
    assert "quick run" in page
    assert not re.search(r"\bnan\b", page)


def test_an_unknown_paper_is_named(tmp_path):
    result = CliRunner().invoke(cli.main, ["reproduce", "good-arm", "--out", str(tmp_path)])
    assert "Did you mean 'good-arms'?" in result.output
