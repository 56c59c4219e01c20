"""Regret of stable-baselines3 on the sine problem, without delay and with a delay of 20.

The zoo's agents run through `evaluate`. The other rows are `model.learn` with SB3's defaults and
gamma = 0. They are slower, so they get fewer seeds.
"""

import time

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import DQN, PPO

from contextual_agents.sb3 import CreditedDQN, CreditedPPO
from contextual_bench import evaluate
from contextual_bench.statistics import margin

ENV, HORIZON = "contextual_envs/SineSixArm-v0", 30_000
LEARNERS = {"sb3-ppo": None, "sb3-dqn": None, CreditedPPO: PPO, CreditedDQN: DQN}


def regret_of_model(algorithm: type, delay: int, seed: int) -> float:
    regrets = []

    def note(step: dict, _: dict) -> bool:
        regrets.append(step["infos"][0]["regret"])
        return len(regrets) < HORIZON

    model = algorithm("MlpPolicy", gym.make(ENV, delay=delay), gamma=0, seed=seed, device="cpu")
    model.learn(HORIZON, callback=note)
    return sum(regrets)


def regrets(learner: str | type, delay: int, seeds: range) -> np.ndarray:
    if isinstance(learner, str):
        return evaluate(ENV, learner, seeds, {"delay": delay})["regret"].to_numpy()
    return np.array([regret_of_model(learner, delay, seed) for seed in seeds])


if __name__ == "__main__":
    torch.set_num_threads(1)
    print("| Learner | No delay | Delay 20 | Ratio | us a round |\n|---|---|---|---|---|")
    # Without delay a credited model equals the stock one, so that run is not repeated.
    for learner, stock in LEARNERS.items():
        seeds = range(3 if stock else 8)
        prompt = regrets(stock or learner, 0, seeds)
        for late_learner in filter(None, (learner, stock)):
            start = time.process_time()
            late = regrets(late_learner, 20, seeds)
            cost = (time.process_time() - start) / len(seeds) / HORIZON * 1e6
            name = getattr(late_learner, "__name__", late_learner)
            cells = " | ".join(f"{r.mean():.0f} ± {margin(r):.0f}" for r in (prompt, late))
            ratio = late.mean() / prompt.mean()
            print(f"| `{name}` | {cells} | {ratio:.2f} | {cost:.0f} |", flush=True)
