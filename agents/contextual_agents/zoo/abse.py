import math
from typing import Any

from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.successive_elimination import SuccessiveElimination
from contextual_agents.shell import CompiledAgent
from contextual_envs import checks


@register("abse")
class ABSE(CompiledAgent):
    """Adaptively binned successive elimination (Perchet and Rigollet, 2013, Policy 3).

    A bin of side s plays its active arms in turn. An arm with t rewards there has the radius
    U = c sigma sqrt(2 max(1, ln(n s^d / t)) / t), for horizon n and d covariates, and is dropped
    when its interval falls below another's. Once U < c L (s sqrt d)^beta the bin is halved on
    every axis, down to the side (K ln K / n)^(1 / (d + 2 beta)), and its parts inherit its arms.
    c is `caution` and L is `lipschitz`. `horizon` defaults to the env's, and else to 10,000.

    Departures:

    - The paper's c is 4, which drops few arms in 10,000 rounds. The default is 1.
    - The paper's rewards lie in [0, 1], which is `sigma=0.5`. By default sigma is the rewards'
      standard deviation within bins, starting from half their range, and L is that range.
    - In a bin that may yet split, no radius is less than the value at which it splits.
    - Arms are compared after every reward, and a bin splits by its arms' average count, so it never
      waits for a reward. A late reward goes to the bin that then holds its context.
    - Bins stop splitting before each would get under a round an arm, or bins x arms would pass
      2^22. With many covariates that leaves one bin, and the context is ignored.
    """

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        beta: float = 1.0,
        caution: float = 1.0,
        lipschitz: float | None = None,
        sigma: float | None = None,
        horizon: int | None = None,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        horizon = problem.horizon or 10_000 if horizon is None else horizon
        rule = SuccessiveElimination.new(
            problem.n_arms,
            problem.dimension,
            checks.integer("horizon", horizon, 1, checks.MAX_HORIZON),
            checks.number("beta", beta, 0, 1, "(]"),
            checks.number("caution", caution, 0, 1e6, "(]"),
            math.nan if sigma is None else checks.positive("sigma", sigma),
            math.nan if lipschitz is None else checks.positive("lipschitz", lipschitz),
        )
        self.start(rule)
