"""Finds the cheapest size in a range. One price and a million take this same path, and so agree."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dataworth._core import GapSearch, search_grid
from dataworth.model.arrays import Floats, Ints
from dataworth.model.forecast import Forecast
from dataworth.optimum.stretches import stretches

# So many sizes, and the forecast's temporary arrays, stay in the processor's cache.
_SIZES_AT_ONCE = 2**13


class Terms(NamedTuple):
    """What the total cost is made of, at some sizes."""

    sizes: Floats
    seconds: Floats
    errors: Floats


class Prices(NamedTuple):
    """Flat arrays with an entry for each scenario."""

    per_example: Floats
    per_cpu_second: Floats
    stake: Floats
    fixed: Floats


class Best(NamedTuple):
    """The cheapest size that each scenario has met so far."""

    size: Ints
    cost: Floats


def terms_at(forecast: Forecast, sizes: Floats, *, timed: bool) -> Terms:
    """CPU time counts as 0 unless it is `timed`. No examples at all predict as well as one."""
    seconds = forecast.cpu_seconds(sizes) if timed else np.zeros(sizes.size)
    errors = np.empty(sizes.size)
    for start in range(0, sizes.size, _SIZES_AT_ONCE):
        part = slice(start, start + _SIZES_AT_ONCE)
        errors[part] = forecast.error(np.maximum(sizes[part], 1))
    return Terms(sizes, seconds, errors)


def priced(
    terms: Terms, per_example: float, per_cpu_second: float, stake: float, fixed: Floats | float
) -> Floats:
    """The total cost, summed in the core's order so that the two agree to the last bit."""
    with np.errstate(over="ignore"):
        return terms.sizes * per_example + terms.seconds * per_cpu_second + terms.errors * stake + fixed


@dataclass(frozen=True, kw_only=True)
class Search:
    """A forecast's cost over every whole size, or over those that are `listed`."""

    forecast: Forecast
    timed: bool
    listed: Ints | None = None
    n_jobs: int | None = None

    def improve(self, low: int, high: int, blocks: Callable[[], Iterable[tuple[Prices, Best]]]) -> None:
        """Better each block's `Best`, in place, with the sizes from `low` to `high`. Ties go lower."""
        for count, stretch in enumerate(
            stretches(low, high, listed=self.listed, smooth=self.forecast.smooth)
        ):
            if count and not any(_may_gain(stretch.low, *block) for block in blocks()):
                return
            terms = terms_at(self.forecast, stretch.sizes(), timed=self.timed)
            for prices, best in blocks():
                if stretch.step is None:
                    search_grid(terms, prices, best, self.n_jobs)
                else:
                    self._search_gaps(terms, prices, best)

    def _search_gaps(self, terms: Terms, prices: Prices, best: Best) -> None:
        search = GapSearch.start(terms, prices, best, self.n_jobs)
        if search is None:  # So many scenarios have more valleys than fit in memory.
            for half in slice(best.size.size // 2), slice(best.size.size // 2, None):
                part = Prices(*(column[half] for column in prices))
                self._search_gaps(terms, part, Best(best.size[half], best.cost[half]))
            return
        while (sizes := search.wanted()).size:
            search.tell(terms_at(self.forecast, sizes, timed=self.timed), best, self.n_jobs)


def _may_gain(size: int, prices: Prices, best: Best) -> bool:
    """Whether so many examples, with no errors at all, would be as cheap for some scenario."""
    with np.errstate(over="ignore"):
        return bool((size * prices.per_example + prices.fixed <= best.cost).any())
