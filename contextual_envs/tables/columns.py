"""Turns one column into covariates, and says how."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from contextual_envs import checks
from contextual_envs.checks import Floats
from contextual_envs.dataset import Part
from contextual_envs.tables import cells

MAX_LEVELS = 32
_EPOCH = pd.Timestamp("1970-01-01", tz="UTC").as_unit("s")
_FEW = 12  # distinct values that, if they repeat, make 1, 2, 3+ a category
_CODE = r"\d-\d|\.\d\d?\.|\.\d+\.\d\d?$|^\+\d+ "  # ranges, versions, addresses, phone numbers
_ID_NAME = re.compile(
    r"(?i:^(unnamed: \d+|__index_level_\d+__|index|row|#|)$|(^|[\W_])(id|uuid)$)|[a-z]I[dD]$"
)


class Reading(NamedTuple):
    parts: list[Part]
    note: str


def left_out(reason: str) -> Reading:
    return Reading([], f"left out: {reason}")


def listed(names: Sequence[str], most: int = 6) -> str:
    shown = [repr(name if len(name) <= 24 else name[:21] + "...") for name in names[:most]]
    return ", ".join(shown) + (", ..." if len(names) > most else "")


def may_be_numbers(column: Any) -> bool:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null)
    return cells.is_text(column) or any(is_kind(column.type) for is_kind in kinds)


def from_numbers(name: str, values: Floats, forced: bool) -> Reading:
    known = values[~np.isnan(values)]
    if not len(known):
        return left_out("empty")
    low, high = known.min(), known.max()
    check_size(known)
    if not forced and low < high and _is_id(name, known):
        return left_out("an id or row number")
    if low == high and len(known) == len(values):
        return left_out("constant")
    reading = _filled(name, {name: values})
    return reading._replace(note=f"number from {low:.6g} to {high:.6g}{reading.note}")


def check_size(values: Floats) -> None:
    if (large := abs(values) >= checks.MAX_REWARD).any():
        raise ValueError(f"{values[large][0]:g} is too large: leave the cell empty or cap it.")


def _is_id(name: str, values: Floats) -> bool:
    """Row numbers give the label away in a sorted file."""
    named = _ID_NAME.search(name.strip())
    counting = len(values) >= 20 and np.ptp(values) == len(values) - 1
    if not (named or counting) or (values % 1).any():
        return False
    distinct = len(pd.unique(values))
    return distinct == len(values) or bool(named and distinct > MAX_LEVELS)


def _filled(name: str, covariates: dict[str, Floats]) -> Reading:
    """Gaps take the median, and a covariate of their own marks them."""
    missing = np.isnan(next(iter(covariates.values())))
    note = ""
    if missing.any():
        covariates = {k: np.where(missing, np.nanmedian(v), v) for k, v in covariates.items()}
        covariates[f"{name} is missing"] = missing * np.uint8(1)
        note = f"; {missing.sum():,} missing, set to the median and flagged"
    return Reading([Part([k], v) for k, v in covariates.items() if np.ptp(v) > 0], note)


def from_dates(name: str, moments: pd.DatetimeIndex) -> Reading:
    if moments.isna().all():
        return left_out("empty")
    days = np.asarray((moments - _EPOCH) / np.timedelta64(1, "D"), float)
    derived = {
        "days": days,
        "weekday": (days // 1 + 3) % 7,
        "hour": np.asarray(moments.hour, float),
    }
    reading = _filled(name, {f"{name} ({key})": values for key, values in derived.items()})
    if not reading.parts:
        return left_out("constant")
    first, last = moments.min(), moments.max()
    span = f"date from {first.date()} to {last.date()}"
    if first.date() == last.date():
        span = f"time from {first.time()} to {last.time()}"
    used = ", ".join(
        key for key, values in derived.items() if np.nanmin(values) < np.nanmax(values)
    )
    return reading._replace(note=f"{span}, as {used}{reading.note}")


def from_categories(name: str, column: Any, forced: bool) -> Reading:
    codes, names, merged = cells.levels(column)
    rows, missing = len(codes), int((codes < 0).sum())
    if not forced:
        _refuse_mixture(column, names, rows)
        if len(names) > max(MAX_LEVELS, (rows - missing) / 2) or len(names) == rows > 9:
            return left_out(f"an id or free text ({len(names):,} distinct values)")
    if len(names) + bool(missing) < 2:
        return left_out("constant" if len(names) else "empty")
    counts = np.bincount(codes[codes >= 0])
    kept = np.sort(np.argsort(-counts, kind="stable")[:MAX_LEVELS])
    titles = names.take(kept).to_pylist()
    note = f"category with {len(names):,} value{'s' * (len(names) > 1)}: {listed(titles)}"
    slots = np.full(len(names) + 1, len(kept), np.uint8)
    slots[kept] = np.arange(len(kept))
    if len(kept) < len(names):
        titles.append("(other)")
        note += f"; all but the {MAX_LEVELS} commonest pooled"
    if missing:
        slots[-1] = len(titles)
        titles.append("(missing)")
        note += f"; {missing:,} missing, as one more value"
    note += "; spellings that differ only in form merged" if merged else ""
    covariates = [f"{name} = {title}" for title in titles]
    # Two values need one covariate: the code itself.
    return Reading([Part(covariates[1:] if len(titles) == 2 else covariates, slots[codes])], note)


def _refuse_mixture(column: Any, names: Any, rows: int) -> None:
    """Numbers or dates with a few stray cells must not pass for a category."""
    values = cells.present(names).drop_null()
    if (len(values) <= _FEW and rows >= 5 * len(values)) or cells.zero_padded(values):
        return
    coded = cells.matching(values, _CODE)
    kinds = {
        "dates": cells.matching(values, cells.DATE_LIKE),
        "numbers": pc.and_not(cells.matching(values, cells.NUMBER_LIKE), coded),
    }
    for kind, fits in kinds.items():
        if pc.mean(fits).as_py() > 0.5:
            odd = values.filter(pc.invert(fits))
            if len(odd):
                row = pc.index(cells.trimmed(column), odd[0]).as_py() + 1
                cause = f"it holds {kind}, but also {odd[0].as_py()[:40]!r} in data row {row:,}"
            else:
                cause = f"its {kind} are not all written one way: {listed(values[:7].to_pylist())}"
            raise ValueError(
                f"{cause}. Fix the cells, ignore the column, or name it a 'category' in types=."
            )
