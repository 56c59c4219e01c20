"""Frames for `render_mode="rgb_array"`: the problem on the left, the pulls on the right."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from contextual_envs.checks import Floats, Ints
from contextual_envs.feedback import Feedback

_MOST_POINTS = 5000


def regret_frame(contexts: Floats, means: Floats, pulls: Sequence[Feedback]) -> NDArray[np.uint8]:
    figure, (left, right) = _panels(sharex=True, sharey=True)
    shown = pulls[:: len(pulls) // _MOST_POINTS + 1]
    pulled = np.array([pull.context for pull in shown]).reshape(-1, contexts.shape[1])
    arms, n_arms = np.array([pull.arm for pull in shown]), means.shape[1]
    if contexts.shape[1] == 1:
        order = contexts[:, 0].argsort()
        atoms = len(np.unique(contexts)) <= 20
        for arm, curve in enumerate(means.T):
            left.plot(contexts[order], curve[order], "o:" if atoms else "-", color=_colours(arm))
        # Pulls at one context stand side by side, an arm to a column.
        aside = atoms * np.ptp(contexts) * 0.08 * ((arms + 0.5) / n_arms - 0.5)
        right.scatter(pulled[:, 0] + aside, [pull.reward for pull in shown], s=6, c=_colours(arms))
        left.set(title="Mean of each arm", xlabel="context", ylabel="reward")
    else:
        many = contexts.shape[1] > 2
        view = _telling_view(contexts, means) if many else np.eye(2)
        left.scatter(*(contexts @ view).T, s=6, c=_colours(means.argmax(axis=1)))
        right.scatter(*(pulled @ view).T, s=6, c=_colours(arms))
        axis = "projection" if many else "covariate"
        left.set(title="Best arm", xlabel=f"{axis} 0", ylabel=f"{axis} 1")
    right.set(title=f"{len(pulls):,} pulls", xlabel=left.get_xlabel())
    if n_arms <= 10:
        keys = [Patch(color=_colours(arm), label=str(arm)) for arm in range(n_arms)]
        figure.legend(handles=keys, title="arm", loc="outside right center", frameon=False)
    return _pixels(figure)


def _telling_view(contexts: Floats, means: Floats) -> Floats:
    """The two directions along which the arms differ most, by a ridge fit."""
    spread = np.where(np.ptp(contexts, axis=0) > 0, contexts.std(axis=0), np.inf)
    scaled = (contexts - contexts.mean(axis=0)) / spread
    advantages = means - means.mean(axis=1, keepdims=True)
    scores, sizes, axes = np.linalg.svd(scaled, full_matrices=False)
    fit = axes.T * (sizes / (sizes**2 + 0.1 * len(scaled))) @ (scores.T @ advantages)
    # Two arms differ along one direction, so the contexts' own spread fills in the other.
    candidates = np.hstack([fit / (np.linalg.norm(fit) or 1), 0.01 * axes[:2].T])
    view = candidates @ np.linalg.svd(scaled @ candidates, full_matrices=False)[2][:2].T
    return view / np.linalg.norm(view, axis=0) / spread[:, None]


def good_arm_frame(gaps: Floats, pulls: Ints) -> NDArray[np.uint8]:
    figure, (left, right) = _panels(sharex=True)
    arms = np.arange(len(gaps))
    left.bar(arms, -gaps, color=_colours(arms))
    left.axhline(0, color="black", linewidth=0.8)
    left.set(title="Margin on the worst objective (good above 0)", xlabel="arm")
    left.xaxis.set_major_locator(MaxNLocator(integer=True))
    right.bar(arms, pulls, color=_colours(arms))
    right.set(title=f"{pulls.sum():,} pulls", xlabel="arm")
    return _pixels(figure)


def _panels(**sharing: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=(9.6, 4), dpi=80, layout="constrained")
    return figure, figure.subplots(1, 2, **sharing)


def _colours(arms: ArrayLike) -> Any:
    return colormaps["tab10"](np.asarray(arms, dtype=int) % 10)


def _pixels(figure: Figure) -> NDArray[np.uint8]:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[:, :, :3].copy()
