"""A straight-line family whose mathematics is known."""

from collections.abc import Callable
from dataclasses import dataclass

from dataworth.model.family import LinearizedFamily


@dataclass(frozen=True, kw_only=True)
class KnownLine(LinearizedFamily):
    """The core knows its axes by its name, and its optimum has a closed form.

    Attributes:
        parameters: Its a and b, from the line's intercept and slope.
        stationary: Where the total cost of a falling curve turns, from the intercept, the slope, and
            the stake over the cost of one example.
    """

    parameters: Callable[[float, float], tuple[float, float]]
    stationary: Callable[[float, float, float], tuple[float, ...]]
