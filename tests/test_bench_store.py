import importlib
import signal
import subprocess
import sys

import pandas as pd
import pytest

from bench_cases import MINE, Fixed, python, wait_for
from contextual_bench import Entrant, Results, Suite, Task, fingerprint, run, store

SINE = Task("SineSixArm", {"horizon": 50})


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


def results(*agents, task=SINE, seeds=3):
    found = run(Suite([task], agents, seeds), "out", jobs=1, baseline=False)
    assert not found.failures
    return found


def played(*agents, **options):
    return results(*agents, **options).about["played"]


def test_only_what_is_missing_is_played():
    first, again = results(Fixed), results(Fixed)
    assert (first.about["played"], again.about["played"]) == (3, 0)
    pd.testing.assert_frame_equal(first.runs, again.runs)
    pd.testing.assert_frame_equal(first.curves, again.curves)
    assert played(Fixed, seeds=5) == 2
    assert results(Fixed, seeds=2).runs.seed.tolist() == [0, 1]
    assert played(Entrant(Fixed, name="renamed"), Entrant(Fixed, {"arm": 1})) == 3


def test_other_keywords_or_code_are_played_again(monkeypatch):
    assert played(Fixed) == 3
    assert played(Fixed, task=Task("SineSixArm", {"horizon": 50, "delay": 1})) == 3
    monkeypatch.setattr(fingerprint, "_code_on_disk", lambda: "edited")
    assert played(Fixed) == 3
    monkeypatch.setattr(fingerprint, "_CODE_LOADED", "edited")  # as in a new process
    assert played(Fixed) == 3


def test_an_edited_agent_file_or_helper_is_played_again(tmp_path):
    source = "from tuning import ARM\n" + MINE.replace("int(self.rng.integers(self.n_arms))", "ARM")
    (tmp_path / "mine.py").write_text(source)
    (tmp_path / "tuning.py").write_text("ARM = 0")
    assert (played("mine.py:Mine"), played("mine.py:Mine")) == (3, 0)
    for arm, file, text in [(1, "tuning.py", "ARM = 1"), (2, "mine.py", source + "ARM = 2")]:
        (tmp_path / file).write_text(text)
        expected = results(Entrant(Fixed, {"arm": arm})).runs.regret
        assert results("mine.py:Mine").runs.regret.equals(expected)


def test_an_edited_module_is_played_again(tmp_path):
    (tmp_path / "imported_agent.py").write_text(MINE)
    module = importlib.import_module("imported_agent")
    assert (played(module.Mine), played(module.Mine)) == (3, 0)
    (tmp_path / "imported_agent.py").write_text(MINE.replace("(self.n_arms)", "(2)"))
    assert played(module.Mine) == 3  # still the old code, which must not stand for the new
    assert played(importlib.reload(module).Mine) == 3


def test_a_notebooks_class_is_known_by_its_code_and_globals():
    def cell(source, **values):
        space = {"__name__": "__main__", **values}
        exec(compile(source, f"<cell {id(space)}>", "exec"), space)
        return space["Mine"]

    source = MINE.replace("(self.n_arms)", "(ARMS)")
    assert (played(cell(source, ARMS=2)), played(cell(source, ARMS=2))) == (3, 0)
    assert played(cell(source, ARMS=3)) == 3
    assert played(cell(source.replace("(ARMS)", "(ARMS + 1)"), ARMS=2)) == 3


def test_changed_functions_and_data_are_played_again(tmp_path):
    def custom(slope):
        return Task(
            "Custom", {"means": lambda x: x * [1, slope], "low": 0, "high": 1, "horizon": 9}
        )

    def table(last):
        frame = pd.DataFrame({"x": [0.5, 0.1, 0.7, last], "y": list("abab")})
        frame.to_csv(tmp_path / "t.csv", index=False)
        return [Task("Classification", {"data": data, "label": "y"}) for data in ("t.csv", frame)]

    assert [played(Fixed, task=custom(slope)) for slope in (2, 2, 3)] == [3, 0, 3]
    counts = [played(Fixed, task=task) for last in (0.2, 0.2, 0.3) for task in table(last)]
    assert counts == [3, 3, 0, 0, 3, 3]


def test_a_damaged_file_is_played_again(tmp_path):
    expected = results(Fixed).runs.regret
    (part,) = tmp_path.glob("out/cells/*/*.parquet")
    part.write_bytes(part.read_bytes()[:100])
    with pytest.warns(UserWarning, match="damaged"):
        assert results(Fixed).runs.regret.equals(expected)


def test_results_survive_their_file_and_refuse_another_format(monkeypatch):
    before = results(Fixed)
    before.save("results.parquet")
    after = Results.load(".")
    assert after.tasks == before.tasks
    pd.testing.assert_frame_equal(after.runs, before.runs, rtol=1e-6)
    pd.testing.assert_frame_equal(after.curves, before.curves, rtol=1e-6)
    monkeypatch.setattr(store, "FORMAT", 2)
    with pytest.raises(ValueError, match="has format 1"):
        Results.load(".")


def test_runs_that_share_a_folder_and_are_killed_can_be_resumed(tmp_path):
    slow = MINE.replace("time.sleep(pause)", "time.sleep(float(os.environ.get('PAUSE', 0)))")
    (tmp_path / "mine.py").write_text("import os\n" + slow)
    command = "-m contextual_bench run --env SineSixArm --horizon 50 --agent mine.py:Mine --out out"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PAUSE", "0.3")
        # A background job ignores Ctrl-C, and its children would inherit that.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        killed, interrupted = (
            python(*command.split(), "--seeds", 200, "--jobs", jobs, stderr=subprocess.PIPE)
            for jobs in (2, 1)
        )
    try:
        # Both are under way once each has stored seed 0.
        wait_for(lambda: any(len(list(f.glob("0-*"))) > 1 for f in tmp_path.glob("out/cells/*")))
    finally:
        killed.kill()
        interrupted.send_signal(signal.SIGINT)
    killed.communicate(timeout=60)  # its workers hold the pipe open for as long as they live
    assert "Traceback" not in interrupted.communicate(timeout=60)[1]
    assert interrupted.returncode == 1

    resumed = results("mine.py:Mine", seeds=200)
    fresh = run(Suite([SINE], ["mine.py:Mine"], 200), jobs=1, baseline=False)
    assert 0 < resumed.about["played"] < 200
    assert resumed.runs.drop(columns="seconds").equals(fresh.runs.drop(columns="seconds"))
