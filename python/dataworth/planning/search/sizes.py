"""Searches a range of sizes. Plans and sweeps both use it, so their results agree."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dataworth._core import GapSearch, search_grid
from dataworth.model.checks import Floats, Ints
from dataworth.model.forecast import Forecast
from dataworth.planning.objective import CostTerms, terms_at

# A smooth forecast has no feature narrower than 1% of n, so steps of half that show every local minimum.
_SMOOTH_STEP = 0.005
_ROUGH_STEP = 0.0001
_FEW_SIZES = 512
_FIRST_LENGTH = 2**14
_LONGEST = 2**18
# Any other forecast is evaluated at every integer up to here, and in steps of `_ROUGH_STEP` beyond.
_EVERY_SIZE_UP_TO = 50_000_000


@dataclass(frozen=True)
class SizeRange:
    """Sizes from `low` to `high`: the `listed` ones, or a grid with a `step` in ln n, or else all."""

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


def size_ranges(low: int, high: int, *, listed: Ints | None, smooth: bool) -> Iterator[SizeRange]:
    """Ascending ranges that cover the sizes from `low` to `high`, or just those that are `listed`."""
    if listed is not None:
        first, last = np.searchsorted(listed, [low, high + 1])
        for start in range(first, last, _LONGEST):
            part = listed[start : min(start + _LONGEST, last)]
            yield SizeRange(int(part[0]), int(part[-1]), listed=part)
        return
    length = _FIRST_LENGTH
    while low <= high:
        if high - low > _FEW_SIZES and (smooth or low > _EVERY_SIZE_UP_TO):
            yield SizeRange(low, high, step=_SMOOTH_STEP if smooth else _ROUGH_STEP)
            return
        yield SizeRange(low, min(low + length - 1, high))
        low, length = low + length, min(2 * length, _LONGEST)


class UnitPrices(NamedTuple):
    """Flat arrays with an entry for each scenario."""

    per_example: Floats
    per_cpu_second: Floats
    stake: Floats
    fixed: Floats


class Best(NamedTuple):
    """The cheapest size that each scenario has found so far."""

    size: Ints
    cost: Floats


@dataclass(frozen=True, kw_only=True)
class Search:
    """A search for the lowest total cost over all integer sizes, or over those that are `listed`."""

    forecast: Forecast
    timed: bool
    listed: Ints | None = None
    n_jobs: int | None = None

    def improve(self, low: int, high: int, blocks: Callable[[], Iterable[tuple[UnitPrices, Best]]]) -> None:
        """Update each block's `Best`, in place, with the sizes from `low` to `high`."""
        for count, part in enumerate(size_ranges(low, high, listed=self.listed, smooth=self.forecast.smooth)):
            if count and not any(_may_gain(part.low, *block) for block in blocks()):
                return
            terms = terms_at(self.forecast, part.sizes(), timed=self.timed)
            for prices, best in blocks():
                if part.step is None:
                    search_grid(terms, prices, best, self.n_jobs)
                else:
                    self._search_gaps(terms, prices, best)

    def _search_gaps(self, terms: CostTerms, prices: UnitPrices, best: Best) -> None:
        search = GapSearch.start(terms, prices, best, self.n_jobs)
        if search is None:  # These scenarios have more local minima than fit in memory.
            for half in slice(best.size.size // 2), slice(best.size.size // 2, None):
                part = UnitPrices(*(column[half] for column in prices))
                self._search_gaps(terms, part, Best(best.size[half], best.cost[half]))
            return
        while (sizes := search.wanted()).size:
            search.tell(terms_at(self.forecast, sizes, timed=self.timed), best, self.n_jobs)


def _may_gain(size: int, prices: UnitPrices, best: Best) -> bool:
    """Whether this size could match the best cost of any scenario, if it made no errors at all."""
    with np.errstate(over="ignore"):
        return bool((size * prices.per_example + prices.fixed <= best.cost).any())


def last_size_under(
    cost_at: Callable[[Floats], Floats],
    ceiling: float,
    listed: Ints | None,
    smooth: bool,
    start: int,
    end: int,
) -> int:
    """The last size on the way from `start` to `end` before the cost first passes `ceiling`."""
    if start == end:
        return start
    direction = 1 if end > start else -1
    low, high = sorted([start + direction, end])
    for part in list(size_ranges(low, high, listed=listed, smooth=smooth))[::direction]:
        sizes = part.sizes()[::direction]
        over = cost_at(sizes) > ceiling
        if not over[first := int(over.argmax())]:
            start = int(sizes[-1])
            continue
        start = int(sizes[first - 1]) if first else start
        if part.step is None:
            return start
        return last_size_under(cost_at, ceiling, None, smooth, start, int(sizes[first]) - direction)
    return start
