"""What an arriving reward carries, and the queue in which it waits."""

from typing import Any, NamedTuple

from contextual_envs.checks import Floats


class Feedback(NamedTuple):
    """One reward, with the decision that earned it. It arrives on step `round + delay`."""

    round: int
    context: Floats
    arm: int
    reward: Any  # a float; on GoodArm, a vector with one entry an objective
    delay: int = 0


class Mailbox:
    """Holds rewards until they are due. Those due past the horizon are only counted."""

    def __init__(self, horizon: float) -> None:
        self.pending = 0
        self._horizon = horizon
        self._waiting: dict[int, list[Feedback]] = {}

    def exchange(self, now: int, posted: Feedback | None) -> tuple[Feedback, ...]:
        """Post this step's reward, if any, and take those that arrive now, oldest first."""
        if posted is not None:
            due = now + posted.delay
            if due == now and now not in self._waiting:
                return (posted,)
            self.pending += 1
            if due < self._horizon:
                self._waiting.setdefault(due, []).append(posted)
        arrived = tuple(self._waiting.pop(now, ()))
        self.pending -= len(arrived)
        return arrived
