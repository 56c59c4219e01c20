"""`auto` on its goals, and on the problems it was tuned on: python -m benchmarks.auto [spread]"""

import sys

import gymnasium as gym

from benchmarks.auto_spread import SPREAD
from benchmarks.speed.timing import env_id, table
from contextual_bench import evaluate
from contextual_bench.statistics import margin

FIRST_SEED = 1_000_000  # far from any seed used in tuning
PER_ROUND = {
    "ramps": (0.025, 0.045),
    "crossing": (0.020, 0.040),
    "parallel": (0.020, 0.055),
    "spike": (0.274, 0.324),
}
WORST_CASE = (0, 0, 0, 0.5), (0.5, 0.5, 0.5, 0)
RIVALS = "linucb", "kernel-eta2", "knn-ucb", "uniform"


def regrets(env, agent="auto", seeds=100, first=FIRST_SEED, params=None, **options):
    runs = evaluate(env_id(env), agent, range(first, first + seeds), options, params, jobs=None)
    return runs["regret"]


def interval(values, digits=1):
    return f"{values.mean():,.{digits}f} ± {margin(values):,.{digits}f}"


def row(problem, values, goal, note="", digits=1):
    verdict = f"{goal:.{digits}f}{note}"
    return [
        problem,
        interval(values, digits),
        verdict if values.mean() <= goal else f"**{verdict}, missed**",
    ]


def tuned_linucb():
    """Its regret on the scored seeds, with the `alpha` that does best on others."""
    alpha = min(
        (0.1, 0.25, 0.5, 0.75, 1, 1.5, 2),
        key=lambda alpha: regrets("Linear", "linucb", 20, 0, {"alpha": alpha}).mean(),
    )
    return alpha, regrets("Linear", "linucb", params={"alpha": alpha}).mean()


def goals():
    yield row("`SineSixArm`", regrets("SineSixArm"), 19)
    for setup, limits in PER_ROUND.items():
        horizon = gym.make(env_id("Nonparametric"), setup=setup).horizon
        for delay, limit in zip(("long", "sparse"), limits, strict=True):
            values = regrets("Nonparametric", setup=setup, delay=delay) / horizon
            yield row(f"`{setup}`, `{delay}` delays, a round", values, limit, digits=4)
    yield row("digits, mistakes", regrets("Classification"), 200)
    for theta in WORST_CASE:
        values = regrets("LinearTwoArm", seeds=500, theta=theta)
        yield row(f"`LinearTwoArm`, `theta={theta}`", values, 45)
        yield ["The same, worst of 500 seeds", f"{values.max():.0f}", 500]
    alpha, rival = tuned_linucb()
    yield row("`Linear`", regrets("Linear"), 1.5 * rival, f" (1.5x `linucb`, `alpha={alpha}`)")
    rival = regrets("SparseAdditive", "additive-elimination", 50).mean()
    yield row("`SparseAdditive`", regrets("SparseAdditive"), rival, " (`additive-elimination`)")


def spread():
    for name, (env, options) in SPREAD.items():
        means = (regrets(env, agent, 10, **options).mean() for agent in ("auto", *RIVALS))
        yield [name, *(f"{mean:,.0f}" for mean in means)]


if __name__ == "__main__":
    if sys.argv[1:] == ["spread"]:
        print(table(["Problem", *(f"`{agent}`" for agent in ("auto", *RIVALS))], spread()))
    else:
        print(table(["Problem", "Regret of `auto`", "Goal, at most"], goals()))
