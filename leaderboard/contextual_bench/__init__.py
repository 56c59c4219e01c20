"""Runs agents on environments, stores the results and reports them."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from contextual_bench.board import place, publish
    from contextual_bench.results import Results
    from contextual_bench.runner import evaluate, run
    from contextual_bench.suite import Entrant, Suite, Task
    from contextual_bench.suite_file import load_suite

__all__ = [
    "Entrant",
    "Results",
    "Suite",
    "Task",
    "evaluate",
    "load_suite",
    "place",
    "publish",
    "run",
]

# Imported on first use, so that `--help` and worker processes load only what they need.
_MODULES = {
    "Entrant": "suite",
    "Results": "results",
    "Suite": "suite",
    "Task": "suite",
    "evaluate": "runner",
    "load_suite": "suite_file",
    "place": "board",
    "publish": "board",
    "run": "runner",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
