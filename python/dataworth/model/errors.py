"""What dataworth raises and warns. Each takes one message, so each survives pickling."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from typing import Any


class DataworthError(Exception):
    """Any refusal."""


class InputError(DataworthError, ValueError):
    """A refusal of the caller's arguments or files. The message names the cause and the mend."""


class PluginError(DataworthError):
    """A plugin broke its protocol. The message names it."""


class DataworthWarning(UserWarning):
    """Any warning that goes through Python's `warnings`."""


class PluginWarning(DataworthWarning):
    """A plugin, or a part of one, was left out."""


def no_fit_times() -> InputError:
    return InputError(
        "CPU time has a price, but the curve has no fit times. "
        "Add fit_seconds to the curve, or leave the CPU price at 0."
    )


def unknown_name(kind: str, name: str, known: Iterable[str], *, most_listed: int = 20) -> InputError:
    """The refusal of a name, with the nearest known one."""
    names = list(known)
    by_folded = {each.casefold(): each for each in names}
    nearest = get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.5)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    rest = f" and {len(names) - most_listed:,} more" if len(names) > most_listed else ""
    return InputError(
        f"There is no {kind} {name!r}.{hint} Choose from: {', '.join(names[:most_listed])}{rest}."
    )


def import_extra(module: str, *, extra: str, purpose: str) -> Any:
    """The module, or a refusal that names the install command."""
    try:
        return import_module(module)
    except ImportError as cause:
        raise InputError(
            f"{purpose} needs the {extra} extra ({cause}). In dataworth's source folder, run: "
            f'pip install ".[{extra}]"'
        ) from None
