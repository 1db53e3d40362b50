"""Analyses of the total cost at the measured sizes, with nothing fitted."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from dataworth.analyses.analysis import (
    Analysis,
    CurvesLike,
    Part,
    Row,
    analysed,
    fit_seconds_of,
    prices_of,
    rows_of,
)
from dataworth.model.checks import Floats, as_amount
from dataworth.model.curve import Curve
from dataworth.planning.objective import check_costs_are_finite, cost_of
from dataworth.replays.compare import PREDICTIONS

FEW_RATIOS = (100, 1_000, 10_000, 100_000)
MANY_RATIOS = tuple(step * 10**power for power in range(7) for step in (1, 1.5, 2, 3, 5, 7))
MANY_FACTORS = (0, *MANY_RATIOS)


def utility(
    curves: CurvesLike,
    *,
    cost_ratios: ArrayLike = FEW_RATIOS,
    cpu_factors: ArrayLike = 0,
    predictions: float = PREDICTIONS,
) -> Analysis:
    """Compute the total cost at each size, and its minimum, for each cost ratio and CPU factor.

    Args:
        curves: A `Curve`, a list of curves, or a dict of named curves.
        cost_ratios: The prices of one error, where one example costs 1.
        cpu_factors: The prices of one CPU second.
        predictions: The number of predictions that the model makes.
    """
    return _utility("utility", curves, cost_ratios, cpu_factors, predictions)


def normalised_utility(
    curves: CurvesLike,
    *,
    cost_ratios: ArrayLike = FEW_RATIOS,
    cpu_factors: ArrayLike = 0,
    predictions: float = PREDICTIONS,
) -> Analysis:
    """Compute the total cost at each size, as a share of the highest cost at the same prices.

    Args:
        curves: A `Curve`, a list of curves, or a dict of named curves.
        cost_ratios: The prices of one error, where one example costs 1.
        cpu_factors: The prices of one CPU second.
        predictions: The number of predictions that the model makes.
    """
    return _utility("normalised-utility", curves, cost_ratios, cpu_factors, predictions)


def size_by_cost_ratio(
    curves: CurvesLike,
    *,
    cost_ratios: ArrayLike = MANY_RATIOS,
    cpu_factors: ArrayLike = 0,
    predictions: float = PREDICTIONS,
) -> Analysis:
    """Find the measured size with the lowest total cost, as a function of the price of an error.

    Args:
        curves: A `Curve`, a list of curves, or a dict of named curves.
        cost_ratios: The prices of one error, where one example costs 1.
        cpu_factors: The prices of one CPU second. Each gives one line of the figure.
        predictions: The number of predictions that the model makes.
    """
    ratios, factors = prices_of("cost_ratios", cost_ratios), prices_of("cpu_factors", cpu_factors)

    def parts(curve: Curve) -> Iterator[Part]:
        for factor in factors.tolist():
            rows = [cheapest_measured(curve, ratio, factor, predictions) for ratio in ratios.tolist()]
            whole = (row["cost_ratio"] for row in rows if row["best_size"] == curve.sizes[-1])
            yield rows, {"cpu_factor": factor, **_span(rows), "buys_all_from": next(whole, None)}

    return analysed("size-by-cost-ratio", curves, parts)


def size_by_cpu_factor(
    curves: CurvesLike,
    *,
    cost_ratios: ArrayLike = FEW_RATIOS,
    cpu_factors: ArrayLike = MANY_FACTORS,
    predictions: float = PREDICTIONS,
) -> Analysis:
    """Find the measured size with the lowest total cost, as a function of the price of CPU time.

    Args:
        curves: A `Curve`, a list of curves, or a dict of named curves. They must have fit times.
        cost_ratios: The prices of one error, where one example costs 1. Each gives one line of the figure.
        cpu_factors: The prices of one CPU second.
        predictions: The number of predictions that the model makes.
    """
    ratios, factors = prices_of("cost_ratios", cost_ratios), prices_of("cpu_factors", cpu_factors)

    def parts(curve: Curve) -> Iterator[Part]:
        for ratio in ratios.tolist():
            rows = [cheapest_measured(curve, ratio, factor, predictions) for factor in factors.tolist()]
            less = (row["cpu_factor"] for row in rows if row["best_size"] < rows[0]["best_size"])
            yield rows, {"cost_ratio": ratio, **_span(rows), "buys_less_from": next(less, None)}

    return analysed("size-by-cpu-factor", curves, parts)


def cheapest_measured(curve: Curve, ratio: float, factor: float, predictions: float) -> Row:
    """The measured size with the lowest total cost. Ties go to the smaller size."""
    costs = _total_costs(curve, ratio, factor, predictions)
    best = costs.argmin()
    return {
        "cost_ratio": ratio,
        "cpu_factor": factor,
        "best_size": int(curve.sizes[best]),
        "error": float(curve.mean_error[best]),
        "total_cost": float(costs[best]),
    }


def _total_costs(curve: Curve, ratio: float, factor: float, predictions: float) -> Floats:
    stake = ratio * as_amount("predictions", predictions)
    with np.errstate(all="ignore"):
        cpu_cost = factor * fit_seconds_of(curve) if factor else 0.0
        costs = cost_of(curve.sizes, 0, curve.mean_error, per_cpu_second=0, stake=stake, fixed=cpu_cost)
    check_costs_are_finite(costs.max())
    return costs


def _utility(
    name: str, curves: CurvesLike, ratios: ArrayLike, factors: ArrayLike, predictions: float
) -> Analysis:
    grid = [*product(prices_of("cost_ratios", ratios).tolist(), prices_of("cpu_factors", factors).tolist())]

    def parts(curve: Curve) -> Iterator[Part]:
        for ratio, factor in grid:
            costs = _total_costs(curve, ratio, factor, predictions)
            best = cheapest_measured(curve, ratio, factor, predictions)
            rows = rows_of(
                cost_ratio=ratio,
                cpu_factor=factor,
                n=curve.sizes,
                total_cost=costs,
                normalised_cost=costs / costs.max(),
                best=curve.sizes == best["best_size"],
            )
            yield rows, best | {"normalised_cost": float(costs.min() / costs.max())}

    return analysed(name, curves, parts)


def _span(rows: list[Row]) -> Row:
    sizes = [row["best_size"] for row in rows]
    return {"smallest_size": min(sizes), "largest_size": max(sizes)}
