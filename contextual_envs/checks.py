"""Checks on what users pass in, with errors that name the cause."""

import difflib
import inspect
import math
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

MAX_ARMS = 10_000
MAX_COVARIATES = 10_000
MAX_HORIZON = 10**9
MAX_REWARD = 1e100  # so that sums of squares stay finite


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """The message for a name that is not among `known`, with the nearest ones."""
    options = list(known)
    folded = {option.lower(): option for option in options}
    near = [folded[match] for match in difflib.get_close_matches(str(name).lower(), folded)]
    hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
    return f"Unknown {kind} {name!r}.{hint} Known: {', '.join(options) or 'none'}."


def choice(kind: str, name: Any, known: Iterable[str]) -> str:
    """`name`, if it is one of `known`."""
    options = list(known)
    if not isinstance(name, str) or name not in options:
        raise ValueError(unknown(kind, name, options))
    return name


def keywords_of(cls: type) -> list[str]:
    """The keywords of a constructor, following `**options` up to the base classes."""
    names: list[str] = []
    for base in cls.__mro__[:-1]:
        if "__init__" in vars(base):
            _, *parameters = inspect.signature(vars(base)["__init__"]).parameters.values()
            names += [p.name for p in parameters if p.kind is not p.VAR_KEYWORD]
            if all(p.kind is not p.VAR_KEYWORD for p in parameters):
                break
    return list(dict.fromkeys(names))


def refuse_keywords(cls: type, leftover: Mapping[str, Any], hide: Iterable[str] = ()) -> None:
    """Raise for the first keyword that no constructor of `cls` took."""
    for name in leftover:
        known = [keyword for keyword in keywords_of(cls) if keyword not in hide]
        raise TypeError(unknown(f"{cls.__name__} keyword", name, known))


def integer(name: str, value: Any, low: int = 0, high: float = math.inf) -> int:
    """`value` as an int in [low, high]; 1e6 counts as a whole number."""
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not whole or isinstance(value, bool) or not low <= value <= high:
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
        raise ValueError(f"{name} must be a whole number {span}, not {value!r}.")
    return int(value)


def number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, ends: str = "[]"
) -> float:
    """`value` as a finite float between `low` and `high`; `ends` says which are included."""
    if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
        result = float(value)
        above = result >= low if ends[0] == "[" else result > low
        below = result <= high if ends[1] == "]" else result < high
        if above and below:
            return result
    span = f"{ends[0]}{low:g}, {high:g}{ends[1]}".replace("inf]", "inf)").replace("[-inf", "(-inf")
    raise ValueError(f"{name} must be a number in {span}, not {value!r}.")


def positive(name: str, value: Any) -> float:
    return number(name, value, 0, ends="()")


def finite_array(name: str, value: Any, *dimensions: int) -> Floats:
    """`value` as a fresh, non-empty float array with one of the given numbers of axes."""
    try:
        array = np.array(value, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a regular array of numbers: {error}") from None
    if array.ndim not in dimensions or array.size == 0:
        axes = " or ".join(map(str, dimensions))
        raise ValueError(f"{name} must be non-empty with {axes} axes, not of shape {array.shape}.")
    if not (np.abs(array) < MAX_REWARD).all():
        raise ValueError(f"{name} must be finite and below {MAX_REWARD:g} in size, with no NaN.")
    return array
