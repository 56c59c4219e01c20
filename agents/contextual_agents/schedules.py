"""Bandwidths and exploration rates that shrink as a count grows."""

import math
from typing import Any, NamedTuple

from contextual_agents.jit import compiled, helper
from contextual_envs import checks

NAMED = {
    "n^-1/4": (1 / 4, 0.0),
    "n^-1/6": (1 / 6, 0.0),
    "1/log n": (0.0, 1.0),
    "1/log^2 n": (0.0, 2.0),
}


@compiled
class Schedule(NamedTuple):
    """scale / (n^power log^logs n), with n at least 3 so that the logarithm exceeds 1."""

    scale: float
    power: float = 0.0
    logs: float = 0.0

    @classmethod
    def parse(cls, name: str, value: Any) -> Schedule:
        """From one of the `NAMED` schedules, or from a constant."""
        if isinstance(value, str):
            return cls(1.0, *NAMED[checks.choice(f"{name} schedule", value, NAMED)])
        return cls(checks.number(name, value, 1e-6, 1e6))

    def at(self, count: float) -> float:
        log = math.log(max(count, 3.0))
        return self.scale * math.exp(-self.power * log) / log**self.logs


@helper
def stage_for(count: int, stage: float, base: float) -> float:
    """The first power of `base` that is at least `count`, searching up from the power `stage`."""
    while stage < count:
        stage *= base
    return stage
