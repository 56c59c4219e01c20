from typing import Any, NamedTuple

import numpy as np

from contextual_agents.jit import Record, compiled
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.shell import CompiledAgent
from contextual_envs.checks import Floats


@compiled
class Dice(NamedTuple):
    chances: Floats

    def choose(self, x: Floats, clock: Record, rng: np.random.Generator) -> int:
        return int(rng.random() * len(self.chances))

    def distribution(self, x: Floats, clock: Record) -> None:
        pass

    def update(
        self, x: Floats, arm: int, reward: float, round: int, delay: int, clock: Record
    ) -> None:
        pass


@register("uniform")
class Uniform(CompiledAgent):
    """Every arm with equal probability: the yardstick for relative regret."""

    reads_context = False
    learns = False

    def __init__(self, problem: Problem, seed: int | None = None, **unknown: Any) -> None:
        super().__init__(problem, seed, **unknown)
        self.start(Dice(np.full(problem.n_arms, 1 / problem.n_arms)))
