from typing import Any

import numpy as np

from contextual_envs import checks
from contextual_envs.checks import Floats, Ints
from contextual_envs.regret import RegretEnv

BUNDLED = ("digits", "wine", "breast_cancer")


class Classification(RegretEnv):
    """A labelled table as a bandit: an arm for each class, which pays 1 if right and else 0.

    `data` is one of scikit-learn's "digits", "wine" and "breast_cancer". The default horizon is
    one shuffled pass; a longer one reshuffles for each pass. Regret counts mistakes.
    """

    def __init__(self, data: str = "digits", horizon: int | None = None, **options: Any) -> None:
        from sklearn import datasets

        load = getattr(datasets, f"load_{checks.choice('data set', data, BUNDLED)}")
        self.features, self.labels = load(return_X_y=True)
        low, high = self.features.min(axis=0), self.features.max(axis=0)
        horizon = len(self.labels) if horizon is None else horizon
        super().__init__(low, high, self.labels.max() + 1, horizon, 0.0, "bernoulli", **options)

    def draw(self, rng: np.random.Generator, rounds: Ints) -> tuple[Floats, Floats]:
        if rounds[0] == 0:
            self._upcoming = np.arange(0)
        while len(self._upcoming) < len(rounds):
            self._upcoming = np.append(self._upcoming, rng.permutation(len(self.labels)))
        rows, self._upcoming = np.split(self._upcoming, [len(rounds)])
        return self.features[rows], (self.labels[rows, None] == np.arange(self.n_arms)) * 1.0
