"""Calls the code of a family or a forecaster, and reports any failure under its name."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dataworth.model.checks import Floats
from dataworth.model.errors import InputError, PluginError

# Losses that overflow are clipped to a finite value, so that multiplying by a price of 0 still gives 0.
LARGEST_LOSS = 1e300


def call_plugin(
    name: str, part: str, function: Callable[..., Any], *arguments: object, kind: str = "family"
) -> Any:
    """A plugin may reject its input with `InputError`. Any other exception becomes a `PluginError`."""
    try:
        with np.errstate(all="ignore"):
            return function(*arguments)
    except (InputError, MemoryError):
        raise
    except Exception as cause:
        raise PluginError(
            f"The {part} of {kind} {name!r} raised {type(cause).__name__}: {cause}. "
            f"Fix the {kind}, or choose another."
        ) from cause


def transform(name: str, part: str, function: Callable[[Floats], Any], values: Floats) -> Floats:
    """Applies `function` to `values`, and checks that it gives one number, possibly NaN, for each."""
    # A copy, since the function may work in place.
    result = call_plugin(name, part, function, values if isinstance(function, np.ufunc) else values.copy())
    array = call_plugin(name, part, np.asarray, result)
    if array.shape != values.shape or array.dtype.kind not in "fiub":
        raise PluginError(
            f"The {part} of family {name!r} returned {result!r:.60} for an array of shape {values.shape}. "
            "It must return an array of real numbers of the same shape."
        )
    return np.require(array, np.float64, "A")


def call_quantiles(
    name: str, function: Callable[[Floats, Floats], Any], n: Floats, q: Floats, *, kind: str
) -> Floats:
    """`function(n, q)`, checked to give a finite loss for each size and each probability."""
    part, shape = "quantiles method", (*n.shape, q.size)
    result = call_plugin(name, part, function, n.copy(), q.copy(), kind=kind)
    table = call_plugin(name, part, np.asarray, result, kind=kind)
    if table.shape != shape or table.dtype.kind not in "fiu":
        found = f"shape {table.shape}" if table.dtype.kind in "fiu" else f"{result!r:.60}"
        raise PluginError(
            f"The {part} of {kind} {name!r} returned {found}. It must return an array of real numbers of "
            f"shape {shape}, which is the shape of n with one more axis for q."
        )
    reject_where(np.isnan(table), name, part, np.broadcast_to(n[..., None], shape), table, kind=kind)
    losses: Floats = np.clip(table.astype(np.float64), -LARGEST_LOSS, LARGEST_LOSS)
    return losses


def reject_where(
    bad: Any, name: str, part: str, given: Floats, results: Floats, *, kind: str = "family"
) -> None:
    if bad.any():
        raise PluginError(
            f"The {part} of {kind} {name!r} returned {results[bad][0]:g} for {given[bad][0]:g}. "
            f"Fix the {kind}, or choose another."
        )
