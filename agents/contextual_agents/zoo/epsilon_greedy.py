from typing import Any

from contextual_agents.estimators.cells import Cells
from contextual_agents.problem import Problem
from contextual_agents.registry import register
from contextual_agents.rules.randomised import Fixed, Randomised
from contextual_agents.shell import CompiledAgent
from contextual_envs import checks


@register("epsilon-greedy")
class EpsilonGreedy(CompiledAgent):
    """The best average reward, or with probability `epsilon` any arm; it ignores the context.

    The random arm may be the best one, as in Sutton and Barto's textbook. An arm with no observed
    reward is played first.
    """

    reads_context = False

    def __init__(
        self, problem: Problem, seed: int | None = None, epsilon: float = 0.1, **unknown: Any
    ) -> None:
        super().__init__(problem, seed, **unknown)
        n_arms = problem.n_arms
        others = Fixed(checks.number("epsilon", epsilon, 0, 1) * (n_arms - 1) / n_arms)
        self.start(Randomised.new(Cells.new(1, room=n_arms + 1), n_arms, others))
