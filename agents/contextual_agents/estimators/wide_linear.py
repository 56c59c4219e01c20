"""Local linear regression for many covariates, where the window must widen to find data."""

import math
from typing import NamedTuple

import numpy as np

from contextual_agents.algebra import add_scaled, copy, dot, fill, squared_distance
from contextual_agents.estimators.history import SEARCHED, History
from contextual_agents.jit import Record, compiled
from contextual_agents.schedules import Schedule
from contextual_envs.checks import Floats, Ints

NEIGHBOURS = 12
MARGIN = 1.1  # the window reaches this far past its last neighbour, which so keeps some weight


@compiled
class WideLinear(NamedTuple):
    """`LocalLinear`'s fit, in a window widened to hold each arm's `NEIGHBOURS` nearest rewards."""

    history: History
    bandwidth: Schedule
    ridge: float
    distances: Floats  # squared, to each searched reward
    earlier: Ints  # the previous searched reward of the same arm, or -1
    latest: Ints
    nearest: Floats  # arms x NEIGHBOURS, ascending
    rows: Ints  # the rewards in one arm's window
    row_weights: Floats
    vectors: Floats
    weights: Floats

    @classmethod
    def new(cls, n_arms: int, history: History, bandwidth: Schedule, ridge: float) -> WideLinear:
        distances, row_weights = np.zeros((2, SEARCHED))
        earlier, rows = np.zeros((2, SEARCHED), np.int64)
        latest, nearest = np.zeros(n_arms, np.int64), np.zeros((n_arms, NEIGHBOURS))
        vectors = np.zeros((6, history.contexts.shape[1]))
        scratch = distances, earlier, latest, nearest, rows, row_weights, vectors, np.zeros(n_arms)
        return cls(history, bandwidth, ridge, *scratch)

    def add(self, x: Floats, arm: int, reward: float, clock: Record) -> None:
        self.history.append(x, arm, reward, clock)

    def predict(self, x: Floats, means: Floats) -> None:
        first = max(0, self.history.book.kept - SEARCHED)
        self.search(x, first)
        least = self.bandwidth.at(self.history.stage) ** 2
        for arm in range(len(means)):
            reach, count, total = least, 0, 0.0
            for distance in self.nearest[arm]:
                reach = max(reach, MARGIN**2 * distance) if distance < np.inf else reach
            at = self.latest[arm]
            while at >= 0:
                weight = 1 - self.distances[at] / reach
                if weight > 0:
                    self.rows[count], self.row_weights[count] = first + at, weight
                    count, total = count + 1, total + weight
                at = self.earlier[at]
            self.weights[arm] = total
            means[arm] = self.fit(x, count, total, self.ridge * reach) if count else np.nan

    def search(self, x: Floats, first: int) -> None:
        contexts, arms, _, book, _, _ = self.history
        for arm in range(len(self.latest)):
            self.latest[arm] = -1
            fill(self.nearest[arm], np.inf)
        for at in range(book.kept - first):
            arm, distance = arms[first + at], squared_distance(x, contexts[first + at])
            self.distances[at], self.earlier[at], self.latest[arm] = distance, self.latest[arm], at
            place = NEIGHBOURS - 1
            if distance < self.nearest[arm, place]:
                while place and distance < self.nearest[arm, place - 1]:
                    self.nearest[arm, place] = self.nearest[arm, place - 1]
                    place -= 1
                self.nearest[arm, place] = distance

    def fit(self, x: Floats, count: int, total: float, penalty: float) -> float:
        """Solve for the slopes by conjugate gradients, which need no covariates^2 matrix."""
        contexts, rewards, vectors = self.history.contexts, self.history.rewards, self.vectors
        centre, slopes, residual = vectors[0], vectors[1], vectors[2]
        direction, image, offset = vectors[3], vectors[4], vectors[5]
        for vector in (centre, slopes, residual):
            fill(vector, 0.0)
        level = 0.0
        for i in range(count):
            add_scaled(centre, self.row_weights[i] / total, contexts[self.rows[i]])
            level += self.row_weights[i] / total * rewards[self.rows[i]]
        for i in range(count):
            surprise = self.row_weights[i] * (rewards[self.rows[i]] - level)
            add_scaled(residual, surprise, contexts[self.rows[i]])
            add_scaled(residual, -surprise, centre)
        copy(direction, residual)
        error = first_error = dot(residual, residual)
        for _ in range(2 * min(count, len(x))):
            if error <= 1e-10 * first_error:
                break
            fill(image, 0.0)
            add_scaled(image, penalty, direction)
            middle = dot(centre, direction)
            for i in range(count):
                row = contexts[self.rows[i]]
                add_scaled(image, self.row_weights[i] * (dot(row, direction) - middle), row)
            step = error / dot(direction, image)
            if not math.isfinite(step):
                break
            add_scaled(slopes, step, direction)
            add_scaled(residual, -step, image)
            previous, error = error, dot(residual, residual)
            for j in range(len(x)):
                direction[j] = residual[j] + error / previous * direction[j]
        copy(offset, x)
        add_scaled(offset, -1.0, centre)
        return level + dot(slopes, offset)

    def support(self, x: Floats, counts: Floats) -> None:
        copy(counts, self.weights)

    def upkeep(self) -> WideLinear:
        return self._replace(history=self.history.advanced())
