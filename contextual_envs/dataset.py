"""Rows of covariates with their outcomes, held compactly and expanded a block at a time."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from contextual_envs import checks
from contextual_envs.checks import Floats, Ints


class Part(NamedTuple):
    """Some covariates: their values, or for several from one column, the index of the 1."""

    names: list[str]
    values: Any

    @property
    def one_hot(self) -> bool:
        return self.values.ndim == 1 and len(self.names) > 1


class Dataset:
    """`outcomes` is each row's class, or its reward for every arm. Environments share one."""

    def __init__(
        self,
        source: str,
        parts: list[Part],
        arms: list[str],
        outcomes: Any,
        notes: Sequence[str] = (),
    ) -> None:
        self.parts, self.arms, self.outcomes = parts, arms, outcomes
        self.covariates = [name for part in parts for name in part.names]
        checks.integer("The number of covariates", len(self.covariates), 1, checks.MAX_COVARIATES)
        ends = [
            [np.zeros(len(p.names)), np.ones(len(p.names))]
            if p.one_hot
            else [p.values.min(axis=0), p.values.max(axis=0)]
            for p in parts
        ]
        self.low, self.high = (np.hstack(side).astype(float) for side in zip(*ends, strict=True))
        size = f"{len(outcomes):,} rows, {len(self.covariates):,} covariates, {len(arms)} arms"
        self.description = "\n".join([f"{source}: {size}", *notes])

    def __len__(self) -> int:
        return len(self.outcomes)

    def contexts(self, rows: Ints) -> Floats:
        contexts = np.zeros((len(rows), len(self.covariates)))
        starts = itertools.accumulate((len(part.names) for part in self.parts), initial=0)
        for part, (start, end) in zip(self.parts, itertools.pairwise(starts), strict=True):
            if part.one_hot:
                contexts[:, start:end][np.arange(len(rows)), part.values[rows]] = 1
            else:
                contexts[:, start:end] = part.values[rows].reshape(len(rows), -1)
        return contexts

    def rewards(self, rows: Ints) -> Floats:
        if self.outcomes.ndim == 2:
            return self.outcomes[rows]
        return (self.outcomes[rows, None] == np.arange(len(self.arms))) * 1.0
