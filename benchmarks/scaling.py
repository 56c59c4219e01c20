"""The runner's overheads: two cores against one, `--help`, and `evaluate` for each seed."""

import statistics
import subprocess
import sys
import tempfile
import time

import gymnasium as gym

import contextual_agents
from contextual_bench import episode, evaluate

AGENTS = ["local-linear-elimination", "binned-elimination", "kernel-eta2", "linucb"]
RUN = ["-m", "contextual_bench", "run", "--env=SineSixArm", *(f"--agent={a}" for a in AGENTS)]


def seconds(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


def whole_command(seeds: int, jobs: int) -> float:
    """From start to finish, storing and reporting included."""
    with tempfile.TemporaryDirectory() as out:
        return seconds(*RUN, "--seeds", seeds, "--jobs", jobs, "--out", out)


def cores(seeds: int) -> None:
    whole_command(2, jobs=2)  # compiles
    one, two = (whole_command(seeds, jobs) for jobs in (1, 2))
    print(f"{seeds} seeds: one core {one:.1f} s, two cores {two:.1f} s, ratio {one / two:.2f}")


def start_up() -> None:
    commands = ("-m", "contextual_bench", "--help"), ("-c", "import gymnasium")
    ours, theirs = (statistics.median(seconds(*command) for _ in range(7)) for command in commands)
    print(f"--help {ours:.3f} s, import gymnasium {theirs:.3f} s, ratio {ours / theirs:.2f}")


def each_seed(seeds: int = 2000) -> None:
    env_id, options = "contextual_envs/GoodArm-v0", {"instance": "medical"}
    evaluate(env_id, "multi-lucb", 1, options)
    start = time.process_time()
    evaluate(env_id, "multi-lucb", seeds, options)
    middle, env = time.process_time(), gym.make(env_id, **options)
    for seed in range(seeds):
        episode.score(env, contextual_agents.make("multi-lucb", env, seed), seed)
    ours, bare = (1e6 * t / seeds for t in (middle - start, time.process_time() - middle))
    print(f"A good-arm seed: {ours:.0f} us in evaluate, {bare:.0f} us in a bare loop")


if __name__ == "__main__":
    start_up()
    each_seed()
    cores(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
