"""The curves that families, forecasters and schedules are checked on."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from dataworth.model.curve import Curve
from dataworth.model.errors import InputError

SIZES = np.array([50, 100, 200, 400, 800, 1600])


def falling(sizes: ArrayLike = SIZES) -> Curve:
    """An error of 0.1 + 2 / sqrt(n), with the same slight noise on each of three splits every time."""
    n, split = (each.ravel() for each in np.meshgrid(np.asarray(sizes), np.arange(3)))
    return Curve(n, (0.1 + 2 / np.sqrt(n)) * (1 + 0.01 * np.sin(n + split)), split=split, eval_rows=2000)


def odd_curves() -> dict[str, Curve]:
    """Unusual curves that real pilots sometimes have."""
    return {
        "a curve of three sizes": falling(SIZES[:3]),
        "a flat curve": Curve(SIZES, np.full(SIZES.size, 0.5)),
        "a rising curve": Curve(SIZES, np.linspace(0.2, 0.3, SIZES.size)),
        "a curve that reaches zero": Curve(SIZES, [0.1, 0.03, 0.01, 0, 0, 0], eval_rows=200),
        "a curve with sizes in the millions": falling(SIZES * 10_000),
    }


@contextmanager
def may_refuse(situation: str) -> Iterator[None]:
    """A plugin may reject an unusual situation with an InputError. Any other error is a failure."""
    try:
        yield
    except InputError:
        pass
    except Exception as cause:
        cause.add_note(f"(This happened with {situation}.)")
        raise
