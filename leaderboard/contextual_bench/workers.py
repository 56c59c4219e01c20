"""Where batches run: in this process, or in one process for each core."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any, Self

import joblib
from joblib.externals import loky

from contextual_bench import batch
from contextual_bench.packing import pack
from contextual_bench.suite import Entrant, Task
from contextual_envs import checks
from contextual_envs.checks import Ints

MAX_JOBS = 1024
_ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")
}


class Workers:
    """Plays each batch here and now. Subclasses play them elsewhere."""

    def slots(self) -> int:
        """How many batches to keep under way."""
        return 1

    def submit(self, task: Task, entrant: Entrant, seeds: Sequence[int], at: Ints) -> Future:
        future: Future = Future()
        future.set_result(batch.play(task, entrant, seeds, at))
        return future

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        pass


class Processes(Workers):
    """A pool for each process, so that an agent that crashes one takes no other batch along.

    They last for one run: a process that was kept would hold on to modules since edited.
    """

    def __init__(self, jobs: int) -> None:
        # loky replaces a process that has grown by 300 MB, as compiling does. Nothing is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        self._jobs = jobs
        self._latest: dict[loky.ProcessPoolExecutor, Future] = {}

    def slots(self) -> int:
        return self._jobs

    def submit(self, task: Task, entrant: Entrant, seeds: Sequence[int], at: Ints) -> Future:
        pickles = pack(task), pack(entrant)
        pool = self._idle()
        self._latest[pool] = pool.submit(batch.play_pickled, *pickles, seeds, at)
        return self._latest[pool]

    def _idle(self) -> loky.ProcessPoolExecutor:
        for pool, future in list(self._latest.items()):
            if future.done():
                if future.exception() is None:
                    return pool
                del self._latest[pool]
                pool.shutdown()
        return loky.ProcessPoolExecutor(
            1, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD
        )

    def __exit__(self, *error: Any) -> None:
        for pool, future in self._latest.items():
            pool.shutdown(wait=not future.done(), kill_workers=not future.done())


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it even if it is killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent:  # on Windows a launcher may stand between
        threading.Thread(target=watch, daemon=True).start()


def workers_for(jobs: int | None, cluster: str | None = None) -> Workers:
    """`jobs` is a number of processes; None or -1 is one for each core."""
    if cluster is not None:
        if jobs is not None:
            raise ValueError("A cluster has its own number of workers: drop jobs.")
        from contextual_bench.cluster import Cluster

        return Cluster(cluster)
    count = joblib.cpu_count() if jobs in (None, -1) else checks.integer("jobs", jobs, 1, MAX_JOBS)
    return Workers() if count == 1 else Processes(count)
