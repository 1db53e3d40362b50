"""Running a list of checks, and reporting all that fail at once."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from dataworth.model.errors import PluginError

Subject = TypeVar("Subject")


class CheckFailed(PluginError, AssertionError):
    """Raised when a plugin fails some checks.

    It is both a `PluginError` and an `AssertionError`. The message has a line for each failed check.
    """


def require(holds: object, complaint: str) -> None:
    """Unlike `assert`, this also works under `python -O`."""
    if not holds:
        raise CheckFailed(complaint)


def run_checks(title: str, subject: Subject, checks: Iterable[Callable[[Subject], None]]) -> None:
    """The first failure becomes the cause, so that its traceback leads into the plugin."""
    failures: dict[str, Exception] = {}
    for check in checks:
        try:
            check(subject)
        except Exception as cause:
            failures[check.__name__] = cause
    if failures:
        lines = [f"- {name}: {_message_of(cause)}" for name, cause in failures.items()]
        raise CheckFailed("\n".join([f"{title} failed these checks:", *lines])) from next(
            iter(failures.values())
        )


def _message_of(cause: Exception) -> str:
    text = str(cause) if isinstance(cause, PluginError) else f"{type(cause).__name__}: {cause}"
    return " ".join([text, *getattr(cause, "__notes__", ())])
