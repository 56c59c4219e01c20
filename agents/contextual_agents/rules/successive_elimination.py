"""Successive elimination in bins that split when they can tell no more (Perchet and Rigollet)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from contextual_agents.estimators.reward_range import RewardRange
from contextual_agents.jit import Record, record
from contextual_agents.rules import common
from contextual_envs.checks import Floats

MAX_ENTRIES = 2**22  # the finest bins x arms


def finest_depth(n_arms: int, dimension: int, horizon: int, beta: float) -> int:
    """The paper's k0, or less if such bins would get under a round an arm or take much memory."""
    rounds = horizon / (n_arms * math.log(max(n_arms, 2)))
    paper = math.ceil(math.log2(rounds) / (dimension + 2 * beta))
    affordable = math.floor(math.log2(min(horizon, MAX_ENTRIES) / n_arms) / dimension)
    return max(min(paper, affordable), 0)


@common.rule
class SuccessiveElimination(NamedTuple):
    """The rule of `abse`. Bin b's 2^d children are numbered from 2^d b + 1."""

    active: NDArray[np.bool_]  # bins x arms
    pulls: Floats
    counts: Floats
    means: Floats
    radii: Floats  # U / sigma
    split: NDArray[np.bool_]
    rounds: Floats  # n |B|^d, by depth
    biases: Floats  # the U at which a bin splits, over L, by depth
    caution: float
    sigma: float  # this and `lipschitz` are NaN if they are to be estimated
    lipschitz: float
    rewards: RewardRange
    book: Record  # the scatter about each bin's and arm's mean, and its degrees of freedom
    chances: Floats

    @classmethod
    def new(
        cls,
        n_arms: int,
        dimension: int,
        horizon: int,
        beta: float,
        caution: float,
        sigma: float,
        lipschitz: float,
    ) -> SuccessiveElimination:
        depths = np.arange(finest_depth(n_arms, dimension, horizon, beta) + 1)
        bins, sides = 2 ** (dimension * depths), 0.5**depths
        pulls, counts, means, radii = np.zeros((4, bins.sum(), n_arms))
        return cls(
            np.ones(pulls.shape, bool),
            pulls,
            counts,
            means,
            radii,
            np.zeros(len(pulls), bool),
            horizon / bins,
            caution * (math.sqrt(dimension) * sides) ** beta,
            caution,
            sigma,
            lipschitz,
            RewardRange.new(),
            record(scatter=0.0, freedom=0),
            np.zeros(n_arms),
        )

    def locate(self, x: Floats) -> tuple[int, int]:
        """The live bin that holds x, and its depth."""
        at, depth = 0, 0
        while self.split[at]:
            depth += 1
            for j in range(len(x)):
                at = 2 * at + (min(int(x[j] * (1 << depth)), (1 << depth) - 1) & 1)
            at += 1
        return at, depth

    def radius(self, count: float, depth: int) -> float:
        level = max(math.log(self.rounds[depth] / count), 1.0)
        return self.caution * math.sqrt(2 * level / count)

    def distribution(self, x: Floats, clock: Record) -> None:
        at, _ = self.locate(x)
        for arm in range(len(self.chances)):
            self.chances[arm] = -self.pulls[at, arm] if self.active[at, arm] else -np.inf
        common.favour_best(self.chances, 0.0, self.chances)

    def played(self, x: Floats, arm: int, round: int, clock: Record) -> None:
        self.pulls[self.locate(x)[0], arm] += 1

    def update(
        self, x: Floats, arm: int, reward: float, round: int, delay: int, clock: Record
    ) -> None:
        at, depth = self.locate(x)
        self.rewards.add(reward)
        if not self.active[at, arm]:
            return
        surprise = reward - self.means[at, arm]
        self.counts[at, arm] += 1
        self.means[at, arm] += surprise / self.counts[at, arm]
        self.radii[at, arm] = self.radius(self.counts[at, arm], depth)
        self.book.scatter += surprise * (reward - self.means[at, arm])
        self.book.freedom += self.counts[at, arm] > 1

        width, sigma, bias = self.rewards.book.width, self.sigma, 0.0
        if math.isnan(sigma):
            sigma = math.sqrt((self.book.scatter + width**2 / 4) / (self.book.freedom + 1))
        if depth + 1 < len(self.biases):
            bias = self.biases[depth] * (width if math.isnan(self.lipschitz) else self.lipschitz)
        arms, rewards = self.eliminate(at, sigma, bias)
        if arms > 1 and rewards >= arms and sigma * self.radius(rewards // arms, depth) < bias:
            self.burst(at, 1 << len(x))

    def eliminate(self, at: int, sigma: float, bias: float) -> tuple[int, float]:
        """Returns the number of arms that are left, and of their rewards."""
        active, counts, means = self.active[at], self.counts[at], self.means[at]
        bar, arms, rewards = -np.inf, 0, 0.0
        for arm in range(len(active)):
            if active[arm] and counts[arm]:
                bar = max(bar, means[arm] - max(sigma * self.radii[at, arm], bias))
        for arm in range(len(active)):
            if counts[arm] and means[arm] + max(sigma * self.radii[at, arm], bias) < bar:
                active[arm] = False
            arms += active[arm]
            rewards += active[arm] * counts[arm]
        return arms, rewards

    def burst(self, at: int, children: int) -> None:
        self.split[at] = True
        for child in range(children * at + 1, children * (at + 1) + 1):
            for arm in range(len(self.chances)):
                self.active[child, arm] = self.active[at, arm]
