"""What a function's code reaches for, read from its instructions."""

import dis
from collections.abc import Iterator
from importlib.util import resolve_name
from types import CodeType, FunctionType

# With these, code picks what it runs only as it runs.
_OPAQUE_BUILTINS = frozenset({"eval", "exec", "globals", "__import__"})
_OPAQUE_FUNCTIONS = frozenset({"import_module", "resolve_name", "run_path", "spec_from_file_location"})


def global_names(function: FunctionType) -> list[str]:
    steps = _instructions(function.__code__)
    return sorted({step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")})


def working_state(function: FunctionType) -> set[str]:
    """The globals that it both reads and sets, such as a count, or a connection made on first use."""
    stored = {step.argval for step in _instructions(function.__code__) if step.opname == "STORE_GLOBAL"}
    return stored.intersection(global_names(function))


def imported_modules(function: FunctionType) -> list[str]:
    """What the import statements in its body may load. Some of these are names within a module."""
    modules, constants = [], []
    for step in _instructions(function.__code__):
        if step.opname in ("LOAD_CONST", "LOAD_SMALL_INT"):
            constants.append(step.argval)
        elif step.opname == "IMPORT_NAME":
            level, names = constants[-2:]
            module = resolve_name("." * level + step.argval, function.__globals__.get("__package__"))
            modules += [module, *(f"{module}.{name}" for name in names or ())]
    return modules


def opaque_call(function: FunctionType) -> str | None:
    """The name of a call in it that could run any code at all."""
    steps = _instructions(function.__code__)
    names = {step.argval for step in steps if step.opcode in dis.hasname}
    return min(names & _OPAQUE_FUNCTIONS | _OPAQUE_BUILTINS & set(global_names(function)), default=None)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
