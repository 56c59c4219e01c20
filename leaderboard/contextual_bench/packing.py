"""Pickles for other processes, which keep a notebook's compiled rules working."""

import io
import pickle
import types
from typing import Any

import cloudpickle

from contextual_agents import jit


class _Packer(cloudpickle.Pickler):
    """Notes the `@compiled` classes and `@helper` functions that are sent by value."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.decorated: list[Any] = []

    def reducer_override(self, value: Any) -> Any:
        reduced = super().reducer_override(value)
        by_value = reduced is not NotImplemented and isinstance(value, type | types.FunctionType)
        if by_value and "__decorator__" in vars(value):
            self.decorated.append(value)
        return reduced


def pack(item: Any, first: Any = None) -> bytes:
    """`first` is unpickled before the item, for the sake of its side effects."""
    packer = _Packer(file := io.BytesIO())
    packer.dump((first, item, packer.decorated))  # the list is complete by the time it is reached
    return file.getvalue()


def unpack(packed: bytes) -> Any:
    _, item, decorated = pickle.loads(packed)
    for copy in decorated:  # Numba has heard only of the originals
        getattr(jit, copy.__decorator__)(copy)
    return item
