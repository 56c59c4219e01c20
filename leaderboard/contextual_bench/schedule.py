"""Deals the seeds of many cells out to workers."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any

from contextual_bench.batch import Failure, Outcome
from contextual_bench.suite import Entrant, Task
from contextual_bench.workers import Workers
from contextual_envs.checks import Ints

_SEEDS_A_BATCH = 5000


@dataclass(eq=False)
class Cell:
    """One agent on one task: the seeds wanted, and what has come of them."""

    task: Task
    entrant: Entrant
    seeds: Sequence[int]
    at: Ints
    rows: dict[int, dict[str, Any]] = field(default_factory=dict)
    failure: Failure | None = None

    def missing(self) -> list[int]:
        return [seed for seed in self.seeds if seed not in self.rows]


def fill(cells: Sequence[Cell], workers: Workers) -> Iterator[tuple[Cell, Outcome]]:
    """Play each cell's missing seeds, up to its first failure, and yield batches as they end.

    Nothing is known of an episode's cost. So a worker is offered many seeds, and hands back those
    that it has not reached within a second.
    """
    waiting = {cell: cell.missing() for cell in _spread(cells)}
    running: dict[Future, tuple[Cell, list[int]]] = {}
    finished: list[tuple[Cell, Outcome]] = []
    while True:
        slots = workers.slots()
        while (free := slots - len(running)) > 0 and (ready := [c for c in waiting if waiting[c]]):
            # Different agents go to different workers, so that each is compiled once.
            busy = {cell.entrant.name for cell, _ in running.values()}
            cell = next((cell for cell in ready if cell.entrant.name not in busy), ready[0])
            size = min(math.ceil(len(waiting[cell]) / math.ceil(free / len(ready))), _SEEDS_A_BATCH)
            seeds, waiting[cell] = waiting[cell][:size], waiting[cell][size:]
            if slots == 1:  # submitting may play the batch, which must not hold up saving
                yield from finished
                finished = []
            running[_submit(workers, cell, seeds)] = cell, seeds
        yield from finished  # only now, so that no worker waits while results are saved
        if not running:
            return
        finished = []
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            cell, seeds = running.pop(future)
            if future.cancelled():
                raise ConnectionError("The cluster was lost. Run again to resume from the store.")
            error = future.exception()
            outcome = Outcome([], Failure.of(error, seeds[0])) if error else future.result()
            cell.rows.update((row["seed"], row) for row in outcome.rows)
            cell.failure = cell.failure or outcome.failure
            waiting[cell] = [] if cell.failure else seeds[len(outcome.rows) :] + waiting[cell]
            finished.append((cell, outcome))


def _submit(workers: Workers, cell: Cell, seeds: list[int]) -> Future:
    try:
        return workers.submit(cell.task, cell.entrant, seeds, cell.at)
    except Exception as error:  # an agent that cannot be pickled fails alone
        failed: Future = Future()
        failed.set_exception(error)
        return failed


def _spread(cells: Sequence[Cell]) -> list[Cell]:
    """Agent by agent, with neighbours apart: they often share code, which should compile once."""
    names = dict.fromkeys(cell.entrant.name for cell in cells)
    place = {name: (index % math.ceil(len(names) / 2), index) for index, name in enumerate(names)}
    return sorted(cells, key=lambda cell: place[cell.entrant.name])
