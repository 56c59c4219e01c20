"""Gymnasium environments for contextual bandits whose rewards arrive late or never."""

import gymnasium

from contextual_envs import delays
from contextual_envs.feedback import Feedback
from contextual_envs.regret import RegretEnv
from contextual_envs.wrappers import RebuildFeedback

__all__ = ["Feedback", "RebuildFeedback", "RegretEnv", "delays", "ids"]

_MODULES = {
    "LinearTwoArm": "linear_two_arm",
    "SineSixArm": "sine_six_arm",
    "Nonparametric": "nonparametric",
    "Linear": "linear",
    "SparseAdditive": "sparse_additive",
    "Classification": "classification",
    "Conversions": "conversions",
    "Custom": "custom",
    "GoodArm": "good_arm",
}


def ids() -> list[str]:
    """The Gymnasium id of every environment in this package."""
    return [f"contextual_envs/{name}-v0" for name in _MODULES]


for _id, (_name, _module) in zip(ids(), _MODULES.items(), strict=True):
    # The envs check their own input and call order, which is cheaper than two wrappers.
    gymnasium.register(
        _id,
        entry_point=f"contextual_envs.problems.{_module}:{_name}",
        order_enforce=False,
        disable_env_checker=True,
    )
