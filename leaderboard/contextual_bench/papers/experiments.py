"""Every paper's experiments, as suites for the ordinary runner. A task's name lists its factors."""

import dataclasses
import itertools
from typing import Any

from contextual_agents.schedules import Schedule
from contextual_agents.zoo.kernel import KernelAgent, KernelEta1, KernelEta2
from contextual_bench.suite import Entrant, Suite, Task

# Arya and Yang.
STRATEGIES = ("eta1", "eta2", "adaptive1", "adaptive2")
SETUPS = ("parallel", "ramps", "crossing", "spike")
DELAYS = ("short", "lossy", "long", "sparse")
HARD_DELAYS = DELAYS[2:]
VARIANTS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {  # the env's and agents' keywords
    "default": ({}, {}),
    "s5-figure-1": ({}, {"pi": "1/log^2 n", "bandwidth": "n^-1/4"}),
    "s5-figure-2": ({}, {"pi": "1/log^2 n"}),
    "laplace": ({"noise": "laplace"}, {}),
    "one-covariate": ({"dimension": 1}, {}),
}
SHARED = "pi shared by the other arms"
# Other readings of the companion's `ramps` experiment, each with the strategies eta1 and eta2.
READINGS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    SHARED: ({}, {}),
    "h = n^-1/4": ({}, {"bandwidth": "n^-1/4"}),
    "h = n^-1/6": ({}, {"bandwidth": "n^-1/6"}),
    "Epanechnikov": ({}, {"kernel": "epanechnikov"}),
    "pi = 1/log^2 n": ({}, {"pi": "1/log^2 n"}),
}

# Goldenshluger and Zeevi.
ETA = 0.5
LINEAR_AGENTS = ("per-context-ucb", "lints", "greedy-least-squares")
PAIR = {"theta0": (0, 0, 0, ETA), "theta1": (ETA, ETA, ETA, 0)}
COVARIATES = {"two values": (-1, 1), "four values": (-2, -1, 1, 2)}

# Kim, Lai and Xu.
SINE_AGENTS = ("local-linear-elimination", "binned-elimination", "binned-epsilon-greedy")
SINE_ROUNDS = (1000, 3000, 30_000)
ADDITIVE_AGENTS = ("additive-elimination", "linucb", "kernel-eta2", "uniform")

# Jiang, Hashima, Hatano and Takimoto.
SEARCHERS = ("multi-apt", "multi-hdoc", "multi-lucb", "multi-tucb")
BRACKETED = "multi-lucb, default"
USUAL = 0.005
DELTAS = tuple(step / 200 for step in range(1, 11))
EPSILONS = tuple(step / 500 for step in range(1, 11))
INSTANCES = ("synthetic", "medical")
BERNOULLI = ("bernoulli-spread", "bernoulli-ladder", "bernoulli-close")


class Shared(KernelAgent):
    """Explores with probability pi in all, where the paper has pi for each other arm."""

    def exploration(self, pi: Schedule) -> Any:
        return super().exploration(pi._replace(scale=1 / (self.problem.n_arms - 1)))


class SharedEta1(Shared, KernelEta1):
    pass


class SharedEta2(Shared, KernelEta2):
    pass


def name(*factors: Any) -> str:
    return " / ".join(map(str, factors))


def kernel_allocation() -> Suite:
    tasks, entrants = [], []
    for variant, (settings, params) in (VARIANTS | READINGS).items():
        strategies = STRATEGIES if variant in VARIANTS else STRATEGIES[:2]
        names = [name(variant, strategy) for strategy in strategies]
        agents = (
            [SharedEta1, SharedEta2] if variant == SHARED else [f"kernel-{s}" for s in strategies]
        )
        entrants += [Entrant(agent, params, n) for agent, n in zip(agents, names, strict=True)]
        setups = SETUPS if variant in VARIANTS else ["ramps"]
        for setup, delay in itertools.product(setups, DELAYS):
            if delay in HARD_DELAYS or variant == "default":
                keywords = settings | {"setup": setup, "delay": delay}
                seeds = 60 if delay in HARD_DELAYS and variant == "default" else 20
                label = name(variant, setup, delay)
                tasks.append(Task("Nonparametric", keywords, label, seeds=seeds, agents=names))
    return Suite(tasks, entrants)


def excitation() -> Suite:
    tasks = []
    for values, theta in [
        ("two values", "theta0"),
        ("two values", "theta1"),
        ("four values", "theta0"),
    ]:
        keywords = {"theta": PAIR[theta], "covariates": COVARIATES[values], "horizon": 10**6}
        rounds = [10**power for power in range(2, 7)]
        tasks.append(Task("LinearTwoArm", keywords, name(values, theta), at=rounds))
    return Suite(tasks, LINEAR_AGENTS, seeds=40)


def arm_elimination() -> Suite:
    # A bandwidth this much wider gives ceil(1 / 2b) bins, which differs only where that is whole.
    rounded = [Entrant(one, {"bandwidth": 0.50001}, name(one, "ceil")) for one in SINE_AGENTS[1:]]
    sine = [*SINE_AGENTS, *(one.name for one in rounded)]
    tasks = [
        Task("SineSixArm", name="sine", seeds=100, agents=sine, at=SINE_ROUNDS),
        Task("SparseAdditive", name="50", agents=ADDITIVE_AGENTS),
        Task("SparseAdditive", {"dimension": 1000}, "1000", seeds=5, agents=ADDITIVE_AGENTS[::3]),
    ]
    return Suite(tasks, [*SINE_AGENTS, *rounded, *ADDITIVE_AGENTS], seeds=10)


def good_arms() -> Suite:
    entrants = [Entrant("multi-lucb", name=name(BRACKETED, USUAL))]
    for agent, delta in itertools.product(SEARCHERS, DELTAS):
        params = {"delta": delta} | ({"published": True} if agent == "multi-lucb" else {})
        entrants.append(Entrant(agent, params, name(agent, delta)))
    usual = [name(agent, USUAL) for agent in SEARCHERS]
    tasks = [Task("GoodArm", {"instance": one}, name(one, USUAL)) for one in INSTANCES]
    for instance, epsilon in itertools.product(INSTANCES, EPSILONS):
        keywords = {"instance": instance, "epsilon": epsilon}
        tasks.append(Task("GoodArm", keywords, name(instance, epsilon), agents=usual))
    for instance in BERNOULLI:
        agents = [*usual, name(BRACKETED, USUAL)]
        tasks.append(Task("GoodArm", {"instance": instance}, name(instance, USUAL), agents=agents))
    return Suite(tasks, entrants, seeds=1000)


def quickened(suite: Suite) -> Suite:
    """The same cells on a hundredth of the seeds, but at least two, and at most 10^5 rounds."""
    tasks = []
    for task in suite.tasks:
        seeds = max(2, len(task.seeds or suite.seeds) // 100)
        shorter = (
            {"horizon": min(task.kwargs["horizon"], 10**5)} if "horizon" in task.kwargs else {}
        )
        tasks.append(dataclasses.replace(task, seeds=seeds, kwargs={**task.kwargs, **shorter}))
    return dataclasses.replace(suite, tasks=tasks)
