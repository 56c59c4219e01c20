"""Any scikit-learn regressor as the estimator of the elimination and epsilon-greedy rules."""

from typing import Any, NamedTuple

import numpy as np

from contextual_agents.estimators.refitted import Refitted
from contextual_agents.problem import Problem
from contextual_agents.rules.elimination import Elimination
from contextual_agents.rules.randomised import Fixed, Randomised
from contextual_agents.shell import CompiledAgent
from contextual_envs.checks import MAX_REWARD, Floats


class Regressors(NamedTuple):
    """A model for `Refitted`, with a clone of `template` for each arm."""

    template: Any
    fitted: tuple[Any, ...] = ()

    @classmethod
    def new(cls, regressor: Any, rng: np.random.Generator) -> Regressors:
        from sklearn.base import BaseEstimator, clone, is_regressor

        if not (isinstance(regressor, BaseEstimator) and is_regressor(regressor)):
            raise TypeError(
                "regressor= must be an instance of a scikit-learn regressor, such as "
                f"KNeighborsRegressor(), not {regressor!r}."
            )
        template = clone(regressor)
        for name, value in template.get_params().items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                template.set_params(**{name: int(rng.integers(2**31))})
        return cls(template)

    def fit(self, data: list[tuple[Floats, Floats]]) -> Regressors:
        from sklearn.base import clone

        return self._replace(fitted=tuple(clone(self.template).fit(*own) for own in data))

    def predict(self, x: Floats, means: Floats) -> None:
        if not self.fitted:
            raise RuntimeError(f"This agent has no model, as {self.template!r} failed to fit.")
        for arm, regressor in enumerate(self.fitted):
            # A copy, because a transformer with copy=False would write into x.
            means[arm] = np.asarray(regressor.predict(np.array([x]))).item()
        if not (np.abs(means) < MAX_REWARD).all():
            raise ValueError(f"{self.template!r} must predict finite means, but gave {means}.")


class RegressorAgent(CompiledAgent):
    """A rule on the estimates of `regressor`, which sees contexts scaled to [0, 1].

    Each arm has its own clone. They are fitted once every arm has `opening` rewards, and again
    whenever the rewards observed pass a power of `base`. A `random_state` left at None is drawn
    from the agent's seed.
    """

    def __init__(
        self,
        problem: Problem,
        seed: int | None = None,
        regressor: Any = None,
        epsilon: float = 0.05,
        base: float = 2.0,
        opening: int = 30,
        **unknown: Any,
    ) -> None:
        super().__init__(problem, seed, **unknown)
        model = Regressors.new(regressor, self.rng)
        estimator = Refitted.new(model, problem.n_arms, problem.dimension, opening, base)
        self.start(self.allocation(estimator, epsilon), interpreted=True)

    def allocation(self, estimator: Refitted, epsilon: float) -> Any:
        raise NotImplementedError


class RegressorElimination(RegressorAgent):
    """The rule of `local-linear-elimination` on any scikit-learn `regressor`."""

    def allocation(self, estimator: Refitted, epsilon: float) -> Any:
        shape = self.problem.n_arms, self.problem.dimension
        return Elimination.new(estimator, *shape, epsilon, estimator.history.base)


class RegressorEpsilonGreedy(RegressorAgent):
    """The rule of `binned-epsilon-greedy` on any scikit-learn `regressor`."""

    def allocation(self, estimator: Refitted, epsilon: float) -> Any:
        return Randomised.new(estimator, self.problem.n_arms, Fixed.checked(epsilon))
