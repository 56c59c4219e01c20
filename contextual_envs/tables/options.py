"""What the user said about a table, checked and hashable."""

import codecs
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, Self

from contextual_envs import checks

TYPES = ("number", "category", "date")


def fold(name: object) -> str:
    """A name without its letter case, stray spaces or choice of Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


class Options(NamedTuple):
    label: str | None
    rewards: tuple[str, ...]
    ignore: tuple[str, ...]
    types: tuple[tuple[str, str], ...]
    decimal: str | None
    dayfirst: bool | None
    encoding: str
    sheet: str | None

    @classmethod
    def checked(
        cls,
        label: Any,
        rewards: Any,
        ignore: Any,
        types: Any,
        decimal: Any,
        dayfirst: Any,
        encoding: str,
        sheet: Any,
    ) -> Self:
        labels, rewards = _names(label), _names(rewards)
        if len(labels) > 1 or bool(labels) == bool(rewards):
            raise ValueError(
                "Name either one label column (label=), or a reward column for each arm (rewards=)."
            )
        if len(rewards) == 1:
            raise ValueError("rewards= needs a column for each arm, so at least two.")
        if not isinstance(types, Mapping | None):
            raise TypeError(f"types must map column names to one of {TYPES}, not {types!r}.")
        if dayfirst not in (None, True, False):
            raise ValueError(f"dayfirst must be True or False, not {dayfirst!r}.")
        return cls(
            labels[0] if labels else None,
            rewards,
            _names(ignore),
            tuple((str(k), checks.choice("type", v, TYPES)) for k, v in (types or {}).items()),
            None if decimal is None else checks.choice("decimal mark", decimal, ".,"),
            dayfirst,
            codecs.lookup(encoding).name,
            None if sheet is None else str(sheet),
        )

    @property
    def targets(self) -> tuple[str, ...]:
        return self.rewards if self.label is None else (self.label,)


def _names(value: Any) -> tuple[str, ...]:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return tuple(map(str, value))
    return () if value is None else (str(value),)
