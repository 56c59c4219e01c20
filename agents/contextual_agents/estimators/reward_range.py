"""The range of the rewards, for methods whose papers assume that it is [0, 1]."""

import math
from typing import NamedTuple

from contextual_agents.jit import Record, compiled, record


@compiled
class RewardRange(NamedTuple):
    """[0, 1] while every reward is 0 or 1, and else from the least reward to the greatest.

    The ends stay within three standard deviations of the mean, so that an outlier does not make
    all other rewards look alike.
    """

    book: Record

    @classmethod
    def new(cls) -> RewardRange:
        moments = {"count": 0, "mean": 0.0, "scatter": 0.0, "least": math.inf, "most": -math.inf}
        return cls(record(low=0.0, width=1.0, binary=True, **moments))

    def add(self, reward: float) -> None:
        book = self.book
        surprise = reward - book.mean
        book.count += 1
        book.mean += surprise / book.count
        book.scatter += surprise * (reward - book.mean)
        book.least, book.most = min(book.least, reward), max(book.most, reward)
        book.binary &= (reward == 0) | (reward == 1)
        if not book.binary:
            reach = 3 * math.sqrt(book.scatter / book.count)
            book.low = max(book.least, book.mean - reach)
            book.width = min(book.most, book.mean + reach) - book.low

    def position(self, reward: float) -> float:
        """Where the reward lies in the range, from 0 to 1."""
        if self.book.width == 0:
            return 0.5
        return min(max((reward - self.book.low) / self.book.width, 0.0), 1.0)
