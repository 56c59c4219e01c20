"""A digest of all that decides a result, so that a stored one is reused only while it is right."""

import functools
import hashlib
import importlib.metadata
import importlib.util
import json
import os
import sys
import sysconfig
import types
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from contextual_bench.user_code import OURS, InFile, Sources, digest_of, sources_of

_LIBRARIES = ("gymnasium", "numba", "numpy", "pandas", "scikit-learn", "scipy")
_EXTRAS = {"sb3": ("stable-baselines3", "torch")}  # for agents whose names begin so
_SCORING = ("batch.py", "episode.py", "loop.py")  # the rest of this package changes no result
_BOOKKEEPING = ("__dict__", "__weakref__", "__slotnames__", "__firstlineno__", "_abc_impl")


def _code_on_disk() -> str:
    *whole, bench = (Path(importlib.import_module(name).__path__[0]) for name in OURS)
    files = [(path, folder) for folder in whole for path in sorted(folder.rglob("*.py"))]
    files += [(bench / name, bench) for name in _SCORING]
    return digest_of({f.relative_to(top.parent).as_posix(): f.read_bytes() for f, top in files})


_CODE_LOADED = _code_on_disk()


def code_digest() -> str:
    """The source of the environments, the agents and the loop.

    After an edit, this process has the old code and its workers the new: that is neither's digest.
    """
    now = _code_on_disk()
    return now if now == _CODE_LOADED else fingerprint([now, _CODE_LOADED])


@functools.cache
def versions(agent: str = "") -> dict[str, str]:
    extra = _EXTRAS.get(agent.partition("-")[0], ())
    installed = [name for name in extra if importlib.util.find_spec(name.replace("-", "_"))]
    return {name: importlib.metadata.version(name) for name in (*_LIBRARIES, *installed)}


def file_named(value: Any) -> Path | None:
    """The file that a setting names, if it names one."""
    if isinstance(value, os.PathLike) or (isinstance(value, str) and os.path.splitext(value)[1]):
        path = os.path.expanduser(value)
        return Path(path) if os.path.isfile(path) else None
    return None


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(_content(value), sort_keys=True).encode()).hexdigest()[:32]


def user_sources(value: Any) -> dict[Path, Sources]:
    """The files, outside installed packages, that unpickling `value` would import; by folder."""
    return _Digester(value).sources


def _content(value: Any) -> Any:
    if isinstance(value, InFile):
        return {"name": value.name, "file": value.file, "sources": digest_of(value.sources)}
    if path := file_named(value):
        with path.open("rb") as file:
            return {"suffix": path.suffixes, "sha": hashlib.file_digest(file, "sha256").hexdigest()}
    if isinstance(value, Mapping):
        return {repr(key): _content(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return [_content(item) for item in value]
    if isinstance(value, str | int | float | None):
        return value
    return {"object": _Digester(value).digest.hexdigest()}


class _Digester(cloudpickle.Pickler):
    """Hashes an object's pickle, with the code behind its classes and functions.

    A plain pickle will not do. It names an importable class without its code, and marks a
    notebook's class with a random number and a function with its cell's.
    """

    def __init__(self, value: Any) -> None:
        self.digest = hashlib.sha256()
        self.sources: dict[Path, Sources] = {}
        self._read: set[str] = set()
        super().__init__(types.SimpleNamespace(write=self.digest.update))
        self.dump(value)
        for sources in self.sources.values():
            self.digest.update(digest_of(sources).encode())

    def reducer_override(self, value: Any) -> Any:
        # Nothing is ever unpickled, so each stand-in is `str` with whatever state matters.
        if isinstance(value, types.CodeType):
            constants = [
                sorted(map(repr, c)) if type(c) is frozenset else c for c in value.co_consts
            ]
            return str, (), (value.co_code, constants, value.co_names, value.co_varnames)
        if value is np.random.mtrand._rand:  # every frozen SciPy distribution holds it, unused
            return str, ()
        if isinstance(value, types.ModuleType):
            self._is_users(value.__name__)
        elif isinstance(value, type) and self._is_users(value.__module__):
            body = {key: item for key, item in vars(value).items() if key not in _BOOKKEEPING}
            return str, (), (value.__qualname__, value.__bases__, body)
        elif isinstance(value, types.FunctionType) and self._is_users(value.__module__):
            # What is loaded, too: it may be older than the file.
            self.digest.update(value.__code__.co_code)
            constants = [c for c in value.__code__.co_consts if isinstance(c, int | float | str)]
            self.digest.update(repr(constants).encode())
        return super().reducer_override(value)

    def _is_users(self, name: str | None) -> bool:
        """Whether a module is the user's own. Its source is taken in on the way."""
        top = (name or "").partition(".")[0]
        if top in OURS or (top in sys.stdlib_module_names and top != "__main__"):
            return False
        file = getattr(sys.modules.get(name or ""), "__file__", None) or ""
        if name is None or name == "__main__" or not os.path.isfile(file):
            return name is None or name == "__main__" or name not in sys.modules
        path = Path(file)
        installed = "site-packages" in path.parts or path.is_relative_to(
            sysconfig.get_path("purelib")
        )
        if file not in self._read and path.suffix == ".py":
            self._read.add(file)
            if installed:
                self.digest.update(path.read_bytes())
            else:
                folder = path.parents[name.count(".") + (path.stem == "__init__")]
                for member in [path, *folder.glob(f"{top}/**/*.py")]:
                    self.sources.setdefault(folder, {}).update(sources_of(member, folder))
        return not installed
