"""The shell of the good-arm agents."""

from typing import Any

import numpy as np

from contextual_agents.problem import Problem
from contextual_agents.shell import CompiledAgent
from contextual_envs import checks
from contextual_envs.checks import Floats


class GoodArmAgent(CompiledAgent):
    """Answers wrongly with probability at most `delta`, if the noise is `sigma`-sub-Gaussian.

    `sigma` is one number or one for each objective, and defaults to what the env states.
    """

    track = "good-arm"
    reads_context = False

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        delta: float = 0.005,
        sigma: Any = None,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        self.delta = checks.number("delta", delta, 0, 1, "()")
        self.epsilon = checks.number("epsilon", problem.epsilon or 0.0, 0)
        if sigma is None and problem.sigma is None:
            raise ValueError(
                f"{type(self).__name__}'s guarantee needs sub-Gaussian noise, and this env states "
                "no such scale: Laplace and Student-t noise have none. To run without the "
                "guarantee, pass sigma= yourself."
            )
        scale = checks.finite_array("sigma", problem.sigma if sigma is None else sigma, 0, 1)
        if scale.size not in (1, self._objectives) or (scale < 0).any():
            raise ValueError(f"sigma must be one number from 0 up, or one an objective: {sigma!r}.")
        self.sigmas = scale * np.ones(self._objectives)

    @property
    def comparisons(self) -> float:
        """K M: arms times objectives."""
        return float(self.problem.n_arms * self._objectives)

    def _estimates(self, context: Any = None) -> Floats:
        counts = self.rule.counts[:, None]
        return self.rule.sums / np.where(counts > 0, counts, np.nan)

    estimates = property(lambda self: self._estimates, doc="Mean rewards, arms x objectives.")
