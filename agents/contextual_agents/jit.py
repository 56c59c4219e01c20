"""Lets Numba call a NamedTuple's methods, and caches compiled code so that it is never stale."""

import contextlib
import functools
import hashlib
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
import numpy as np
from numba import types
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import register_jitable

import contextual_envs

Record = Any  # a NumPy record: the scalars of a state that change in place

# Counting references to a state's arrays would cost more than most rules do, so compiled code
# runs without Numba's runtime. It may slice arrays, but neither make nor return one.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_INNER = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_OUR_PACKAGES = ("contextual_agents", "contextual_bench", "contextual_envs")
_methods: dict[tuple[type, str], type] = {}
_entry_points: dict[Any, Any] = {}


class _Scalars(np.record):  # type: ignore[misc]
    round = property(lambda self: self["round"])  # in Python, NumPy's method would hide the field

    def __reduce__(self) -> Any:
        # NumPy's own copy of a record belongs to no array, and silently ignores assignment.
        fields = zip(self.dtype.names or (), self.item(), strict=True)
        return functools.partial(record, **dict(fields)), ()

    def __deepcopy__(self, memo: Any) -> Record:
        return self.__reduce__()[0]()


def record(**fields: float) -> Record:
    """Mutable scalars, each of the type of its first value: `record(count=0, total=0.0)`."""
    layout = _record_layout(tuple((name, np.dtype(type(value))) for name, value in fields.items()))
    return np.array([tuple(fields.values())], layout)[0]


def helper[Function: Callable[..., Any]](function: Function) -> Function:
    """Let compiled code call a plain function."""
    _mark(function, "helper")
    return register_jitable(**_OPTIONS, **_INNER)(function)


def reduction[Function: Callable[..., Any]](function: Function) -> Function:
    """A `helper` whose sums may be taken in any order, which lets them use vector registers."""
    _mark(function, "reduction")
    return register_jitable(**_OPTIONS, **_INNER, fastmath={"reassoc", "contract"})(function)


def compiled[Class: type](cls: Class) -> Class:
    """Let compiled code call the methods of a NamedTuple. In Python they stay as they are."""
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and not name.startswith("__"):
            _register(cls, name, method)
    _mark(cls, "compiled")
    return cls


def native(function: Callable[..., Any], *examples: Any, allocates: bool = False) -> Any:
    """`function` compiled for arguments of the examples' types, which it does not check again."""
    key = function, _outline(examples), allocates
    if key not in _entry_points:
        signature = tuple(e if isinstance(e, types.Type) else numba.typeof(e) for e in examples)
        _entry_points[key] = _compile(function, signature, allocates)[0]
    return _entry_points[key]


def _outline(value: Any) -> Any:
    """All that decides a value's Numba type, found twenty times faster than the type itself."""
    kind = type(value)
    if kind is np.ndarray:
        return value.dtype, value.ndim, value.flags.num
    if kind in (int, float, bool, np.random.Generator):
        return kind
    if isinstance(value, tuple):
        return kind, *map(_outline, value)
    if isinstance(value, np.generic):
        return value.dtype
    return value if isinstance(value, types.Type) else numba.typeof(value)


@functools.cache
def _record_layout(fields: tuple[tuple[str, np.dtype], ...]) -> Any:
    return np.dtype((_Scalars, np.dtype(list(fields), align=True)))


def _mark(decorated: Any, decorator: str) -> None:
    """Let the runner decorate again the copy that it pickles for another process."""
    decorated.__decorator__ = decorator


def _register(cls: type, name: str, method: Callable[..., Any]) -> None:
    # Numba reads a method's annotations, which may name its class: that has no name yet.
    dispatcher = functools.cache(lambda: numba.njit(**_OPTIONS, **_INNER)(method))

    class Call(AbstractTemplate):
        key = (cls, name)

        def generic(self, args: Any, keywords: Any) -> Any:
            callee = types.Dispatcher(dispatcher())
            return callee.get_call_type(self.context, (self.this, *args), keywords).as_method()

    @lower_builtin(Call.key, types.VarArg(types.Any))
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.get_function(types.Dispatcher(dispatcher()), signature)(builder, args)

    _methods[cls, name] = Call


@infer_getattr
class _Methods(AttributeTemplate):
    key = types.BaseNamedTuple

    def generic_resolve(self, state: Any, name: str) -> Any:
        call = _methods.get((state.instance_class, name))
        return call and types.BoundFunction(call, state)


def _classes(kind: Any) -> Iterator[type]:
    """Every NamedTuple class within a Numba type."""
    if isinstance(kind, types.BaseNamedTuple):
        yield kind.instance_class
    inner = kind.field_dict.values() if isinstance(kind, types.StructRef) else ()
    for part in kind if isinstance(kind, types.BaseTuple) else inner:
        yield from _classes(part)


def _digest(*paths: Path) -> str:
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in sorted(paths))).hexdigest()


# Read on import, so that it describes the code in memory even if the files change later.
_SOURCES = _digest(
    *Path(__file__).parent.rglob("*.py"), *Path(contextual_envs.__file__).parent.glob("*.py")
)


@functools.cache
def _compile(function: Any, signature: tuple[Any, ...], allocates: bool) -> tuple[Any, Any]:
    # Numba files its cache by a function's name and watches only that function's file. A name
    # made from all our sources covers the helpers too.
    modules = [function.__module__, *(cls.__module__ for cls in _classes(types.Tuple(signature)))]
    key = (_SOURCES, modules, str(signature), allocates, numba.config.BOUNDSCHECK)
    twin = FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    twin.__qualname__ += "_" + hashlib.sha256(repr(key).encode()).hexdigest()[:16]
    dispatcher = numba.njit(**_OPTIONS | {"_nrt": allocates}, no_cfunc_wrapper=True)(twin)
    # What other people's code calls is unknown, so it is compiled afresh in each process.
    if all(module.partition(".")[0] in _OUR_PACKAGES for module in modules):
        with contextlib.suppress(RuntimeError):  # no cache folder is writable
            dispatcher.enable_caching()
    return dispatcher.compile(signature), dispatcher
