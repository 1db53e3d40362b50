"""Random price lists, and what they charge by plain loops."""

import math

import numpy as np

import dataworth as dw

VENDOR = {"packs": {1000: 600, 5000: 2500, 10_000: 4000, 20_000: 6000}, "per_order": 500}
KINDS = ("graduated", "all-units", "packs", "packs and singles", "minimums")


def random_costs(rng, kind, largest, **prices):
    """Prices are in 64ths, so that every sum is exact."""

    def unit():
        return int(rng.integers(0, 80)) / 64

    scale = int(rng.choice([1, 7, 50]))
    counts = [scale * int(each) for each in rng.choice(np.arange(2, largest // scale // 3), 4, replace=False)]
    counts = counts[: rng.integers(1, 5)]
    if kind in ("graduated", "all-units"):
        prices |= {"per_example": unit(), "tiers": {count: unit() for count in counts}, "tiering": kind}
    elif kind == "minimums":
        prices |= {"per_example": unit(), "min_order": counts[0]}
    else:
        prices |= {"packs": {count: count * unit() for count in counts}}
        prices |= {"per_example": 2 * unit()} if kind == "packs and singles" else {}
    prices.setdefault("min_order", int(rng.choice([1, 1, largest // 9])))
    return dw.Costs(per_order=rng.choice([0, 25]), min_charge=rng.choice([0, 0, largest // 16]), **prices)


def every_order_cost(costs, largest):
    """What each order from 0 to `largest` costs."""
    bills, unit = [0.0], costs.per_example
    for count in range(1, largest + 1):
        unit = dict(costs.tiers).get(count, unit)
        if costs.packs:
            offers = [*costs.packs, (1, math.inf if unit is None else unit)]
            bills.append(min(bills[count - size] + price for size, price in offers if size <= count))
        else:
            bills.append(bills[-1] + unit if costs.tiering == "graduated" else count * unit)
    charged = np.maximum(bills, costs.min_charge) + costs.per_order
    charged[: costs.min_order] = math.inf
    charged[0] = 0
    return charged


def random_limits(rng, largest):
    owned = int(rng.integers(3, 500))
    return dw.Limits(
        owned=owned,
        available=owned + largest,
        sizes=rng.integers(1, owned + largest, largest // 4) if rng.random() < 0.25 else None,
        budget=int(rng.integers(0, largest // 2)) if rng.random() < 0.5 else None,
    )


def every_total(costs, limits):
    """The totals that one order or none can reach, and what reaching each costs."""
    bills = every_order_cost(costs, limits.available - limits.owned)
    totals = limits.owned + np.arange(bills.size)
    allowed = np.isfinite(bills) & (bills <= (math.inf if limits.budget is None else limits.budget))
    allowed &= True if limits.sizes is None else np.isin(totals, limits.sizes)
    return totals[allowed], bills[allowed]
