"""Processor time and peak memory to load a million rows by 50 columns. Linux only."""

import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from contextual_envs.problems.classification import Classification

ROWS = 1_000_000


def write(folder: Path) -> None:
    """An id, 40 numbers (five with gaps), seven categories, a date and a label."""
    rng = np.random.default_rng(0)
    columns = {"id": pa.array([f"u{n}" for n in rng.permutation(ROWS)])}
    for index in range(40):
        gaps = rng.random(ROWS) < 0.02 * (index % 8 == 0)
        columns[f"x{index}"] = pa.array(rng.normal(size=ROWS).round(5), mask=gaps)
    for name, size in [*((f"c{index}", 3 + 5 * index) for index in range(7)), ("outcome", 5)]:
        levels = pa.array([f"level {n}" for n in range(size)])
        columns[name] = levels.take(rng.integers(size, size=ROWS))
    columns["day"] = pa.array(rng.integers(19_000, 20_000, ROWS).astype("datetime64[D]"))
    pyarrow.csv.write_csv(pa.table(columns), folder / "table.csv")
    pyarrow.parquet.write_table(pa.table(columns), folder / "table.parquet")


def load(path: Path) -> None:
    seconds = []
    for _ in range(2):
        start = time.process_time()
        Classification(path, label="outcome")
        seconds.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(
        f"{path.name}: {path.stat().st_size / 1e6:.0f} MB, first load {seconds[0]:.1f} s, "
        f"second {seconds[1]:.2f} s, peak memory {peak / 1e9:.2f} GB",
        flush=True,
    )


if __name__ == "__main__":
    # A process for each step, so that each peak is its own.
    with (
        tempfile.TemporaryDirectory() as folder,
        multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool,
    ):
        pool.apply(write, (Path(folder),))
        for path in sorted(Path(folder).iterdir()):
            pool.apply(load, (path,))
