"""Builds a data set from a table's columns, with an account of how each was read."""

import contextlib
import functools
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from contextual_envs import checks
from contextual_envs.checks import Floats, Ints
from contextual_envs.dataset import Dataset
from contextual_envs.tables import cells, columns, files
from contextual_envs.tables.columns import Reading, left_out, listed
from contextual_envs.tables.options import Options, fold

MAX_CLASSES = 256
_TOTAL = r"(?i)^((grand|sub) ?)?(totals?|sum|summe|gesamt|average|mean):?$"
_YES, _NO = pa.array(["true", "yes"]), pa.array(["false", "no"])


def load(data: Any, options: Options) -> Dataset:
    """The data set in a file or a frame. The last files read are kept until they change."""
    if not isinstance(data, str | os.PathLike):
        return _Reader(files.from_frame(data), options).dataset("Data frame")
    path = Path(data).expanduser().resolve()
    stat = path.stat()
    return _load_file(path, options, (stat.st_ino, stat.st_size, stat.st_mtime_ns))


@functools.lru_cache(maxsize=2)
def _load_file(path: Path, options: Options, version: tuple[int, ...]) -> Dataset:
    with _blaming(path.name):
        dataset = _Reader(files.read(path, options), options).dataset(path.name)
    pa.default_memory_pool().release_unused()
    return dataset


@contextlib.contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, pa.ArrowException) as error:
        raise ValueError(f"{place}: {error}") from None


class _Reader:
    def __init__(self, found: files.Cells, options: Options) -> None:
        self.found, self.options = found, options
        self.names = [" ".join(name.split()) for name in found.names]
        self.columns = found.columns
        self.remarks: list[str] = []
        self.targets = [self._only(name) for name in options.targets]
        self.ignored = {index for name in options.ignore for index in self._named(name)}
        self.types = {i: kind for name, kind in options.types for i in self._named(name)}
        if len(set(self.targets) - self.ignored) < len(self.targets):
            raise ValueError("A label or reward column is named twice, or is also ignored.")
        self.used = [index for index in range(len(self.names)) if index not in self.ignored]
        checks.integer("The number of columns", len(self.used), 0, checks.MAX_COVARIATES)

    def dataset(self, source: str) -> Dataset:
        self._drop_non_data()
        readings = dict.fromkeys(self.ignored, left_out("ignored"))
        outcomes: Any
        if self.options.label is None:
            self._read_numbers()
            arms = [self.names[index] for index in self.targets]
            outcomes = np.column_stack([self._rewards(index) for index in self.targets])
            for arm, (index, paid) in enumerate(zip(self.targets, outcomes.T, strict=True)):
                span = f"from {paid.min():.6g} to {paid.max():.6g}, mean {paid.mean():.4g}"
                readings[index] = Reading([], f"reward of arm {arm}, {span}")
        else:
            arms, outcomes, readings[self.targets[0]] = self._labels()
            self._read_numbers()
        for index in self.used:
            if index not in self.targets:
                with self._blame(index):
                    readings[index] = self._unless_leak(index, self._covariates(index), outcomes)

        ordered = [readings[index] for index in range(len(self.names))]
        parts = [part for reading in ordered for part in reading.parts]
        titles = [self._title(index) for index in range(len(self.names))]
        pad = min(max(map(len, titles)), 30)
        lines = [
            f"  {t:<{pad}}  {reading.note}" for t, reading in zip(titles, ordered, strict=True)
        ]
        if not parts:
            advice = "No column is left to serve as context; types= keeps one that was left out."
            raise ValueError("\n".join([advice, *lines]))
        for remark in self.remarks:
            warnings.warn(f"{source}: {remark}", stacklevel=2)
        source += f" ({self.found.layout})" if self.found.layout else ""
        return Dataset(source, parts, arms, outcomes, lines + self.remarks)

    def _title(self, index: int) -> str:
        name = self.names[index] or f"(column {index + 1})"
        return name if name.isprintable() else repr(name)

    def _blame(self, index: int) -> contextlib.AbstractContextManager[None]:
        return _blaming(f"column {self._title(index)!r}")

    def _named(self, name: str) -> list[int]:
        alike = [index for index, other in enumerate(self.names) if fold(other) == fold(name)]
        if not alike:
            raise ValueError(checks.unknown("column", name, self.names)[:2000])
        return [index for index in alike if self.names[index] == name] or alike

    def _only(self, name: str) -> int:
        index, *others = self._named(name)
        if others:
            raise ValueError(f"{len(others) + 1} columns are called {name!r}: rename all but one.")
        return index

    def _keep(self, rows: Any) -> None:
        if not rows.all():
            mask = pa.array(rows)
            for index in self.used:
                self.columns[index] = self.columns[index].filter(mask)

    def _drop_non_data(self) -> None:
        """Blank rows and repeats of the header go; a row of totals is for the user to delete."""
        rows = np.arange(len(self.columns[self.targets[0]]))
        keep = np.ones(len(rows), bool)
        for index in self.used:
            if pa.types.is_nested(self.columns[index].type):
                raise ValueError(
                    f"Column {self._title(index)!r} holds lists or records: ignore it."
                )
            if pa.types.is_string_view(self.columns[index].type):
                self.columns[index] = self.columns[index].cast(pa.string())
        for index in dict.fromkeys(self.targets + self.used):
            if len(rows):
                column = self.columns[index]
                with self._blame(index):
                    text = cells.trimmed(column if len(rows) == len(keep) else column.take(rows))
                idle = pc.equal(text, self.names[index]).fill_null(True)
                rows = rows[idle.to_numpy(zero_copy_only=False)]
        keep[rows] = False
        self._keep(keep)
        if not keep.any():
            raise ValueError("There are no rows of data under the header.")
        for column in filter(cells.is_text, (self.columns[index] for index in self.used)):
            last = cells.trimmed(column[-1:])
            if (
                cells.matching(last, _TOTAL)[0].as_py()
                and pc.sum(pc.equal(column, column[-1])).as_py() == 1
            ):
                raise ValueError(f"The last row, {last[0].as_py()!r}, is a summary: delete it.")

    def _labels(self) -> tuple[list[str], Ints, Reading]:
        index = self.targets[0]
        with self._blame(index):
            codes, names, merged = cells.label_levels(self.columns[index])
            if len(names) > MAX_CLASSES or len(names) > max(20, len(codes) / 2):
                raise ValueError(
                    f"{len(names):,} distinct values in {len(codes):,} rows are too many for a "
                    f"label: each would be an arm (at most {MAX_CLASSES}, and half the rows). "
                    "Group them, or give a reward column for each arm with rewards=."
                )
            if len(names) < 2:
                raise ValueError(f"a label needs two or more values, not {names.to_pylist()}.")
        if missing := (codes < 0).sum():
            self.remarks.append(f"Left out {missing:,} of {len(codes):,} rows for having no label.")
            self._keep(codes >= 0)
        codes, arms = codes[codes >= 0], names.to_pylist()
        counts = np.bincount(codes)
        shown = [f"{arm} = {listed([arms[arm]])} ({n:,})" for arm, n in enumerate(counts[:12])]
        note = f"label, with arms (rows) {', '.join(shown)}{', ...' if len(arms) > 12 else ''}"
        return (
            arms,
            codes,
            Reading([], note + ("; spellings of one value merged" if merged else "")),
        )

    def _read_numbers(self) -> None:
        """Read every column that can be numbers, since together they show the decimal mark."""
        self.numbers: dict[int, dict[str, Floats]] = {}
        for index in self.used:
            if index in self.targets:
                wanted = self.options.label is None
            elif index in self.types:
                wanted = self.types[index] == "number"
            else:
                wanted = not cells.zero_padded(self.columns[index])
            if wanted and columns.may_be_numbers(self.columns[index]):
                self.numbers[index] = cells.numbers(self.columns[index])
                if len(self.numbers[index]) == 1:
                    self.columns[index] = self.columns[index].take(pa.array([0]))  # frees it
        self.marks = {"".join(found) for found in self.numbers.values()} & {".", ","}

    def _number(self, index: int) -> Floats | None:
        found = self.numbers.get(index, {})
        if len(found) < 2:
            return next(iter(found.values()), None)
        row = np.flatnonzero(abs(found["."] - found[","]) > 0)[0]
        example = self.columns[index][row].as_py()
        if self.options.decimal:
            return found[self.options.decimal]
        usual = "," if self.found.delimiter == ";" else "."
        if usual in example and (usual in self.marks or not self.marks):
            return found[usual]
        # Between commas, a cell such as "1,5" may be a list, which says nothing of 1.234.
        if len(self.marks) == 1 and self.found.delimiter not in (None, *self.marks):
            return found[min(self.marks)]
        raise ValueError(
            f"{example!r} could be {found['.'][row]:g} or {found[','][row]:g}. Pass decimal='.' "
            "or decimal=',' for the file's decimal mark."
        )

    def _rewards(self, index: int) -> Floats:
        with self._blame(index):
            if (values := self._number(index)) is None:
                words = pc.utf8_lower(cells.trimmed(self.columns[index]))
                digits = pc.if_else(
                    pc.is_in(words, _YES), "1", pc.if_else(pc.is_in(words, _NO), "0", words)
                )
                if len(found := cells.numbers(digits)) != 1:
                    odd = digits.filter(pc.invert(cells.matching(digits, cells.NUMBER_LIKE)))
                    shown = listed(pc.unique(odd if len(odd) else words).drop_null().to_pylist())
                    raise ValueError(f"rewards must be numbers written one way, not {shown}.")
                (values,) = found.values()
            if (missing := np.isnan(values)).any():
                raise ValueError(
                    f"data row {missing.argmax() + 1:,} has no reward ({missing.sum():,} in all). "
                    "Every row needs a reward for every arm."
                )
            columns.check_size(values)
        return values

    def _covariates(self, index: int) -> Reading:
        name, column, kind = self.names[index], self.columns[index], self.types.get(index)
        if pa.types.is_duration(column.type):
            seconds = column.to_pandas().dt.total_seconds().to_numpy()
            return columns.from_numbers(name, seconds, True)
        if kind == "number" and index not in self.numbers:
            self.numbers[index] = cells.numbers(column.cast(pa.string()))
        if (values := self._number(index)) is not None:
            return columns.from_numbers(name, values, bool(kind))
        dated = kind == "date" or not (kind or pa.types.is_dictionary(column.type))
        if dated and (moments := cells.dates(column, self.options.dayfirst)) is not None:
            return columns.from_dates(name, moments)
        if kind in ("number", "date"):
            raise ValueError(f"not every cell is a {kind}.")
        return columns.from_categories(name, column, bool(kind) or not dated)

    def _unless_leak(self, index: int, reading: Reading, outcomes: Any) -> Reading:
        """Leave out a column that is the label under other names, or a copy of a reward."""
        if index in self.types or not reading.parts or len(outcomes) < 20:
            return reading
        values = reading.parts[0].values
        if outcomes.ndim == 2:
            leaks = any(np.array_equal(values, paid) for paid in outcomes.T)
        else:
            by_class = np.zeros(outcomes.max() + 1)
            by_class[outcomes] = values
            distinct = len(pd.unique(by_class)) == len(by_class)
            leaks = distinct and np.array_equal(by_class[outcomes], values)
        if not leaks:
            return reading
        reason = "it repeats " + ("a reward" if outcomes.ndim == 2 else "the label")
        self.remarks.append(f"Left out {self._title(index)!r}, as {reason}; types= would keep it.")
        return left_out(reason)
