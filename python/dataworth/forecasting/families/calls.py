"""Calls a family's own code, and names the family if that goes wrong."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dataworth.model.checks import Floats
from dataworth.model.errors import InputError, PluginError


def call_family(name: str, part: str, function: Callable[[Any], Any], argument: object) -> Any:
    """A family may refuse its input; any other exception is its own fault."""
    try:
        with np.errstate(all="ignore"):
            return function(argument)
    except (InputError, MemoryError):
        raise
    except Exception as cause:
        raise PluginError(
            f"The {part} of family {name!r} raised {type(cause).__name__}: {cause}. "
            "Mend the family, or choose another."
        ) from cause


def transform(name: str, part: str, function: Callable[[Floats], Any], values: Floats) -> Floats:
    """Applies `function` to `values`, and checks that it gives one number, possibly NaN, for each."""
    # A copy, since the function may work in place.
    result = call_family(name, part, function, values if isinstance(function, np.ufunc) else values.copy())
    array = call_family(name, part, np.asarray, result)
    if array.shape != values.shape or array.dtype.kind not in "fiub":
        raise PluginError(
            f"The {part} of family {name!r} took an array of shape {values.shape}, and gave {result!r:.60}. "
            "It must give an array of real numbers of the same shape."
        )
    return np.require(array, np.float64, "A")


def refuse_where(bad: Any, name: str, part: str, given: Floats, results: Floats) -> None:
    if bad.any():
        raise PluginError(
            f"The {part} of family {name!r} gave {results[bad][0]:g} for {given[bad][0]:g}. "
            "Mend the family, or choose another."
        )
