from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import ArrayLike

from contextual_envs import checks
from contextual_envs.base import BanditEnv
from contextual_envs.checks import Floats, Ints
from contextual_envs.feedback import Feedback
from contextual_envs.noise import Noise, payoff
from contextual_envs.problems.good_arm_instances import INSTANCES, Instance

_SIGNS = {"at-least": 1.0, "at-most": -1.0}
_MAX_OBJECTIVES = 100


class GoodArm(BanditEnv):
    """Find an arm whose means meet a threshold on every objective (Jiang et al.).

    Pass a named `instance`, or `means` (arms x objectives) and `thresholds`. `sigma` is one
    number or one for each objective, and `directions` says "at-least" or "at-most" for each.
    With K arms, action k pulls arm k, K + k declares it good and 2K declares that none is. An arm
    within `epsilon` of good may be declared. With `goal="all"`, K + k adds an arm to the answer
    and 2K ends it; the answer must hold every good arm.
    """

    def __init__(
        self,
        instance: str | None = None,
        means: ArrayLike | None = None,
        thresholds: ArrayLike | None = None,
        sigma: ArrayLike | None = None,
        epsilon: float = 0.005,
        noise: str | None = None,
        directions: str | Sequence[str] = "at-least",
        goal: str = "one",
        pull_cost: float | None = None,
        vector_reward: bool = False,
        horizon: int = 200_000,
        **options: Any,
    ) -> None:
        if means is None:
            name = "synthetic" if instance is None else instance
            given = INSTANCES[checks.choice("instance", name, INSTANCES)]
        elif instance is not None or thresholds is None:
            raise ValueError("Pass either instance=, or means= together with thresholds=.")
        else:
            given = Instance(means, thresholds)
        table = checks.finite_array("means", given.means, 1, 2)
        self.means = table.reshape(len(table), -1)
        n_arms, objectives = self.means.shape
        checks.integer("The number of objectives", objectives, 1, _MAX_OBJECTIVES)
        law = Noise(noise or given.noise, given.sigma if sigma is None else sigma, objectives)
        law.check_means(self.means)
        super().__init__(n_arms, law, horizon, **options)

        thresholds = given.thresholds if thresholds is None else thresholds
        self.thresholds = self._per_objective("thresholds", thresholds)
        ways = [checks.choice("direction", way, _SIGNS) for way in np.ravel(directions).tolist()]
        self.signs = self._per_objective("directions", [_SIGNS[way] for way in ways])
        self.epsilon = checks.number("epsilon", epsilon, 0)
        self.goal = checks.choice("goal", goal, ["one", "all"])
        cost = 1 / self.horizon if pull_cost is None else pull_cost
        self.pull_cost = checks.number("pull_cost", cost, 0)
        # Rounded so that a gap written as exactly epsilon counts as epsilon.
        shortfalls = self.signs * (self.thresholds - self.means)
        self.gaps = np.array([float(f"{gap:.12g}") for gap in shortfalls.max(axis=1)])

        # The bounds come from public facts alone, so they give no true mean away.
        reach = 5 * np.where(law.sigma > 0, law.sigma, 1)
        self._low = np.zeros(objectives) if law.binary else self.thresholds - reach
        self._high = np.ones(objectives) if law.binary else self.thresholds + reach
        low, high = np.append(0, self._low), np.append(self.horizon, self._high)
        self.observation_space = gym.spaces.Box(
            np.tile(low, n_arms), np.tile(high, n_arms), dtype=np.float64
        )
        self.action_space = gym.spaces.Discrete(2 * n_arms + 1)
        self.vector_reward = bool(vector_reward)
        if vector_reward:
            self.reward_dim = objectives
            self.reward_space = gym.spaces.Box(-np.inf, np.inf, (objectives,), np.float64)

    def facts(self) -> dict[str, Any]:
        return super().facts() | {
            "thresholds": tuple(self.thresholds.tolist()),
            "signs": tuple(self.signs.tolist()),
            "epsilon": self.epsilon,
            "goal": self.goal,
        }

    def draw(self, rng: np.random.Generator, rounds: Ints) -> tuple[Floats, Floats]:
        return np.empty((len(rounds), 0)), self.means[None]

    def declare(self, action: int) -> bool | None:
        """Take a declaration, and say whether the answer is correct; None while it is open."""
        arm = action - self.n_arms
        if arm < self.n_arms:
            self._answer[arm] = True
            if self.goal == "all":
                return None
        complete = self._answer[self.gaps <= 0].all() or (self.goal == "one" and arm < self.n_arms)
        return bool(complete and (self.gaps[self._answer] <= self.epsilon).all())

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        self._begin(seed)
        self._pulls = np.zeros(self.n_arms, dtype=np.int64)
        self._sums = np.zeros_like(self.means)
        self._summary = np.tile(np.append(0, np.clip(0, self._low, self._high)), (self.n_arms, 1))
        self._running = True
        return self._summary.flatten(), {"feedback": (), "pending": 0}

    def step(self, action: int) -> tuple[Floats, Any, bool, bool, dict[str, Any]]:
        action = self._admit(action, 2 * self.n_arms + 1)
        if self._round == self._drawn:
            self._block = self._next_block()
        reward: Any
        if action < self.n_arms:
            posted, correct, reward = self._pull(action), None, -self.pull_cost
        else:
            posted, correct = None, self.declare(action)
            reward = 0.0 if correct is None else 1.0 if correct else -1.0
        arrived = self._mailbox.exchange(self._round, posted)
        for feedback in arrived:
            self._summarise(feedback)
        if self.vector_reward:
            reward = sum((feedback.reward for feedback in arrived), np.zeros(self.reward_dim))
        self._round += 1
        info: dict[str, Any] = {"feedback": arrived, "pending": self._mailbox.pending}
        terminated = correct is not None
        if terminated:
            info["correct"] = correct
        truncated = not terminated and self._round == self.horizon
        self._running = not (terminated or truncated)
        return self._summary.flatten(), reward, terminated, truncated, info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        from contextual_envs import rendering

        return rendering.good_arm_frame(self.gaps, getattr(self, "_pulls", np.zeros(1, int)))

    def _begin(self, seed: int | None) -> None:
        super()._begin(seed)
        self._answer = np.zeros(self.n_arms, dtype=bool)

    def _pull(self, arm: int) -> Feedback:
        start, _, _, noise, delays = self._block
        row = self._round - start
        self._pulls[arm] += 1
        reward = payoff(self.means[arm], noise[row], self.noise.binary)
        delay = delays.item(row, arm % delays.shape[1])
        return Feedback(self._round, self._summary.flatten(), arm, reward, delay)

    def _summarise(self, feedback: Feedback) -> None:
        sums, summary = self._sums[feedback.arm], self._summary[feedback.arm]
        sums += feedback.reward
        summary[0] = count = summary.item(0) + 1
        np.minimum(np.maximum(sums / count, self._low), self._high, out=summary[1:])

    def _per_objective(self, name: str, value: Any) -> Floats:
        values, objectives = checks.finite_array(name, value, 0, 1), self.means.shape[1]
        if values.size not in (1, objectives):
            raise ValueError(
                f"{name} has {values.size} entries, but means has {objectives} objectives: "
                "its rows are arms and its columns are objectives."
            )
        return np.broadcast_to(values, objectives).copy()
