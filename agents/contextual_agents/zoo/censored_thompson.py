from typing import Any

from contextual_agents.estimators.ridge import Ridge
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.censored import Censored
from contextual_agents.rules.sampling import Sampling
from contextual_agents.shell import CompiledAgent
from contextual_envs import checks


@register("censored-thompson")
class CensoredThompson(CompiledAgent):
    """Thompson sampling for late conversions, with pending decisions as partial evidence.

    A conversion is any reward but 0. Each arm has a linear model of its mean, in which a decision
    of age t counts as F(t) of an observation, F being the law of that arm's conversion delays
    within the `window`. F is learnt too, and drawn from its posterior, so an arm that may only be
    slow is still tried. `spread` multiplies the posterior's standard deviation.

    `window` defaults to what the env states. With no window, silence says nothing about a reward,
    and the agent is `lints`.
    """

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        window: int | None = None,
        spread: float = 0.7,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        window = problem.window if window is None else window
        spread = checks.number("spread", spread, 0, 1000)
        if window is None:
            self.start(Sampling.new(Ridge.new(problem.n_arms, problem.dimension), problem, None))
            return
        window = checks.integer("window", window, 0, checks.MAX_HORIZON)
        self.start(Censored.new(problem.n_arms, problem.dimension, window + 1, spread))
