"""A hash of the contents and the code of any object. It is the same in every process."""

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
# These choose the code to run at run time, so it cannot be inspected beforehand.
_OPAQUE_BUILTINS = frozenset({"eval", "exec", "globals", "__import__"})
_OPAQUE_FUNCTIONS = frozenset({"import_module", "resolve_name", "run_path", "spec_from_file_location"})
_GLOBAL_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
_PADDING = ("EXTENDED_ARG", "NOP")


class Unreadable(Exception):
    """Something that affects the result cannot be inspected. The message says what."""


class Fingerprint:
    """A digest of everything added so far. `libraries` collects the modules that were hashed by name only.

    With `trusted`, objects that cannot be inspected are skipped, and so are globals that the code updates.
    """

    def __init__(self, *, trusted: bool = False) -> None:
        self.libraries: set[str] = set()
        self._trusted = trusted
        self._running = hashlib.sha256()
        # Keep a reference to each object, so that its id is not reused.
        self._seen: dict[int, tuple[Any, bytes]] = {}
        self._depth = 0

    def add(self, *objects: Any) -> str:
        try:
            self._running.update(self._digest(objects))
        except RecursionError:
            raise Unreadable("it holds objects that are nested too deeply") from None
        except (AttributeError, LookupError, TypeError, ValueError) as cause:
            # A newer Python or library may have other internals. That must not stop the measurement.
            raise Unreadable(f"inspecting it raised {type(cause).__name__}: {cause}") from cause
        return self._running.hexdigest()[:32]

    def _digest(self, obj: Any) -> bytes:
        if type(obj) in _PLAIN:
            return hashlib.sha256(f"{type(obj).__name__} {obj!r}".encode()).digest()
        if id(obj) not in self._seen:
            self._depth += 1
            self._seen[id(obj)] = obj, b"cycle %26d" % self._depth
            digest = hashlib.sha256(type(obj).__name__.encode())
            try:
                for part in self._parts(obj):
                    digest.update(part if isinstance(part, memoryview) else self._digest(part))
            except Unreadable:
                if not self._trusted:
                    raise
            self._depth -= 1
            self._seen[id(obj)] = obj, digest.digest()
        return self._seen[id(obj)][1]

    def _parts(self, obj: Any) -> Iterable[Any]:
        """The parts to hash in place of an object: other objects, and raw bytes as a memoryview."""
        kind = type(obj)
        if kind is str:
            return [memoryview(repr(obj).encode()), _named_file(obj), _named_environment_variable(obj)]
        if kind in (bytes, bytearray):
            return [len(obj), memoryview(obj)]
        if kind in (tuple, list):
            return list(obj)
        if kind in (dict, ReadOnlyDict):
            return list(obj.items())
        if kind in (set, frozenset):
            # In a fixed order, since the order of visits decides how a cycle is marked.
            return [memoryview(each) for each in sorted(map(self._digest, sorted(obj, key=repr)))]
        if kind in (np.ndarray, np.memmap):
            return self._array(obj)
        if isinstance(obj, _STATELESS):
            return []
        if isinstance(obj, PurePath):
            return [str(obj)]
        if (table := _table_parts(obj)) is not None:
            return table
        return self._code(obj)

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

    def _code(self, obj: Any) -> Iterable[Any]:
        if isinstance(obj, ModuleType):
            return self._module(obj)
        if type(obj) is getattr(types, "LazyImportType", None):  # From Python 3.15.
            with suppress(ImportError):
                return [obj.resolve()]
            return []
        if isinstance(obj, CodeType):
            shape = (obj.co_argcount, obj.co_kwonlyargcount, obj.co_flags, obj.co_exceptiontable)
            return [obj.co_code, obj.co_consts, obj.co_names, obj.co_varnames, shape]
        if isinstance(obj, MethodType):
            return [obj.__func__, obj.__self__]
        if isinstance(obj, staticmethod | classmethod):
            return [obj.__func__]
        if isinstance(obj, property):
            return [obj.fget, obj.fset]
        if isinstance(obj, cached_property):
            return [obj.func]
        if (module := _defining_module(obj)) and self._note_if_library(module):
            return [module, obj.__qualname__, getattr(obj, FINGERPRINT_ATTRIBUTE, None)]
        if isinstance(obj, FunctionType):
            return self._function(obj)
        if isinstance(obj, type):
            return self._class(obj)
        return self._instance(obj)

    def _note_if_library(self, module: str) -> bool:
        if library := is_library(module):
            self.libraries.add(module)
        return library

    def _module(self, module: ModuleType) -> list[Any]:
        if self._note_if_library(module.__name__):
            return [module.__name__]
        scope = vars(module)
        state = self._state_of(each for each in scope.values() if isinstance(each, FunctionType))
        return [_extension_bytes(module), [pair for pair in _members(scope) if pair[0] not in state]]

    def _state_of(self, functions: Iterable[FunctionType]) -> set[str]:
        return set().union(*map(_updated_globals, functions)) if self._trusted else set()

    def _class(self, kind: type) -> list[Any]:
        if self._note_if_library(kind.__module__) and not kind.__flags__ & _HEAP_TYPE:
            return [kind.__module__, kind.__qualname__]
        return [
            kind.__qualname__,
            kind.__bases__,
            _members(vars(kind)),
            _extension_bytes(_module_of(kind)),
        ]

    def _function(self, function: FunctionType) -> Iterator[Any]:
        yield from (function.__code__, function.__defaults__, function.__kwdefaults__, vars(function))
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The variable has no value yet.
                yield cell.cell_contents
        scope = function.__globals__
        if self._note_if_library(str(scope.get("__name__"))):
            return
        counted = scope.keys() - self._state_of([function])
        yield [(name, scope[name]) for name in _global_names(function) if name in counted]
        for name in _imported_modules(function):
            if not self._note_if_library(name):
                with suppress(ImportError):
                    yield import_module(name)
        if call := _opaque_call(function):
            raise Unreadable(f"{function.__qualname__} calls {call}")

    def _instance(self, obj: Any) -> Iterator[Any]:
        yield type(obj)
        attributes = getattr(obj, "__dict__", {})
        if "py_func" in attributes:  # Numba's functions pickle with a random id.
            yield attributes["py_func"], attributes.get("targetoptions")
            return
        try:
            reducer = copyreg.dispatch_table.get(type(obj))
            reduced = reducer(obj) if reducer else obj.__reduce_ex__(4)
            # An estimator is rebuilt from its parameters, even those that it leaves out of a pickle.
            parameters = obj.get_params(deep=False) if hasattr(type(obj), "get_params") else None
        except Exception:
            yield dict(attributes)
            raise Unreadable(f"it holds a {type(obj).__name__}, which cannot be read") from None
        if isinstance(reduced, str):  # It is pickled by name, as a cached function is.
            self._note_if_library(str(getattr(obj, "__module__", None)))
            yield from (reduced, dict(attributes), _extension_bytes(_module_of(obj)))
        else:
            yield from (reduced[:3], [list(items or ()) for items in reduced[3:5]], parameters)


def _module_of(obj: Any) -> ModuleType | None:
    name = getattr(obj, "__module__", None)
    return sys.modules.get(name) if isinstance(name, str) else None


def _defining_module(obj: Any) -> str | None:
    """The module in which a class or a function is found under its own name."""
    module = _module_of(obj) if callable(obj) else None
    with suppress(AttributeError):
        if module is not None and reduce(getattr, obj.__qualname__.split("."), module) is obj:
            return module.__name__
    return None


def _members(namespace: Mapping[str, Any]) -> list[tuple[str, Any]]:
    return [(name, namespace[name]) for name in sorted(namespace, key=str) if name not in _BOOKKEEPING]


def _extension_bytes(module: ModuleType | None) -> bytes | None:
    """The caller's own extension module has no bytecode to inspect, so its file is hashed instead."""
    file = Path(getattr(module, "__file__", None) or "")
    is_own_extension = (
        module is not None and file.suffix in (".so", ".pyd") and not is_library(module.__name__)
    )
    return file.read_bytes() if is_own_extension else None


def _named_file(text: Any) -> tuple[int, int] | None:
    """The size and modification time of the file with this name, since the learner is likely to read it."""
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
    """The modules that the function's import statements may load. Some may be names within a module."""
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
    """The name of a call in the function that could run arbitrary code, if there is one."""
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
    """The arrays and labels that define a sparse matrix, or a pandas or polars frame or column."""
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
        # By default, pandas turns nullable integers into floats, which rounds large ones.
        cells = table.to_numpy(None if isinstance(table.dtype, np.dtype) else object)
        levels = getattr(table.dtype, "categories", np.array([])).tolist()
        return [kind, table.name, repr(table.dtype), levels, table.index.to_numpy(), cells]
    return None


def _polars_cells(column: Any) -> Any:
    present = column.drop_nulls()
    if column.dtype.is_nested() or column.dtype.is_object():
        return present.to_list()
    return present.to_numpy()
