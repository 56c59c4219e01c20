"""Rewards filed by place, so that a window is a bounded number of boxes with known sums."""

import math
from typing import Any, NamedTuple

import numpy as np

from contextual_agents.estimators.history import History
from contextual_agents.jit import Record, compiled, record
from contextual_envs.checks import Floats, Ints

# By the number of covariates:
_LEAF = {1: 14, 2: 12, 3: 16}  # rewards that a box holds before it is halved
_FINEST = {1: 512, 2: 256, 3: 128}  # the smallest boxes along a bandwidth
_TOLERANCE = {1: 1 / 64, 2: 1 / 16, 3: 1 / 12}  # a cut box this narrow, in bandwidths, stays shut
_ROUNDING = 1 - 1e-9
_FIRST_CHILD, _SIZE, _LATEST = range(3)
_LOW, _HIGH, _ORIGIN = range(3)


@compiled
class MomentTree(NamedTuple):
    """For up to three covariates: each arm's unit cube, halved wherever rewards gather.

    With e the context less a box's origin and z = (e, 1, reward), the box keeps the sums of z z'
    weighted by each of e, 1 and |e|^2. These give Epanechnikov sums exactly for a box inside the
    window. A box that the window's edge cuts is opened, down to single rewards, unless such boxes
    hold only a small share of the window's rewards. That share bounds both the cost and the error.
    """

    links: Ints  # for each box: its first child or 0, its size, and in a leaf its latest reward
    extents: Floats  # the low and high corners of its rewards, and its origin
    sums: Floats  # boxes x weights x z x z; only the upper triangle is kept
    earlier: Ints  # each reward's predecessor in its leaf, or -1
    boxes: Ints  # what `gather` found
    rows: Ints
    stack: Ints
    cell: Floats  # the corners of the part of the cube being entered
    z: Floats
    book: Record
    axes: tuple[int, ...]  # a tuple's length is known when compiling, which unrolls loops
    leaf: int
    depth: int
    tolerance: float

    @classmethod
    def new(cls, n_arms: int, d: int, bandwidth: float, rewards: int) -> MomentTree:
        """With room for `rewards`, for windows of about that half-width. Box k is arm k's root."""
        depth = d * math.ceil(math.log2(_FINEST[d] / min(bandwidth, 1)))
        room = n_arms + 256 + 4 * rewards // _LEAF[d]
        earlier, rows = np.zeros((2, rewards), np.int64)
        return cls(
            np.tile([0, 0, -1], (room, 1)),
            np.zeros((room, 3, d)),
            np.zeros((room, d + 2, d + 1, d + 2)),
            earlier,
            np.zeros(room, np.int64),
            rows,
            np.zeros(depth + 2, np.int64),
            np.zeros((2, d)),
            np.ones(d + 2),
            record(used=n_arms),
            tuple(range(d)),
            _LEAF[d],
            depth,
            _TOLERANCE[d],
        )

    def catch_up(self, history: History) -> None:
        for row in range(history.book.filed, history.book.kept):
            self.file(history, row)
        history.book.filed = history.book.kept

    def file(self, history: History, row: int) -> None:
        links, cell, d = self.links, self.cell, len(self.axes)
        box, level = history.arms[row], 0
        for i in range(d):
            cell[_LOW, i], cell[_HIGH, i] = 0.0, 1.0
        while True:
            axis = level % d
            middle = (cell[_LOW, axis] + cell[_HIGH, axis]) / 2
            if not links[box, _FIRST_CHILD]:
                spare = level < self.depth and self.book.used + 2 <= len(links)
                if links[box, _SIZE] < self.leaf or not spare:
                    break
                self.halve(history, box, axis, middle)
            self.add_to_sums(history, row, box)
            upper = int(history.contexts[row, axis] >= middle)
            cell[1 - upper, axis] = middle
            box, level = links[box, _FIRST_CHILD] + upper, level + 1
        self.settle(history, row, box)

    def halve(self, history: History, box: int, axis: int, middle: float) -> None:
        child, row = self.book.used, self.links[box, _LATEST]
        self.links[box, _FIRST_CHILD] = child
        self.book.used += 2
        while row >= 0:
            following = self.earlier[row]
            self.settle(history, row, child + int(history.contexts[row, axis] >= middle))
            row = following

    def settle(self, history: History, row: int, leaf: int) -> None:
        self.earlier[row], self.links[leaf, _LATEST] = self.links[leaf, _LATEST], row
        self.add_to_sums(history, row, leaf)

    def add_to_sums(self, history: History, row: int, box: int) -> None:
        extents, z, d = self.extents, self.z, len(self.axes)
        square = 0.0
        for i in range(d):
            value = history.contexts[row, i]
            if not self.links[box, _SIZE]:
                extents[box, _LOW, i] = extents[box, _HIGH, i] = extents[box, _ORIGIN, i] = value
            extents[box, _LOW, i] = min(extents[box, _LOW, i], value)
            extents[box, _HIGH, i] = max(extents[box, _HIGH, i], value)
            z[i] = value - extents[box, _ORIGIN, i]
            square += z[i] ** 2
        z[d + 1] = history.rewards[row]
        self.links[box, _SIZE] += 1
        for i in range(d + 1):
            for j in range(i, d + 2):
                for k in range(d + 2):
                    self.sums[box, k, i, j] += z[i] * z[j] * (z[k] if k <= d else square)

    def gather(self, x: Floats, arm: int, width: float, square: bool) -> tuple[int, int]:
        """List the window's `boxes`, and the `rows` of the leaves that its edge cuts; count both.

        The window is a ball of that radius, or a cube if `square`.
        """
        # A ball's weights fade towards its edge, and a cube's do not.
        tolerance = self.tolerance / 2 if square else self.tolerance
        smallest = width * tolerance
        while True:
            boxes, rows, cut, central = self.search(x, arm, width, square, smallest)
            if cut <= 8 * len(x) * tolerance * central:
                return boxes, rows
            smallest /= 2

    def search(
        self, x: Floats, arm: int, width: float, square: bool, smallest: float
    ) -> tuple[int, int, int, float]:
        """As `gather`, leaving cut boxes shut if they are no wider than `smallest`.

        Also counts the rewards in those, and all rewards by their weight^4: data that lies
        only near the edge supports an extrapolation, which magnifies every error.
        """
        links, extents, stack = self.links, self.extents, self.stack
        boxes, rows, cut, central = 0, 0, 0, 0.0
        stack[0], waiting, limit = arm, 1, _ROUNDING * width**2
        while waiting:
            waiting -= 1
            box = np.uint64(stack[waiting])  # unsigned, to skip the check for a wrap
            near = far = side = 0.0
            for i in range(len(self.axes)):
                below, above = extents[box, _LOW, i] - x[i], x[i] - extents[box, _HIGH, i]
                gap, reach = max(below, above, 0.0) ** 2, min(below, above) ** 2
                near = max(near, gap) if square else near + gap
                far = max(far, reach) if square else far + reach
                side = max(side, -below - above)
            child, size = links[box, _FIRST_CHILD], links[box, _SIZE]
            if near > width**2 or not size:
                continue
            shut = far < limit or (size > self.leaf and (side <= smallest or not child))
            if child and not shut:
                stack[waiting], stack[waiting + 1] = child, child + 1
                waiting += 2
                continue
            central += size * (0.2 if square else max(0.0, 1 - (near + far) / (2 * limit)) ** 4)
            if shut:
                self.boxes[boxes] = box
                boxes += 1
                cut += size * (far >= limit and side > 0 and child > 0)
            else:
                row = links[box, _LATEST]
                while row >= 0:
                    self.rows[rows], row = row, self.earlier[row]
                    rows += 1
        return boxes, rows, cut, central

    def at_most(self, x: Floats, arm: int, width: float) -> int:
        """A quick count of the square window's rewards, which is never too low."""
        boxes, count, _, _ = self.search(x, arm, width, True, 2 * width)
        for box in self.boxes[:boxes]:
            count += self.links[box, _SIZE]
        return count

    def weigh(self, box: Any, x: Floats, width: float) -> bool:
        """Prepare `weighted` for this box, and say whether it has weight in the window at x."""
        d, distance = len(self.axes), 0.0
        for i in range(d):
            self.cell[0, i] = offset = self.extents[box, _ORIGIN, i] - x[i]
            distance += offset**2
        self.cell[1, 0] = width**2 - distance
        return self.weighted(box, d, d) > (1 - _ROUNDING) * width**2 * self.links[box, _SIZE]

    def offset(self, axis: int) -> float:
        """The origin of the box last weighed, less x."""
        return self.cell[0, axis]

    def weighted(self, box: int, i: int, j: int) -> float:
        """The box's sum of z_i z_j (width^2 - |X - x|^2)."""
        d = len(self.axes)
        total = self.cell[1, 0] * self.sums[box, d, i, j] - self.sums[box, d + 1, i, j]
        for k in range(d):
            total -= 2 * self.cell[0, k] * self.sums[box, k, i, j]
        return total

    def overlap(self, box: int, x: Floats, width: float) -> tuple[float, float]:
        """The box's count and reward sum in a square window, pro rata if the edge cuts it."""
        d, share = len(self.axes), 1.0
        for i in range(d):
            low, high = self.extents[box, _LOW, i], self.extents[box, _HIGH, i]
            if high > low:
                share *= max(0.0, min(high, x[i] + width) - max(low, x[i] - width)) / (high - low)
        return share * self.sums[box, d, d, d], share * self.sums[box, d, d, d + 1]
