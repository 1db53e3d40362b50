"""`sweep`."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from dataworth.api.forecast import as_forecast
from dataworth.model.checks import Floats, as_amounts, as_jobs, check_memory
from dataworth.model.costs import as_prices, price_of_a_second
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.limits import Limits
from dataworth.model.notice import Notice
from dataworth.planning.search import Best
from dataworth.planning.sweep import Scenarios, Sweep, find_cheapest

_BYTES_PER_RESULT = 18


def sweep(
    curve: Curve | Forecast | Sequence[Curve | Forecast],
    *,
    per_example: ArrayLike,
    per_error: ArrayLike,
    predictions: ArrayLike,
    per_cpu_second: ArrayLike = 0,
    per_gpu_hour: ArrayLike = 0,
    per_order: ArrayLike = 0,
    owned: int | None = None,
    available: int | None = None,
    sizes: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> Sweep:
    """Find the cheapest training size under each of many prices: `plan(rounds=1)`, price by price.

    The prices are those of `Costs`, as numbers or arrays that broadcast together.

    Args:
        curve: A Forecast, or a Curve that stands for its forecast. A list of them adds a first axis.
        owned: Examples in hand; by default each curve's own count.
        available: The most that one could own. Without it the search has the horizon of `plan`.
        sizes: The only totals that one may end with, besides `owned`; else every whole number.
        n_jobs: The most threads; by default OMP_NUM_THREADS, or every core. No result depends on it.
    """
    per_cpu_second = price_of_a_second(per_cpu_second, as_amounts("per_gpu_hour", per_gpu_hour))
    given = (per_example, per_error, predictions, per_cpu_second, per_order)
    shape = _joint_shape(given)
    several = isinstance(curve, Sequence)
    forecasts = tuple(map(as_forecast, curve if isinstance(curve, Sequence) else [curve]))
    if not forecasts:
        raise InputError("The list of curves is empty. Give one curve or more.")
    flat = len(forecasts), math.prod(shape)
    check_memory(
        math.prod(flat) * _BYTES_PER_RESULT,
        f"The results of {math.prod(flat):,} scenarios",
        "Sweep them in parts, or use the sweep command, which streams to a file.",
    )
    scenarios = Scenarios(*map(_prices, Scenarios._fields, given))
    jobs = as_jobs(n_jobs)

    best, at_edge = Best(np.empty(flat, np.int64), np.empty(flat)), np.empty(flat, bool)
    in_hand = []
    for row, forecast in enumerate(forecasts):
        limits = Limits(
            owned=forecast.curve.owned if owned is None else owned, available=available, sizes=sizes
        )
        find_cheapest(forecast, scenarios, limits, Best(best.size[row], best.cost[row]), jobs)
        at_edge[row] = limits.largest > limits.owned and best.size[row] == limits.largest
        in_hand.append(limits.owned)

    warnings = tuple(dict.fromkeys(notice for each in forecasts for notice in each.warnings))
    if limits.open_ended and at_edge.any():
        warnings += (horizon_notice(int(np.count_nonzero(at_edge)), at_edge.size),)
    result_shape = (len(forecasts), *shape) if several else shape
    return Sweep(
        best_size=best.size.reshape(result_shape),
        total_cost=best.cost.reshape(result_shape),
        at_edge=at_edge.reshape(result_shape),
        owned=np.reshape(in_hand, [-1] + [1] * len(shape)) if several else limits.owned,
        forecasts=forecasts,
        warnings=warnings,
        **scenarios._asdict(),
    )


def horizon_notice(reached: int, scenarios: int) -> Notice:
    return Notice(
        "horizon",
        f"In {reached:,} of {scenarios:,} scenarios the cost was still falling where the search ended; "
        "at_edge marks them. Check the prices, and say how many examples exist (available).",
        serious=True,
    )


def _joint_shape(prices: Sequence[ArrayLike]) -> tuple[int, ...]:
    shapes = {
        name: (each if isinstance(each, np.ndarray) else as_amounts(name, each)).shape
        for name, each in zip(Scenarios._fields, prices, strict=True)
    }
    axes = max(map(len, shapes.values()))
    # NumPy's own rule, but its function refuses a vast shape without naming the memory limit.
    lengths = [
        set(axis) - {1} for axis in zip(*((1,) * (axes - len(s)) + s for s in shapes.values()), strict=True)
    ]
    if any(len(each) > 1 for each in lengths):
        listed = ", ".join(f"{name} {shape}" for name, shape in shapes.items() if shape)
        raise InputError(
            f"The prices' shapes do not broadcast together: {listed}. Give them one length, or for every "
            "combination give each its own axis, as with prices[:, None]."
        )
    return tuple(each.pop() if each else 1 for each in lengths)


def _prices(name: str, values: ArrayLike) -> Floats:
    """A checked copy that is no larger than the memory behind `values`."""
    if isinstance(values, np.ndarray) and values.ndim:
        distinct = values[tuple(slice(None if stride else 1) for stride in values.strides)]
        return np.broadcast_to(as_prices(name, distinct).copy(), values.shape)
    return as_prices(name, values).copy()
