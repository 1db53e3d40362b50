"""Warnings that travel with a result."""

from dataclasses import KW_ONLY, dataclass


@dataclass(frozen=True)
class Notice:
    """Something to know before acting on a result. `code` is stable; `message` says what to do.

    A `serious` one makes a plan's `confident` false.
    """

    code: str
    message: str
    _: KW_ONLY
    serious: bool = False

    def __str__(self) -> str:
        return self.message
