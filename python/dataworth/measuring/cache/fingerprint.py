"""A digest of objects by what they hold and do, which is the same in every process."""

import abc
import copyreg
import dis
import hashlib
import os
import sys
import threading
import types
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, reduce
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path, PurePath
from types import CodeType, FunctionType, GetSetDescriptorType, MemberDescriptorType, MethodType, ModuleType
from types import MappingProxyType as ReadOnlyDict
from typing import Any

import numpy as np
from narwhals.dependencies import get_pandas, get_polars

from dataworth.measuring.cache.libraries import is_library
from dataworth.measuring.data.frames import is_sparse

FINGERPRINT_ATTRIBUTE = "dataworth_fingerprint"
CHUNK_CELLS = 1 << 20

_HEAP_TYPE = 1 << 9  # Py_TPFLAGS_HEAPTYPE
_PLAIN = (type(None), type(...), bool, int, float, complex)
_STATELESS = (
    *(GetSetDescriptorType, MemberDescriptorType, type(vars(abc.ABC)["_abc_impl"])),
    *(type(threading.Lock()), type(threading.RLock())),
)
# Python adds these to a class or a module, some only once it has been used. They change no result.
_BOOKKEEPING = frozenset(
    f"__{name}__"
    for name in (
        *("annotations", "builtins", "cached", "dataclass_fields", "dataclass_params", "doc", "file"),
        *("firstlineno", "loader", "orig_bases", "parameters", "path", "slotnames", "spec"),
        *("annotate", "annotate_func", "annotations_cache", "warningregistry"),
    )
)
# With these, code picks what it runs only as it runs.
_OPAQUE_BUILTINS = frozenset({"eval", "exec", "globals", "__import__"})
_OPAQUE_FUNCTIONS = frozenset({"import_module", "resolve_name", "run_path", "spec_from_file_location"})
_GLOBAL_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
_PADDING = ("EXTENDED_ARG", "NOP")


class Unreadable(Exception):
    """Something decides the result, and cannot be inspected. The message says what."""


class Fingerprint:
    """A digest of all that was added so far. `libraries` collects the modules that counted by name.

    With `trusted`, objects that cannot be inspected are skipped, and so are globals that the code updates.
    """

    def __init__(self, *, trusted: bool = False) -> None:
        self.libraries: set[str] = set()
        self._trusted = trusted
        self._running = hashlib.sha256()
        # The object is held so that no other takes its id.
        self._seen: dict[int, tuple[Any, bytes]] = {}
        self._depth = 0

    def add(self, *things: Any) -> str:
        try:
            self._running.update(self._digest(things))
        except RecursionError:
            raise Unreadable("it holds objects that are nested too deeply") from None
        except (AttributeError, LookupError, TypeError, ValueError) as cause:
            # A newer Python or library may be built in a way that is not known here. Measuring must go on.
            raise Unreadable(f"inspecting it raised {type(cause).__name__}: {cause}") from cause
        return self._running.hexdigest()[:32]

    def _digest(self, thing: Any) -> bytes:
        if type(thing) in _PLAIN:
            return hashlib.sha256(f"{type(thing).__name__} {thing!r}".encode()).digest()
        if id(thing) not in self._seen:
            self._depth += 1
            self._seen[id(thing)] = thing, b"cycle %26d" % self._depth
            digest = hashlib.sha256(type(thing).__name__.encode())
            try:
                for part in self._parts(thing):
                    digest.update(part if isinstance(part, memoryview) else self._digest(part))
            except Unreadable:
                if not self._trusted:
                    raise
            self._depth -= 1
            self._seen[id(thing)] = thing, digest.digest()
        return self._seen[id(thing)][1]

    def _parts(self, thing: Any) -> Iterable[Any]:
        """What stands for a thing: other things, and raw bytes as a memoryview."""
        kind = type(thing)
        if kind is str:
            return [memoryview(repr(thing).encode()), _named_file(thing), _named_environment_variable(thing)]
        if kind in (bytes, bytearray):
            return [len(thing), memoryview(thing)]
        if kind in (tuple, list):
            return list(thing)
        if kind in (dict, ReadOnlyDict):
            return list(thing.items())
        if kind in (set, frozenset):
            # In a fixed order, since the order of visits decides how a cycle is marked.
            return [memoryview(each) for each in sorted(map(self._digest, sorted(thing, key=repr)))]
        if kind in (np.ndarray, np.memmap):
            return self._array(thing)
        if isinstance(thing, _STATELESS):
            return []
        if isinstance(thing, PurePath):
            return [str(thing)]
        if (table := _table_parts(thing)) is not None:
            return table
        return self._code(thing)

    def _array(self, array: Any) -> Iterator[Any]:
        yield from (str(array.dtype), array.shape)
        for chunk in _array_chunks(array):
            if isinstance(chunk, memoryview):
                yield chunk
            elif all(type(cell) is str or type(cell) in _PLAIN for cell in chunk):
                yield memoryview(repr(chunk).encode())
            else:
                yield from chunk
        # The rows may be the names of images or documents.
        if array.size and array.dtype.kind in "OU":
            for column in array.reshape(len(array) if array.ndim else 1, -1).T:
                if _named_file(column[0]):
                    yield memoryview(repr([_named_file(cell) for cell in column]).encode())

    def _code(self, thing: Any) -> Iterable[Any]:
        if isinstance(thing, ModuleType):
            return self._module(thing)
        if type(thing) is getattr(types, "LazyImportType", None):  # From Python 3.15.
            with suppress(ImportError):
                return [thing.resolve()]
            return []
        if isinstance(thing, CodeType):
            shape = (thing.co_argcount, thing.co_kwonlyargcount, thing.co_flags, thing.co_exceptiontable)
            return [thing.co_code, thing.co_consts, thing.co_names, thing.co_varnames, shape]
        if isinstance(thing, MethodType):
            return [thing.__func__, thing.__self__]
        if isinstance(thing, staticmethod | classmethod):
            return [thing.__func__]
        if isinstance(thing, property):
            return [thing.fget, thing.fset]
        if isinstance(thing, cached_property):
            return [thing.func]
        if (module := _defining_module(thing)) and self._counts_by_name(module):
            return [module, thing.__qualname__, getattr(thing, FINGERPRINT_ATTRIBUTE, None)]
        if isinstance(thing, FunctionType):
            return self._function(thing)
        if isinstance(thing, type):
            return self._class(thing)
        return self._instance(thing)

    def _counts_by_name(self, module: str) -> bool:
        if library := is_library(module):
            self.libraries.add(module)
        return library

    def _module(self, module: ModuleType) -> list[Any]:
        if self._counts_by_name(module.__name__):
            return [module.__name__]
        scope = vars(module)
        state = self._state_of(each for each in scope.values() if isinstance(each, FunctionType))
        return [_source_if_compiled(module), [pair for pair in _members(scope) if pair[0] not in state]]

    def _state_of(self, functions: Iterable[FunctionType]) -> set[str]:
        return set().union(*map(_updated_globals, functions)) if self._trusted else set()

    def _class(self, kind: type) -> list[Any]:
        if self._counts_by_name(kind.__module__) and not kind.__flags__ & _HEAP_TYPE:
            return [kind.__module__, kind.__qualname__]
        return [
            kind.__qualname__,
            kind.__bases__,
            _members(vars(kind)),
            _source_if_compiled(_module_of(kind)),
        ]

    def _function(self, function: FunctionType) -> Iterator[Any]:
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__, vars(function))
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The variable has no value yet.
                yield cell.cell_contents
        scope = function.__globals__
        if self._counts_by_name(str(scope.get("__name__"))):
            return
        counted = scope.keys() - self._state_of([function])
        yield [(name, scope[name]) for name in _global_names(function) if name in counted]
        for name in _imported_modules(function):
            if not self._counts_by_name(name):
                with suppress(ImportError):
                    yield import_module(name)
        if call := _opaque_call(function):
            raise Unreadable(f"{function.__qualname__} calls {call}")

    def _instance(self, thing: Any) -> Iterator[Any]:
        yield type(thing)
        attributes = getattr(thing, "__dict__", {})
        if "py_func" in attributes:  # Numba's functions pickle with a random id.
            yield attributes["py_func"], attributes.get("targetoptions")
            return
        try:
            reducer = copyreg.dispatch_table.get(type(thing))
            reduced = reducer(thing) if reducer else thing.__reduce_ex__(4)
            # An estimator is rebuilt from its parameters, even those that it leaves out of a pickle.
            parameters = thing.get_params(deep=False) if hasattr(type(thing), "get_params") else None
        except Exception:
            yield dict(attributes)
            raise Unreadable(f"it holds a {type(thing).__name__}, which cannot be read") from None
        if isinstance(reduced, str):  # It is pickled by name, as a cached function is.
            self._counts_by_name(str(getattr(thing, "__module__", None)))
            yield from (reduced, dict(attributes), _source_if_compiled(_module_of(thing)))
        else:
            yield from (reduced[:3], [list(items or ()) for items in reduced[3:5]], parameters)


def _module_of(thing: Any) -> ModuleType | None:
    name = getattr(thing, "__module__", None)
    return sys.modules.get(name) if isinstance(name, str) else None


def _defining_module(thing: Any) -> str | None:
    """The module in which a class or a function is found under its own name."""
    module = _module_of(thing) if callable(thing) else None
    with suppress(AttributeError):
        if module is not None and reduce(getattr, thing.__qualname__.split("."), module) is thing:
            return module.__name__
    return None


def _members(namespace: Mapping[str, Any]) -> list[tuple[str, Any]]:
    return [(name, namespace[name]) for name in sorted(namespace, key=str) if name not in _BOOKKEEPING]


def _source_if_compiled(module: ModuleType | None) -> bytes | None:
    """The caller's own extension module has no code to walk, so its file stands for it."""
    file = Path(getattr(module, "__file__", None) or "")
    is_own_extension = (
        module is not None and file.suffix in (".so", ".pyd") and not is_library(module.__name__)
    )
    return file.read_bytes() if is_own_extension else None


def _named_file(text: Any) -> tuple[int, int] | None:
    """A learner that holds a file's name is likely to read it."""
    with suppress(OSError, ValueError):
        if isinstance(text, str | PurePath) and len(str(text)) < 1024 and Path(text).is_file():
            status = Path(text).stat()
            return status.st_size, status.st_mtime_ns
    return None


def _named_environment_variable(text: str) -> bytes | None:
    is_set = text.isascii() and text.isupper() and text in os.environ
    return os.fsencode(os.environ[text]) if is_set else None


def _global_names(function: FunctionType) -> list[str]:
    steps = _instructions(function.__code__)
    return sorted({step.argval for step in steps if step.opname in _GLOBAL_LOADS})


def _updated_globals(function: FunctionType) -> set[str]:
    """The globals that it both reads and sets, such as a count, or a connection made on first use."""
    stored = {step.argval for step in _instructions(function.__code__) if step.opname == "STORE_GLOBAL"}
    return stored.intersection(_global_names(function))


def _imported_modules(function: FunctionType) -> list[str]:
    """What the import statements in its body may load. Some of these are names within a module."""
    steps = [step for step in _instructions(function.__code__) if step.opname not in _PADDING]
    modules = []
    for at, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            # Each version of Python has its own instructions for loading these two constants.
            level, names = (each.argval for each in steps[at - 2 : at])
            if not isinstance(level, int) or not isinstance(names, tuple | None):
                raise Unreadable(f"the imports in {function.__qualname__} cannot be read on this Python")
            with suppress(ImportError):  # A relative import outside a package, which fails when it runs.
                module = resolve_name("." * level + step.argval, function.__globals__.get("__package__"))
                modules += [module, *(f"{module}.{name}" for name in names or ())]
    return modules


def _opaque_call(function: FunctionType) -> str | None:
    """The name of a call in it that could run any code at all."""
    steps = _instructions(function.__code__)
    names = {step.argval for step in steps if step.opcode in dis.hasname}
    return min(names & _OPAQUE_FUNCTIONS | _OPAQUE_BUILTINS & set(_global_names(function)), default=None)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _array_chunks(array: Any) -> Iterator[memoryview | list[Any]]:
    """Raw bytes, or lists where the cells are objects. No more than a chunk is copied at a time."""
    array = np.atleast_1d(array)
    rows = max(CHUNK_CELLS * len(array) // max(array.size, 1), 1)
    for start in range(0, len(array), rows):
        cells = np.ravel(array[start : start + rows])
        yield cells.tolist() if array.dtype.hasobject else memoryview(cells.tobytes())


def _table_parts(table: Any) -> list[Any] | None:
    """Arrays and labels that say all about a sparse matrix, or a frame or column of pandas or polars."""
    # Only the exact types: a caller's subclass may hold more than its cells.
    kind, pandas, polars = type(table), get_pandas(), get_polars()
    if kind.__module__.startswith("scipy.") and is_sparse(table):
        rows = table.tocsr()
        return [kind, rows.shape, rows.data, rows.indices, rows.indptr]
    if polars and kind is polars.DataFrame:
        return [kind, *table.get_columns()]
    if polars and kind is polars.Series:
        return [kind, table.name, str(table.dtype), table.is_null().to_numpy(), _polars_cells(table)]
    if pandas and kind is pandas.DataFrame:
        return [
            kind,
            table.index.to_series(),
            *(column.reset_index(drop=True) for _, column in table.items()),
        ]
    if pandas and kind is pandas.Series:
        # Left to itself, pandas turns whole numbers with gaps into floats, which rounds the large ones.
        cells = table.to_numpy(None if isinstance(table.dtype, np.dtype) else object)
        levels = getattr(table.dtype, "categories", np.array([])).tolist()
        return [kind, table.name, repr(table.dtype), levels, table.index.to_numpy(), cells]
    return None


def _polars_cells(column: Any) -> Any:
    present = column.drop_nulls()
    if column.dtype.is_nested() or column.dtype.is_object():
        return present.to_list()
    return present.to_numpy()
