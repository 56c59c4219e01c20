import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from bench_cases import results_of
from contextual_bench import statistics

TABLE = {
    "a": {"uniform": [100, 100, 100], "x": [10, 20, 30], "y": [11, 21, 31.5], "z": [30, 10, 23]},
    "b": {"uniform": [10, 10, 10], "x": [8, 8, 8], "y": [1, 1, 1], "z": None},
}


def test_a_tasks_line_by_hand():
    line = results_of(TABLE).summary().set_index(["task", "agent"]).loc["a", "x"]
    assert (line["rank"], line["mean"], line["p90"], line["seeds"]) == (1, 20, 28, 3)
    assert line["margin"] == pytest.approx(4.3027 * 10 / 3**0.5, rel=1e-4)
    assert line["microseconds"] == pytest.approx(1)


def test_ties_come_from_paired_differences():
    # y is a little worse on every seed, though its own interval is wide; z is better on some.
    tied = results_of(TABLE).summary().query("task == 'a'").set_index("agent").tied
    assert tied.to_dict() == {"x": True, "z": True, "y": False, "uniform": False}


def test_losing_on_every_seed_is_no_tie():
    assert not statistics.tied(pd.Series([600, 900]), pd.Series([18, 19]))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(2, 30), st.floats(0, 2), st.integers(0, 1000))
def test_ties_agree_with_the_paired_t_test_on_shared_seeds(n, gap, seed):
    best, other = np.random.default_rng(seed).normal(size=(2, n))
    if (other + gap).mean() > best.mean():
        expected = stats.ttest_rel(other + gap, best).pvalue >= 0.05 and any(other + gap <= best)
        assert statistics.tied(pd.Series(other + gap), pd.Series([*best, 99.0])) == expected


def test_the_overall_score_by_hand():
    tags = {"a": ["smooth"], "b": ["real"]}
    overall = results_of(TABLE, tags).overall().set_index("agent")
    assert overall.index.tolist() == ["y", "x", "uniform", "z"]
    assert overall.loc["x", ["score", "smooth", "real"]].tolist() == pytest.approx([0.4, 0.2, 0.8])
    assert overall.loc["uniform", ["score", "low", "high"]].tolist() == [1, 1, 1]
    assert overall.loc["z", "smooth"] == pytest.approx(0.21)
    assert overall.loc["z", ["rank", "score", "real"]].isna().all()
    assert overall.loc["z", "status"] == "failed"


def test_a_newcomer_changes_no_score_and_has_no_rank_with_a_task_missing():
    before = results_of(TABLE).overall().set_index("agent")
    after = results_of(TABLE | {"a": TABLE["a"] | {"new": [0, 0, 0]}}).overall().set_index("agent")
    assert after.loc["new", "status"] == "ran 1 of 2 tasks"
    pd.testing.assert_frame_equal(after.drop("new"), before)


def test_the_overall_interval_covers_when_tasks_share_their_luck():
    rng, hits = np.random.default_rng(0), 0
    for _ in range(300):
        luck = rng.gamma(9, 1 / 9, 20)
        values = [pd.Series(mean * luck * rng.gamma(100, 0.01, 20)) for mean in (2, 4, 8)]
        _, low, high = statistics.geometric_mean(values)
        hits += low <= 4 <= high
    assert 0.91 <= hits / 300 <= 0.98


def test_too_many_errors_lose_the_rank():
    # In 100 runs at delta = 0.005, two errors or more have chance 0.09, and three 0.014.
    def runs(pulls, errors):
        return (
            [(pulls, "wrong")] * errors
            + [(pulls, "timeout")]
            + [(pulls, "correct")] * (99 - errors)
        )

    results = results_of({"g": {"rash": runs(1, 3), "sound": runs(50, 2)}})
    summary = results.summary().set_index("agent")
    assert summary.loc["sound", ["rank", "errors", "timeouts"]].tolist() == [1, 2, 1]
    assert summary.loc["rash", "status"] == "too many errors"
    assert results.overall().dropna(subset="rank").agent.tolist() == ["sound"]
