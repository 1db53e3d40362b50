"""Cuts the sizes that may be chosen into stretches, each small enough to hold."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dataworth.model.arrays import Floats, Ints

# A smooth forecast has no feature narrower than 1% of n, so steps of half that show every valley.
_SMOOTH_STEP = 0.005
_ROUGH_STEP = 0.0001
_FEW_SIZES = 512
_FIRST_LENGTH = 2**14
_LONGEST = 2**18
# Any other forecast is tried at every whole number up to here, and in rough steps beyond.
EVERY_SIZE_UP_TO = 50_000_000


@dataclass(frozen=True)
class Stretch:
    """The sizes from `low` to `high`: those `listed`, or some a `step` apart in ln n, or all."""

    low: int
    high: int
    listed: Ints | None = None
    step: float | None = None

    def sizes(self) -> Floats:
        if self.listed is not None:
            return self.listed.astype(np.float64)
        if self.step is None:
            return np.arange(self.low, self.high + 1, dtype=np.float64)
        # Below `start`, a step is less than one example.
        start = max(self.low, math.ceil(1.5 / self.step))
        width = math.log1p((self.high - start) / start)
        steps = max(math.ceil(width / self.step), min(_FEW_SIZES, int(start * width / 1.5)))
        spaced = start + np.floor(start * np.expm1(np.arange(steps) * (width / steps)))
        return np.concatenate([np.arange(self.low, start), spaced, [self.high]])


def stretches(low: int, high: int, *, listed: Ints | None, smooth: bool) -> Iterator[Stretch]:
    """Rising stretches that cover the sizes from `low` to `high`, or just those that are `listed`."""
    if listed is not None:
        first, last = np.searchsorted(listed, [low, high + 1])
        for start in range(first, last, _LONGEST):
            part = listed[start : min(start + _LONGEST, last)]
            yield Stretch(int(part[0]), int(part[-1]), listed=part)
        return
    length = _FIRST_LENGTH
    while low <= high:
        if high - low > _FEW_SIZES and (smooth or low > EVERY_SIZE_UP_TO):
            yield Stretch(low, high, step=_SMOOTH_STEP if smooth else _ROUGH_STEP)
            return
        yield Stretch(low, min(low + length - 1, high))
        low, length = low + length, min(2 * length, _LONGEST)
