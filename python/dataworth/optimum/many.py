"""The cheapest size under each of many price scenarios."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.model.sweep import Scenarios
from dataworth.optimum.search import Best, Prices, Search, terms_at
from dataworth.optimum.single import check_costs_are_finite

_SCENARIOS_AT_ONCE = 2**16


def find_cheapest(
    forecast: Forecast, scenarios: Scenarios, limits: Limits, best: Best, n_jobs: int | None
) -> None:
    """Fill the flat arrays of `best`, in the C order of the scenarios' joint shape."""
    timed = bool(scenarios.per_cpu_second.any())
    blocks = partial(_blocks, scenarios, best)
    _, (seconds,), (error,) = terms_at(forecast, np.array([float(limits.owned)]), timed=timed)
    best.size.fill(limits.owned)
    with np.errstate(over="ignore"):
        for prices, block in blocks():
            block.cost[:] = (
                limits.owned * prices.per_example + seconds * prices.per_cpu_second + error * prices.stake
            )
    search = Search(forecast=forecast, timed=timed, listed=limits.sizes, n_jobs=n_jobs)
    search.improve(limits.owned + 1, limits.largest, blocks)
    check_costs_are_finite(best.cost.max(initial=0.0))


def _blocks(scenarios: Scenarios, best: Best) -> Iterator[tuple[Prices, Best]]:
    """Broadcasts a block at a time, so that no input is ever expanded whole."""
    start = 0
    walk = np.nditer(
        scenarios, ["external_loop", "buffered", "zerosize_ok"], order="C", buffersize=_SCENARIOS_AT_ONCE
    )
    for per_example, per_error, predictions, per_cpu_second, per_order in walk:
        part = slice(start, start := start + per_example.size)
        with np.errstate(over="ignore"):
            stake = per_error * predictions
        check_costs_are_finite(stake.max())
        yield Prices(per_example, per_cpu_second, stake, per_order), Best(best.size[part], best.cost[part])
