"""Frames for `render_mode="rgb_array"`: the problem on the left, the pulls on the right."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from contextual_envs.base import Block
from contextual_envs.checks import Floats, Ints
from contextual_envs.feedback import Feedback

_MOST_POINTS = 5000


def regret_frame(block: Block, pulls: Sequence[Feedback]) -> NDArray[np.uint8]:
    figure, (left, right) = _panels(sharex=True, sharey=True)
    contexts, means = block.contexts, block.means[:, :, 0]
    shown = pulls[:: len(pulls) // _MOST_POINTS + 1]
    pulled = np.array([pull.context for pull in shown]).reshape(-1, contexts.shape[1])
    colours = _colours([pull.arm for pull in shown])
    if contexts.shape[1] == 1:
        order = contexts[:, 0].argsort()
        for arm, curve in enumerate(means.T):
            left.plot(contexts[order], curve[order], color=_colours(arm))
        right.scatter(pulled, [pull.reward for pull in shown], s=6, c=colours)
        left.set(title="Mean of each arm", xlabel="context", ylabel="reward")
    else:
        many = contexts.shape[1] > 2
        centred = contexts - contexts.mean(axis=0)
        view = np.linalg.svd(centred, full_matrices=False)[2][:2].T if many else np.eye(2)
        left.scatter(*(contexts @ view).T, s=6, c=_colours(means.argmax(axis=1)))
        right.scatter(*(pulled @ view).T, s=6, c=colours)
        axis = "principal component" if many else "covariate"
        left.set(title="Best arm", xlabel=f"{axis} 1", ylabel=f"{axis} 2")
    right.set(title=f"{len(pulls):,} pulls, coloured by arm", xlabel=left.get_xlabel())
    return _pixels(figure)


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


def _panels(**sharing: bool) -> tuple[Figure, Any]:
    figure = Figure(figsize=(9.6, 4), dpi=80, layout="constrained")
    return figure, figure.subplots(1, 2, **sharing)


def _colours(arms: ArrayLike) -> Any:
    return colormaps["tab10"](np.asarray(arms, dtype=int) % 10)


def _pixels(figure: Figure) -> NDArray[np.uint8]:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[:, :, :3].copy()
