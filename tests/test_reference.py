"""Mean results against those of independent prototypes of the papers' rules."""

import numpy as np
import pytest

import contextual_agents
from contextual_bench.episode import score
from env_cases import make


def scores(env, name, seeds, at=(), **params):
    return [score(env, contextual_agents.make(name, env, s, **params), s, at) for s in range(seeds)]


def assert_near(values, reference, its_error):
    error = np.hypot(np.std(values, ddof=1) / np.sqrt(len(values)), its_error)
    assert np.mean(values) == pytest.approx(reference, abs=3.5 * error)


@pytest.mark.xdist_group("kernel-eta2")
@pytest.mark.parametrize(
    ("setup", "delay", "eta1", "eta2", "error"),
    [
        ("parallel", "long", 0.066, 0.070, 0.001),
        ("parallel", "sparse", 0.076, 0.101, 0.001),
        ("ramps", "long", 0.166, 0.171, 0.001),
        ("ramps", "sparse", 0.191, 0.230, 0.001),
        ("crossing", "long", 0.278, 0.272, 0.009),
        ("crossing", "sparse", 0.393, 0.396, 0.002),
        ("spike", "long", 0.274, 0.274, 0.006),
        ("spike", "sparse", 0.324, 0.334, 0.005),
    ],
)
def test_kernel_allocation(setup, delay, eta1, eta2, error):
    env = make("Nonparametric", setup=setup, delay=delay)
    for name, reference in (("kernel-eta1", eta1), ("kernel-eta2", eta2)):
        assert_near([run.final["regret"] / 8000 for run in scores(env, name, 30)], reference, error)


@pytest.mark.parametrize(
    ("name", "early", "final", "error"),
    [
        ("local-linear-elimination", 106, 184, 2),
        ("binned-elimination", 158, 308, 3),
        ("binned-epsilon-greedy", 205, 1392, 7),
    ],
)
def test_elimination(name, early, final, error):
    regrets = np.array([run.regret for run in scores(make("SineSixArm"), name, 30, [3000, 30000])])
    assert_near(regrets[:, 0], early, error)
    assert_near(regrets[:, 1], final, error)


@pytest.mark.parametrize(
    ("name", "params", "synthetic", "medical"),
    [
        ("multi-tucb", {}, (37817, 437), (1547, 88)),
        ("multi-hdoc", {}, (44963, 873), (1739, 41)),
        ("multi-lucb", {"published": True}, (62037, 588), (2922, 13)),
        ("multi-lucb", {}, (38149, 417), (1272, 9)),
        ("multi-apt", {}, (68784, 555), (145858, 2108)),
    ],
)
def test_good_arms(name, params, synthetic, medical):
    for instance, reference in (("synthetic", synthetic), ("medical", medical)):
        seeds = 80 if reference[0] > 10_000 else 800
        runs = scores(make("GoodArm", instance=instance), name, seeds, **params)
        assert_near([run.final["pulls"] for run in runs], *reference)
        assert all(run.final["outcome"] != "wrong" for run in runs)
