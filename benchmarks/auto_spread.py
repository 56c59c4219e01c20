"""The problems that `auto`'s defaults were tuned on. None is one of its scored targets."""

import numpy as np

import contextual_envs  # noqa: F401


def _custom(means, d, sigma=0.3, horizon=5000, **options):
    return "Custom", dict(means=means, low=[0] * d, high=1, sigma=sigma, horizon=horizon, **options)


def _steps(x):
    return np.array([[1, 0, 0.5], [0, 1, 0.2], [0.3, 0.4, 1], [1, 0.7, 0], [0, 0.6, 0.2]])[
        np.searchsorted([0.13, 0.42, 0.55, 0.8], x[:, 0])
    ]


def _disc(x):
    inside = np.hypot(x[:, 0] - 0.6, x[:, 1] - 0.4) < 0.3
    return np.column_stack([inside, np.full(len(x), 0.5), 0.8 * (x[:, 0] < 0.2)])


def _checks(x):
    black = (np.floor(3 * x[:, 0]) + np.floor(3 * x[:, 1])) % 2
    return np.column_stack([black, 1 - black])


def _waves(x):
    return np.column_stack([np.sin(6 * x[:, 0]), np.cos(5 * x[:, 1]), 2 * x[:, 0] * x[:, 1] - 0.3])


def _peaks(arms, d, width):
    centres = np.random.default_rng(1).random((arms, d))
    return lambda x: np.exp(-((x[:, None, :d] - centres) ** 2).sum(2) / width**2)


def _small_effects(x):
    common = 3 * np.sin(7 * x[:, :1]) + 4 * x[:, 1:2] ** 2
    return common + 0.5 * np.column_stack([x[:, 2], 1 - x[:, 2], 0.7 * x[:, 0]])


def _hidden_bump(x):
    return np.column_stack([np.full(len(x), 0.5), 1.5 * np.exp(-(((x[:, 0] - 0.7) / 0.05) ** 2))])


def _clicks(x):
    return 0.3 / (1 + np.exp(2 - 4 * (x - 0.5) @ np.random.default_rng(2).normal(size=(5, 5)) / 2))


def _levels(x):
    return np.tile(np.random.default_rng(3).random(30), (len(x), 1))


def _skewed(rng, n):
    return np.minimum(rng.lognormal(-4.5, 0.8, (n, 2)), 1)


def _parabolas(x):
    return 1 - 3 * (x - np.linspace(0.05, 0.95, 5)) ** 2 + 0.3 * np.cos(4 * x + np.arange(5))


def _ripples(x):
    return (1 + x[:, 1:]) * np.column_stack([np.sin(11 * x[:, 0]), np.cos(14 * x[:, 0])])


def _shared_ripples(x):
    return 1.5 * np.sin(45 * x[:, :1]) + x[:, 1:] * [0.0, 0.6, 0.3]


def _plateaus(x):
    middle = 1.8 * np.exp(-(((x[:, 0] - 0.4) / 0.17) ** 4))
    return np.column_stack([x[:, 0] > 0.6, 1 - x[:, 0], middle]) * np.sqrt(x[:, 1:])


def _patch(x):
    patch = 2 * np.exp(-((x - [0.7, 0.45]) ** 2).sum(1) / 0.05)
    return np.column_stack([x[:, 0] * x[:, 1], x[:, 0] * (1 - x[:, 1]), patch]) * [1.2, 1.2, 1]


def _ridges(instance):
    rng = np.random.default_rng(instance)
    at, width, height = rng.uniform([[0], [0.1], [0.7]], [[1], [0.45], [2]], (3, 3))
    return lambda x: height * np.exp(-(((x[:, :1] - at) / width) ** 4)) * (0.1 + x[:, 1:])


def _swells(instance):
    rng = np.random.default_rng(instance)
    phases, speeds = rng.uniform(0, 1, 5) + 0.7 * np.arange(5), rng.uniform(2.5, 5.5, 5)
    return lambda x: np.cos(speeds * (x - 0.5) + phases)


def _jackpot(x):
    return np.column_stack([0.6 * x[:, 0], 60.0 * (abs(x[:, 1] - 0.31) < 0.004)])


_PROTOTYPES = np.random.default_rng(4).uniform(0.25, 0.75, (14, 30))


def _clusters(rng, n):
    return (_PROTOTYPES[rng.integers(14, size=n)] + rng.normal(0, 0.13, (n, 30))).clip(0, 1)


def _classes(x):
    return np.eye(7)[((x[:, None] - _PROTOTYPES) ** 2).sum(2).argmin(1) % 7]


SPREAD = {
    "parabolas": _custom(_parabolas, 1, 0.1, 20_000),
    "lines": ("LinearTwoArm", {"theta": (0.2, 0, 0, 0.6), "covariates": (-1, 0, 1)}),
    "planes": ("Linear", {"n_arms": 6, "dimension": 12, "instance_seed": 7, "horizon": 5000}),
    "additive": ("SparseAdditive", {"dimension": 30, "relevant": 3, "instance_seed": 7}),
    "ripples, lost": _custom(_ripples, 2, 0.5, 8000, delay="sparse"),
    "shared ripples, lost": _custom(_shared_ripples, 2, 0.5, 8000, delay="sparse"),
    "disc, lost": _custom(_disc, 2, 0.3, 8000, delay="sparse"),
    "plateaus, lost": _custom(_plateaus, 2, 0.5, 8000, delay="sparse"),
    "patch, lost": _custom(_patch, 2, 0.5, 8000, delay="sparse"),
    "ridges, lost": _custom(_ridges(0), 2, 0.5, 8000, delay="sparse"),
    "swells": _custom(_swells(0), 1, 0.1, 20_000),
    "jackpot": _custom(_jackpot, 2, 0.4, 8000),
    "classes": _custom(_classes, 30, 0.0, 1500, contexts=_clusters),
    "steps": _custom(_steps, 1),
    "disc": _custom(_disc, 2),
    "checks": _custom(_checks, 2),
    "hidden bump": _custom(_hidden_bump, 1),
    "waves": _custom(_waves, 2),
    "irrelevant": _custom(_waves, 20),
    "irrelevant disc": _custom(_disc, 10),
    "thousands": _custom(lambda x: 5000 + 1000 * _waves(x), 2, 300),
    "heavy tails": _custom(_waves, 2, 1.0, noise="student-t"),
    "uneven noise": _custom(_waves, 2, lambda x: 0.05 + 2 * x[:, 0] ** 4),
    "no noise": _custom(_waves, 2, 0.0),
    "late": _custom(_waves, 2, delay=300),
    "50 arms": _custom(_peaks(50, 2, 0.3), 2, 0.2),
    "peaks in 5": _custom(_peaks(5, 5, 0.6), 5, 0.1),
    "small effects": _custom(_small_effects, 4),
    "clicks": _custom(_clicks, 5, horizon=20_000, noise="bernoulli"),
    "no context": _custom(_levels, 3, 0.5),
    "skewed": _custom(lambda x: _waves(np.minimum(30 * x, 1.5)), 2, contexts=_skewed),
    "wine": ("Classification", {"data": "wine"}),
    "breast cancer": ("Classification", {"data": "breast_cancer"}),
}
