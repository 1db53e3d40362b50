"""The exceptions and Python warnings of dataworth."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from importlib import import_module
from typing import Any


class DataworthError(Exception):
    """The base class of all errors that dataworth raises."""


class Argument(str):
    """An argument's name within a message. The command line shows its flag instead."""


class InputError(DataworthError, ValueError):
    """An argument or a file is invalid.

    The message names the cause and the fix. This is also a `ValueError`.
    """

    def __init__(self, *parts: object) -> None:
        super().__init__("".join(map(str, parts)))
        self._parts = parts


def with_arguments_renamed(error: InputError, names: Mapping[str, str]) -> str:
    """The message, with each `Argument` that is in `names` replaced."""
    return "".join(
        names.get(part, part) if isinstance(part, Argument) else str(part) for part in error._parts
    )


class PluginError(DataworthError):
    """A plugin did not follow its protocol. The message names the plugin."""


class DataworthWarning(UserWarning):
    """The base class of the warnings that dataworth issues through Python's `warnings` module."""


class PluginWarning(DataworthWarning):
    """A plugin, or a part of one, could not be used and was left out."""


def no_fit_times() -> InputError:
    return InputError(
        "Training time has a price, but the curve has no fit times. "
        "Add fit_seconds to the curve, or leave out the CPU or GPU price."
    )


def unknown_name(kind: str, name: str, known: Iterable[str], *, most_listed: int = 20) -> InputError:
    """The error for an unknown name, which suggests the nearest known one."""
    names = list(known)
    by_folded = {each.casefold(): each for each in names}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    rest = f" and {len(names) - most_listed:,} more" if len(names) > most_listed else ""
    return InputError(
        f"There is no {kind} {name!r}.{hint} Choose from: {', '.join(names[:most_listed])}{rest}."
    )


def import_extra(module: str, *, extra: str, purpose: str) -> Any:
    """Import an optional module, or raise an error that gives the install command."""
    try:
        return import_module(module)
    except ImportError as cause:
        raise InputError(
            f"{purpose} needs the {extra} extra ({cause}). In dataworth's source folder, run: "
            f'pip install ".[{extra}]"'
        ) from None
