"""A real Dask scheduler and two worker processes on loopback, each in its own folder."""

import importlib
import subprocess

import pandas as pd
import pytest

from bench_cases import MINE, python
from contextual_bench import Entrant, Suite, Task, fingerprint, run

distributed = pytest.importorskip("distributed")

# The first worker to reach seed 5 is killed. The agent checks that it runs from a shipped copy.
VICTIM = """
import os, signal
from helper import Mine

class Victim(Mine):
    def __init__(self, problem, seed, flag=None):
        super().__init__(problem, seed)
        assert not flag or "client" not in __file__
        if flag and seed == 5 and not os.path.exists(flag):
            open(flag, "x").close()
            os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def cluster(tmp_path):
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=0, **options) as scheduler:
        address, workers = scheduler.scheduler_address, []
        command = "-m distributed.cli.dask_worker --nthreads 2 --no-nanny --no-dashboard"
        local = "--host 127.0.0.1 --dashboard-address 127.0.0.1:0 --local-directory ."
        try:
            for name in ("one", "two"):
                (folder := tmp_path / name).mkdir()
                arguments = f"{command} {local} {address}".split()
                workers.append(python(*arguments, cwd=folder, stderr=subprocess.DEVNULL))
            scheduler.wait_for_workers(2, timeout=120)
            yield address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_files_are_shipped_and_a_killed_worker_loses_nothing(cluster, tmp_path, monkeypatch):
    address, workers = cluster
    (home := tmp_path / "client").mkdir()
    monkeypatch.chdir(home)
    monkeypatch.syspath_prepend(home)
    for name, source in {"victim": VICTIM, "helper": MINE, "shipped_module": MINE}.items():
        (home / f"{name}.py").write_text(source)
    (home / "t.csv").write_text("x,y\n" + "".join(f"{n % 7}.5,{'ab'[n % 2]}\n" for n in range(40)))
    tasks = [
        Task("Classification", {"data": "t.csv", "label": "y"}),
        Task("Custom", {"means": lambda x: x * [1, 2], "low": -1, "high": 1, "horizon": 40}),
    ]

    def suite(**params):
        imported = importlib.import_module("shipped_module").Mine
        return Suite(tasks, [Entrant("victim.py:Victim", params, "Victim"), imported], 12)

    remote = run(suite(flag=str(tmp_path / "killed")), cluster=address, baseline=False)
    assert not remote.failures, remote.failures[0].traceback
    assert sorted(worker.poll() or 0 for worker in workers) == [-9, 0]
    local = run(suite(), jobs=1, baseline=False)
    pd.testing.assert_frame_equal(*(r.runs.drop(columns="seconds") for r in (remote, local)))

    monkeypatch.setattr(fingerprint, "code_digest", lambda: "other code")
    refused = run(suite(), cluster=address, baseline=False)
    assert len(refused.failures) == 4
    assert "but the client other code" in refused.failures[0].error
