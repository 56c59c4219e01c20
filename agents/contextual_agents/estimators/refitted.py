"""An estimator whose model is fitted afresh at each stage n_i (Kim, Lai and Xu, section S2)."""

from typing import Any, NamedTuple

import numpy as np

from contextual_agents.estimators.history import History
from contextual_agents.jit import Record, compiled, record
from contextual_envs import checks
from contextual_envs.checks import Floats


@compiled
class Refitted(NamedTuple):
    """Fits `model` once every arm has `opening` rewards, and again at each later power of `base`.

    Until the first fit an arm that lacks its rewards has no estimate, and the others have their
    average. A model has `predict(x, means)` and, in Python, `fit(data) -> model`, where `data`
    holds each arm's contexts and rewards.
    """

    history: History
    model: Any
    opening: int
    counts: Floats
    sums: Floats
    book: Record

    @classmethod
    def new(cls, model: Any, n_arms: int, dimension: int, opening: int, base: float) -> Refitted:
        opening = checks.integer("opening", opening, 1, checks.MAX_HORIZON)
        history = History.new(dimension, checks.number("base", base, 1.1, 10))
        counts, sums = np.zeros((2, n_arms))
        return cls(history, model, opening, counts, sums, record(lacking=n_arms))

    def add(self, x: Floats, arm: int, reward: float, clock: Record) -> None:
        self.history.append(x, arm, reward, clock)
        self.counts[arm] += 1
        self.sums[arm] += reward
        if self.counts[arm] == self.opening:
            self.book.lacking -= 1
            clock.upkeep |= self.book.lacking == 0

    def predict(self, x: Floats, means: Floats) -> None:
        if not self.book.lacking:
            self.model.predict(x, means)
            return
        for arm in range(len(means)):
            ready = self.counts[arm] >= self.opening
            means[arm] = self.sums[arm] / self.counts[arm] if ready else np.nan

    def upkeep(self) -> Refitted:
        history, model = self.history.advanced(), self.model
        if not self.book["lacking"]:
            arms = history.arms[: history.book["kept"]]
            rows = [np.flatnonzero(arms == arm) for arm in range(len(self.counts))]
            model = model.fit([(history.contexts[own], history.rewards[own]) for own in rows])
        return self._replace(history=history, model=model)
