"""Processor time and file size of a recorder around `linucb` on the sine problem."""

import tempfile
import time
from pathlib import Path

import gymnasium as gym
import numpy as np

from contextual_agents import Recorder

ROUNDS, DELAY = 100_000, 20


def record(rounds: int) -> Recorder:
    recorder = Recorder("linucb", gym.make("contextual_envs/SineSixArm-v0"), seed=0)
    contexts = np.random.default_rng(0).random((rounds, recorder.problem.dimension))
    for id, context in enumerate(contexts):
        recorder.decide(context, id)
        if id >= DELAY:
            recorder.reward(id - DELAY, 1.0)
    return recorder


if __name__ == "__main__":
    record(100)  # compiles
    with tempfile.TemporaryDirectory() as folder:
        path, times = Path(folder) / "log", [time.process_time()]
        recorder = record(ROUNDS)
        times.append(time.process_time())
        recorder.save(path)
        times.append(time.process_time())
        Recorder.load(path)
        times.append(time.process_time())
        playing, saving, loading = np.diff(times) / ROUNDS * 1e6
        print(
            f"A decision and its reward: {playing:.0f} us to play, {saving:.0f} us to save, "
            f"{loading:.0f} us to load, {path.stat().st_size / ROUNDS:.0f} bytes"
        )
