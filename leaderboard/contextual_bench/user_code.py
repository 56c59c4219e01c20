"""Users' own Python files: what they import from their folder, and how they are loaded."""

import ast
import hashlib
import importlib
import sys
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any, Self

from contextual_envs import checks

OURS = ("contextual_envs", "contextual_agents", "contextual_bench")
_PREFIX = "users_file_"

Sources = dict[str, bytes]  # by path within a folder


def sources_of(path: Path, folder: Path) -> Sources:
    """A file, and the modules and packages in `folder` that it imports, however indirectly."""
    found: Sources = {}
    waiting = [path]
    while waiting:
        file = waiting.pop()
        if (name := file.relative_to(folder).as_posix()) in found:
            continue
        found[name] = file.read_bytes()
        for module in _imports(found[name]):
            if module not in OURS and module not in sys.stdlib_module_names:
                waiting += [*folder.glob(f"{module}.py"), *folder.glob(f"{module}/**/*.py")]
    return dict(sorted(found.items()))


def _imports(source: bytes) -> Iterator[str]:
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return  # Python reports it if the file is ever imported
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def digest_of(sources: Sources) -> str:
    digest = hashlib.sha256()
    for name, source in sources.items():
        digest.update(name.encode() + hashlib.sha256(source).digest())
    return digest.hexdigest()


def import_from(folder: Path, names: list[str]) -> None:
    """Have these files imported afresh from `folder`, though earlier versions were loaded."""
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    tops = {Path(name).parts[0].removesuffix(".py") for name in names}
    for module in [module for module in sys.modules if module.partition(".")[0] in tops]:
        del sys.modules[module]


@dataclass(frozen=True)
class InFile:
    """A class or function named as `file.py:Name`, with the file as it was when named."""

    folder: Path
    file: str
    name: str
    sources: Sources

    @classmethod
    def parse(cls, text: str) -> Self:
        file, _, name = text.rpartition(":")
        if not file.endswith(".py") or not name:
            raise ValueError(f"Name the file and the class in it, as mine.py:Mine, not {text!r}.")
        path = Path(file).expanduser().resolve()
        if not path.is_file():
            raise FileNotFoundError(f"There is no file at {path}.")
        return cls(path.parent, path.name, name, sources_of(path, path.parent))

    def load(self) -> Any:
        # Named by content, so that it shadows no library and an edited file is a new module.
        name = f"{_PREFIX}{digest_of({'': self.file.encode()} | self.sources)[:16]}"
        if name not in sys.modules:
            self._execute(name)
        defined = {key: value for key, value in vars(sys.modules[name]).items() if callable(value)}
        return defined[checks.choice(f"class in {self.file}", self.name, defined)]

    def _execute(self, name: str) -> None:
        import_from(self.folder, [helper for helper in self.sources if helper != self.file])
        path = str(self.folder / self.file)
        module = sys.modules[name] = module_from_spec(
            ModuleSpec(name, SourceFileLoader(name, path))
        )
        module.__file__ = path
        try:
            exec(compile(self.sources[self.file], module.__file__, "exec"), vars(module))
        except (Exception, SystemExit) as error:
            del sys.modules[name]
            raise ImportError(f"{self.file} could not be loaded: {error!r}") from error


def raised_by_user(error: BaseException) -> bool:
    frames = traceback.walk_tb(error.__traceback__)
    modules = [frame.f_globals.get("__name__", "") for frame, _ in frames]
    return isinstance(error, SyntaxError) or any(name.startswith(_PREFIX) for name in modules)


def named(value: Any) -> Any:
    """`value`, or what it refers to if it is written as `file.py:Name`."""
    is_file = isinstance(value, str) and (".py:" in value or value.endswith(".py"))
    return InFile.parse(value) if is_file else value


def loaded(value: Any) -> Any:
    return value.load() if isinstance(value, InFile) else value
