"""The base classes of results."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

if TYPE_CHECKING:
    from dataworth.report.text.summary import Summary


Value = TypeVar("Value")


def changed(value: Value, **changes: Any) -> Value:
    """A faster `dataclasses.replace` that skips the constructor, and so its checks."""
    copy = object.__new__(type(value))
    vars(copy).update(vars(value), **changes)
    return copy


class ArrayValue:
    """For frozen dataclasses with `eq=False`: compares by content, and stays read-only when unpickled."""

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        names = (each.name for each in fields(self) if each.compare)  # type: ignore[arg-type]
        return all(_same(getattr(self, name), getattr(other, name)) for name in names)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._store(**state)

    def _store(self, **values: Any) -> None:
        for value in values.values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        self.__dict__.update(values)


def _same(left: Any, right: Any) -> bool:
    if isinstance(left, np.ndarray) and isinstance(right, np.ndarray):
        return np.array_equal(left, right, equal_nan=left.dtype.kind == "f")
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        return False
    return bool(left == right)


class Shown:
    """For results that read well in a terminal and in a notebook."""

    def _summary(self) -> "Summary":
        raise NotImplementedError

    def __str__(self) -> str:
        return self._summary().text()

    def _repr_html_(self) -> str:
        return self._summary().html()

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        """What IPython shows in a terminal."""
        printer.text(str(self))
