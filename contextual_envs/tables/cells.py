"""Reads a column's cells as numbers, dates or categories. Where two readings differ, it asks."""

import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from contextual_envs.checks import Floats, Ints

_SPACE = " \t\r\n\xa0\u202f\u2009\u200b\ufeff"
_NO_VALUE = "na n/a n.a. #n/a <na> nan nat null none missing unknown ? . - -- \u2013 \u2014 \\n"
_ABSENT = pa.array(_NO_VALUE.split())
_UNIT = r"[$€£¥₹%]"
_GROUPS = " '\xa0\u202f\u2019"  # between thousands, beside the point or the comma
_NEGATIVE = r"^\((.*)\)$|^\x{2212}(.*)$|^(.*)-$"
_NUMBER = {
    mark: rf"^[+-]?((\d+|[1-9]\d{{0,2}}([{group}{_GROUPS}]\d{{3}})+)"
    rf"([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"
    for mark, group in (".,", ",.")
}
NUMBER_LIKE = (
    rf"^[(+\-\x{{2212}}<>~' ]*{_UNIT}? ?[+-]?[.,]?\d"
    rf"[\d.,{_GROUPS}eE+-]*{_UNIT}?\)?$"
)
_YEAR_LAST = r"^(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d{2})($|[ ,T])"
_FORMS = ("ISO8601", "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M %p", "mixed")  # the last is slow
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
DATE_LIKE = (
    rf"^\d{{4}}[/.-]\d{{1,2}}[/.-]\d{{1,2}}($|[ T])|{_YEAR_LAST}|^([01]?\d|2[0-3]):[0-5]\d"
    rf"|^(\w+,? )?(\d{{1,2}}\.?[ -]{_MONTH}[ ,-]+\d{{2,4}}|{_MONTH} \d{{1,2}}\w*,? \d{{4}})"
)


class Levels(NamedTuple):
    codes: Ints  # -1 where the cell is empty
    names: Any  # an Arrow array, in sorted order
    merged: bool  # whether some level had several spellings


def is_text(cells: Any) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)


def trimmed(cells: Any) -> Any:
    """Text without its padding, and null where nothing is left."""
    text = pc.utf8_trim(cells.cast(pa.string()), _SPACE + '"')
    return pc.if_else(pc.equal(text, ""), None, text)


def present(text: Any) -> Any:
    """Null for the words that mean "no value" among numbers or dates."""
    return pc.if_else(pc.is_in(pc.utf8_lower(text), _ABSENT), None, text)


def matching(text: Any, pattern: str) -> Any:
    return pc.match_substring_regex(text, pattern)


def _all_match(text: Any, pattern: str) -> bool:
    # Most columns fail within their first cells, which spares a pass over the rest.
    return all(pc.all(matching(part, pattern), min_count=0).as_py() for part in (text[:200], text))


def zero_padded(text: Any) -> bool:
    """Whether these are codes such as 02134, whose size means nothing."""
    starts = is_text(text) and pc.any(pc.starts_with(text, "0")).as_py()
    return starts and _all_match(text, r"^\d*$") and pc.any(matching(text, r"^0\d\d")).as_py()


def _floats(cells: Any) -> Floats:
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def numbers(cells: Any) -> dict[str, Floats]:
    """The column's values under each decimal mark that fits every cell; "" if none matters."""
    if not is_text(cells):
        return {"": _floats(cells)}
    try:
        plain = _floats(cells)
    except pa.ArrowInvalid:
        return _written_numbers(present(trimmed(cells)))
    if not _all_match(cells, _NUMBER[","] + "|^(?i:nan)$"):
        return {".": plain}
    dotted = pc.any(pc.match_substring(cells, ".")).as_py()
    return _written_numbers(present(cells)) if dotted else {"": plain}


def _written_numbers(text: Any) -> dict[str, Floats]:
    if not _all_match(text, NUMBER_LIKE):
        return {}
    unit = ""
    if ornate := pc.any(matching(text, r"[^\d.,eE+-]|-$")).as_py():
        units = pc.unique(pc.replace_substring_regex(text, f"[^{_UNIT[1:]}", "")).drop_null()
        if len(units) > 1:
            return {}
        unit = units[0].as_py()
        text = pc.utf8_trim(pc.replace_substring_regex(text, _UNIT, ""), _SPACE + "'")
        text = pc.replace_substring_regex(text, _NEGATIVE, r"-\1\2\3")
    readings = {}
    for mark, pattern in _NUMBER.items():
        if _all_match(text, pattern):
            bare = text
            for group in ".,".replace(mark, "") + (_GROUPS if ornate else ""):
                bare = pc.replace_substring(bare, group, "")
            values = _floats(pc.replace_substring(bare, ",", "."))
            readings[mark] = values / 100 if unit == "%" else values
    same = len(readings) == 2 and np.array_equal(readings["."], readings[","], equal_nan=True)
    return {"": readings["."]} if same else readings


def dates(cells: Any, dayfirst: bool | None) -> pd.DatetimeIndex | None:
    """The column's moments in UTC, or None unless every cell is a date or a time."""
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return pd.DatetimeIndex(pd.to_datetime(cells.to_pandas(), utc=True))
    text = present(trimmed(cells))
    if not _all_match(text, DATE_LIKE):
        return None
    codes, distinct = pd.factorize(text.to_pandas())
    # A bare time would otherwise take today's date.
    written = distinct.str.replace(r"^(\d{1,2}:)", r"1970-01-01 \1", regex=True)
    if not written.str.match(_YEAR_LAST).any():
        return _moments(written).take(codes, fill_value=pd.NaT)
    if dayfirst is None and written.str.match(r"\d\d?\.\d\d?\.").all():
        dayfirst = True
    orders = [True, False] if dayfirst is None else [dayfirst]
    readings = [_moments(_year_first(written, order), strict=False) for order in orders]
    fitting = [moments for moments in readings if not moments.hasnans]
    if not fitting:
        example = distinct[min(readings, key=lambda moments: moments.isna().sum()).isna()][0]
        raise ValueError(f"{example!r} is not a date in the same form as the others.")
    if (differ := fitting[0] != fitting[-1]).any():
        raise ValueError(
            f"{distinct[differ][0]!r} could have the day or the month first. Pass dayfirst=True "
            "or False, or write dates as 2024-12-31."
        )
    return fitting[0].take(codes, fill_value=pd.NaT)


def _year_first(written: pd.Index, dayfirst: bool) -> pd.Index:
    # Two-digit years run from 1969 to 2068, as in POSIX.
    for century, years in (("19", "69|[7-9]\\d"), ("20", "\\d\\d")):
        short = rf"^(\d\d?[/.-]\d\d?[/.-])({years})($|[ ,T])"
        written = written.str.replace(short, rf"\1~{century}\2\3", regex=True)
    order = r"\3-\2-\1\4" if dayfirst else r"\3-\1-\2\4"
    return written.str.replace("~", "").str.replace(_YEAR_LAST, order, regex=True)


def _moments(written: pd.Index, strict: bool = True) -> pd.DatetimeIndex:
    moments = pd.Series(pd.NaT, range(len(written)), "datetime64[us, UTC]")
    # The lenient parser would swap an impossible month with the day.
    swappable = written.str.match(r"\d{4}[/.-](1[3-9]|[2-9]\d)")
    for form in _FORMS:
        if (rest := moments.isna().to_numpy() & ~swappable).any():
            with warnings.catch_warnings(action="ignore"):
                parsed = pd.to_datetime(written[rest], format=form, utc=True, errors="coerce")
            moments[rest] = parsed.as_unit("us")
    if strict and moments.hasnans:
        raise ValueError(f"{written[moments.isna()][0]!r} is not a valid date or time.")
    return pd.DatetimeIndex(moments)


def levels(cells: Any) -> Levels:
    """The distinct values. Spacing, a final period and the case of words make no difference."""
    codes, spellings = pd.factorize(trimmed(cells).to_pandas())
    written = pa.array(spellings, pa.string())
    keys = pc.replace_substring_regex(pc.utf8_normalize(written, "NFKC"), r"\s+", " ")
    keys = pc.replace_substring_regex(keys, r"(\pL)\.$", r"\1")
    keys = pc.if_else(pc.greater(pc.utf8_length(keys), 1), pc.utf8_lower(keys), keys)
    return _grouped(codes, written, pd.factorize(keys.to_pandas(), sort=True)[0])


def label_levels(cells: Any) -> Levels:
    """As `levels`, but numbers are in numerical order and 1 is the same as 1.0."""
    found = levels(cells)
    readings = list(numbers(found.names).values())
    if len(readings) != 1 or np.isnan(readings[0]).all() or (abs(readings[0]) >= 2**53).any():
        return found
    # "None" beside 1, 2 and 3 is a class; "NA" is not.
    if pc.any(pc.is_in(pc.utf8_lower(found.names), pa.array(["none", "unknown"]))).as_py():
        return found
    grouped = _grouped(found.codes, found.names, pd.factorize(readings[0], sort=True)[0])
    return grouped._replace(merged=grouped.merged or found.merged)


def _grouped(codes: Ints, spellings: Any, groups: Ints) -> Levels:
    kept, first = np.unique(groups, return_index=True)
    first = first[kept >= 0]
    merged = len(first) < (groups >= 0).sum()
    return Levels(np.append(groups, -1)[codes], spellings.take(first), bool(merged))
