"""Slow, obvious versions of the estimators and rules, written from their formulas."""

import math

import numpy as np


def stage(count, base=2):
    """n_i: the first power of `base` that is at least `count`."""
    return next(base**i for i in range(200) if base**i >= count)


def half_width(count):
    return 0.5 * stage(count) ** (-1 / 5)


def each_arm(estimate, contexts, arms, rewards, n_arms):
    return np.array(
        [
            estimate(contexts[arms == arm], rewards[arms == arm]) if (arms == arm).any() else np.nan
            for arm in range(n_arms)
        ]
    )


def binned(x, contexts, rewards, bins, widen=False):
    def cell(points):
        return np.minimum(np.floor(points * bins), bins - 1)

    inside = (cell(contexts) == cell(x)).all(axis=1)
    if inside.any():
        return rewards[inside].mean()
    return rewards[np.linalg.norm(contexts - x, axis=1).argmin()] if widen else np.nan


def nadaraya_watson(x, contexts, rewards, bandwidth):
    exponents = ((contexts - x) ** 2).sum(axis=1) / (2 * bandwidth**2)
    return np.average(rewards, weights=np.exp(exponents.min() - exponents))


def local_linear(x, contexts, rewards, bandwidth, ridge, neighbours=0):
    if neighbours:
        distances = np.sort(np.linalg.norm(contexts - x, axis=1))
        bandwidth = max(bandwidth, 1.1 * distances[:neighbours][-1])
    offsets = (contexts - x) / bandwidth
    weights = np.maximum(0, 1 - (offsets**2).sum(axis=1))
    if not weights.any():
        return np.nan
    design = np.column_stack([np.ones(len(offsets)), offsets])
    gram = design.T @ (weights[:, None] * design) + np.diag([0] + [ridge] * len(x))
    return np.linalg.solve(gram, design.T @ (weights * rewards))[0]


def ridge(x, contexts, rewards, penalty):
    """The estimate at x and z' A^-1 z, with z = (1, 2x - 1)."""
    design = np.column_stack([np.ones(len(contexts)), 2 * contexts - 1])
    z = np.append(1, 2 * x - 1)
    gram = design.T @ design + np.diag([0] + [penalty] * len(x))
    return z @ np.linalg.solve(gram, design.T @ rewards), z @ np.linalg.solve(gram, z)


def elimination_chances(estimate, log, x, epsilon):
    """Kim, Lai and Xu's rule after `log`, a list of (context, arm, reward).

    `estimate(x, t)` gives every arm's estimate from the first t rewards.
    """

    def margin(t):
        return math.sqrt(2 * math.log(t) / t) if t else 0

    means, t = estimate(x, len(log)), len(log)
    if np.isnan(means).any():
        return np.isnan(means) / np.isnan(means).sum()
    evidence, counts = np.zeros((2, len(means)))
    for s, (context, arm, reward) in enumerate(log):
        then = estimate(context, s)
        counts[arm] += 1
        if not np.isnan(then[arm]) and (best := np.nanmax(then)) - then[arm] > margin(s):
            squares = (reward - then[arm]) ** 2 + (reward - best) ** 2
            evidence[arm] += (best - then[arm]) ** 2 / squares
    leaders = means.max() - means <= margin(t)
    survivors = ~leaders & (evidence <= np.log(stage(t) / counts))
    if not survivors.any():
        return leaders / leaders.sum()
    return (1 - epsilon) * leaders / leaders.sum() + epsilon * survivors / survivors.sum()


def good_arm_actions(env, index, delta, seed):
    """Jiang et al.'s algorithm with no delay. `index(g, n, t)` takes arrays over the arms."""
    facts = env.unwrapped.facts()
    n_arms, thresholds, sigma = facts["n_arms"], np.array(facts["thresholds"]), facts["sigma"]
    rewards, active, actions = [[] for _ in range(n_arms)], np.ones(n_arms, bool), []
    gaps, counts = np.zeros((2, n_arms))
    env.reset(seed=seed)
    while active.any():
        t = len(actions) + 1
        arm = t - 1 if t <= n_arms else np.where(active, index(gaps, counts, t), np.inf).argmin()
        actions.append(arm)
        rewards[arm].append(env.step(arm)[-1]["feedback"][0].reward)
        n = counts[arm] = len(rewards[arm])
        gaps[arm] = (thresholds - np.mean(rewards[arm], axis=0)).max()
        inside = math.pi**2 * n_arms * len(thresholds) * n**2 / (3 * delta)
        alpha = math.sqrt(2 * sigma**2 * math.log(inside) / n)
        if gaps[arm] > alpha:
            active[arm] = False
        elif gaps[arm] + alpha <= facts["epsilon"]:
            return [*actions, n_arms + arm]
    return [*actions, 2 * n_arms]
