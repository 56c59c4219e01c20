import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from contextual_envs import checks
from contextual_envs.changes import Shift
from contextual_envs.checks import Floats, Ints
from contextual_envs.dataset import Dataset, Part
from contextual_envs.noise import refuse_noise
from contextual_envs.regret import RegretEnv

BUNDLED = ("digits", "wine", "breast_cancer")


class Classification(RegretEnv):
    """A labelled table as a bandit: an arm for each class, which pays 1 if right and else 0.

    `data` is one of scikit-learn's "digits", "wine" and "breast_cancer", or your own CSV, TSV,
    Parquet or xlsx file, or a data frame. For your own, name the `label` column, or with `rewards`
    a column for each arm, and any columns to `ignore`. `description` then says how each column
    was read; `types`, `decimal`, `dayfirst`, `encoding` and `sheet` settle what is in doubt.

    The default horizon is one shuffled pass; a longer one reshuffles for each pass. Regret counts
    mistakes, or with `rewards` the shortfall from each row's best.
    """

    def __init__(
        self,
        data: Any = "digits",
        label: str | None = None,
        ignore: str | Sequence[str] | None = None,
        rewards: Sequence[str] | None = None,
        types: Mapping[str, str] | None = None,
        decimal: str | None = None,
        dayfirst: bool | None = None,
        encoding: str = "utf-8",
        sheet: str | None = None,
        horizon: int | None = None,
        **options: Any,
    ) -> None:
        refuse_noise(self, options)
        if isinstance(data, str) and data in BUNDLED:
            if label or ignore or rewards or types:
                raise ValueError(f"{data!r} has its own label and columns: name none.")
            self.data = _bundled(data)
        else:
            _check_file(data)
            from contextual_envs import tables

            how = (label, rewards, ignore, types, decimal, dayfirst, encoding, sheet)
            self.data = tables.load(data, tables.Options.checked(*how))
        self.description = self.data.description
        self.arms, self.covariates = list(self.data.arms), list(self.data.covariates)
        # Either law adds nothing here: a mean of 0 or 1 is certain, and so is sigma = 0.
        law = "bernoulli" if self.data.outcomes.ndim == 1 else "gaussian"
        horizon = len(self.data) if horizon is None else horizon
        super().__init__(self.data.low, self.data.high, len(self.arms), horizon, 0, law, **options)

    def facts(self) -> dict[str, Any]:
        # Given the context a table's reward is still random, but within the table's range.
        half_range = 0.5 if self.noise.binary else np.ptp(self.data.outcomes).item() / 2
        return super().facts() | {"sigma": half_range or None}

    def contexts(self, rng: np.random.Generator, n: int) -> Floats:
        return self.data.contexts(rng.integers(len(self.data), size=n))

    def draw(self, rng: np.random.Generator, rounds: Ints) -> tuple[Floats, Floats]:
        if self.shift:
            numbered = self.shift.select(self._numbered_contexts, rng, rounds)
            return numbered[:, :-1], self.data.rewards(numbered[:, -1].astype(np.int64))
        if rounds[0] == 0:
            self._upcoming = np.arange(0)
        while len(self._upcoming) < len(rounds):
            self._upcoming = np.append(self._upcoming, rng.permutation(len(self.data)))
        rows, self._upcoming = np.split(self._upcoming, [len(rounds)])
        return self.data.contexts(rows), self.data.rewards(rows)

    def _numbered_contexts(self, rng: np.random.Generator, n: int) -> Floats:
        rows = rng.integers(len(self.data), size=n)
        return np.column_stack([self.data.contexts(rows), rows])

    def _check_shift(self, shift: Shift) -> None:
        shift.settle(self.contexts(np.random.default_rng(0), 1024))


def _check_file(data: Any) -> None:
    if isinstance(data, str | os.PathLike) and not (path := Path(data).expanduser()).is_file():
        if not path.suffix and not path.exists():
            raise ValueError(checks.unknown("data set or file", str(data), BUNDLED))
        raise FileNotFoundError(f"There is no file at {path.absolute()}.")


@functools.cache
def _bundled(name: str) -> Dataset:
    from sklearn import datasets

    found = getattr(datasets, f"load_{name}")()
    covariates = Part([str(title) for title in found.feature_names], found.data)
    arms = [str(title) for title in found.target_names]
    return Dataset(f"scikit-learn's {name}", [covariates], arms, found.target)
