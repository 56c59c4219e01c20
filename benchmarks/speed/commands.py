"""Wall-clock time of imports and of each command, start-up included."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.speed.timing import side_by_side, table, timed


def _seconds(*arguments, **how):
    command = [sys.executable, *arguments]
    return timed(lambda: subprocess.run(command, check=True, capture_output=True, **how))[0]


def start_up():
    goals = {
        "python -c 'import gymnasium'": (["-c", "import gymnasium"], ""),
        "python -c 'import contextual_envs'": (["-c", "import contextual_envs"], "1.3x"),
        "contextual-bench --help": (["-m", "contextual_bench", "--help"], "2x"),
        "python -c 'import contextual_agents'": (["-c", "import contextual_agents"], ""),
        "contextual-bench list": (["-m", "contextual_bench", "list"], ""),
    }
    costs = side_by_side({what: partial(_seconds, *goal[0]) for what, goal in goals.items()}, 9)
    first = next(iter(costs.values()))
    rows = [[f"`{w}`", f"{s:.2f}", f"{s / first:.2f}x", goals[w][1]] for w, s in costs.items()]
    return table(["Command", "Seconds", "Beside `import gymnasium`", "Goal, at most"], rows)


def runs():
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, "cache")
        how = {"cwd": folder, "env": os.environ | {"NUMBA_CACHE_DIR": str(cache)}}
        sine = "run --env SineSixArm --agent linucb"
        lines = [
            ("run quick --out first", "empty compile cache"),
            ("run quick --out second", "new folder"),
            ("run quick --out second", "results stored"),
            (f"{sine} --seeds 2 --horizon 200 --out small", ""),
            (f"{sine} --seeds 100 --horizon 1000000 --out large", ""),
            ("place --agent linucb(alpha=0.5) --out placed", ""),
        ]
        rows = []
        for line, case in lines:
            before = set(cache.rglob("*.nbc"))
            seconds = _seconds("-m", "contextual_bench", *line.split(), **how)
            compiled = len(set(cache.rglob("*.nbc")) - before)
            rows.append([f"`{line.partition(' --out')[0]}`", case, f"{seconds:.1f}", compiled])
    return table(["`contextual-bench`", "Case", "Seconds", "Functions compiled"], rows)


def cores():
    agents = "local-linear-elimination", "binned-elimination", "kernel-eta2", "linucb"
    line = ["-m", "contextual_bench", "run", "--env=SineSixArm", *(f"--agent={a}" for a in agents)]

    def whole_command(jobs, seeds=600):
        with tempfile.TemporaryDirectory() as out:
            return _seconds(*line, f"--seeds={seeds}", f"--jobs={jobs}", f"--out={out}")

    whole_command(2, seeds=2)  # compiles
    one, two = side_by_side({jobs: partial(whole_command, jobs) for jobs in (1, 2)}, 3).values()
    return (
        f"Four agents on 600 seeds of `SineSixArm` take {one:.0f} seconds with `--jobs 1` and "
        f"{two:.0f} with `--jobs 2`, start-up and report included: {one / two:.2f}x (goal: 1.8x)."
    )
