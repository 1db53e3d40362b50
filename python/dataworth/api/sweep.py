"""`sweep`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dataworth.api.forecast import as_forecast, forecast
from dataworth.forecasting.many import Forecasts
from dataworth.model.checks import Floats, Ints, as_amounts, as_count, as_floats, as_jobs, check_memory
from dataworth.model.costs import Costs, as_prices, at_present_value, check_costs, price_of_a_second
from dataworth.model.curve import Curve
from dataworth.model.curves import Curves
from dataworth.model.errors import Argument, InputError, unknown_name
from dataworth.model.forecast import Forecast
from dataworth.model.limits import as_sizes
from dataworth.planning.cells import Cells, Scenarios
from dataworth.planning.sweep import Sweep, horizon_notice, sweep_of

__all__ = ["horizon_notice", "sweep"]

_BYTES_PER_RESULT = 18
_BYTES_OF_RISK = 40

ByCurve = ArrayLike | Mapping[Any, float]


def sweep(
    curve: Curve | Forecast | Sequence[Curve | Forecast] | Mapping[Any, Curve | Forecast],
    *,
    per_example: ByCurve | None = None,
    per_error: ByCurve | None = None,
    predictions: ByCurve | None = None,
    per_cpu_second: ByCurve | None = None,
    per_gpu_hour: ByCurve | None = None,
    per_order: ByCurve | None = None,
    costs: Costs | Mapping[Any, Costs] | None = None,
    budget: ByCurve | None = None,
    per_curve: str | Iterable[str] = (),
    owned: ByCurve | None = None,
    available: ByCurve | None = None,
    sizes: ArrayLike | None = None,
    risk: bool = False,
    n_jobs: int | None = None,
) -> Sweep:
    """Find the best training size at each of many prices.

    Each result is the same as that of `plan(rounds=1)` at those prices. The prices and `budget` are numbers,
    or arrays that are broadcast together. For many curves, each can also be a dict with a number for each
    curve's key.

    Args:
        curve: A `Curve`, which is forecast for you, or a `Forecast`. For many curves, give a list, a dict, a
            `Curves` or a `Forecasts`. They become the first axis of the results. An unusable curve in a list
            raises an error. In the others, it is reported in `problems`.
        per_example: The price of one more example.
        per_error: The cost of one wrong prediction.
        predictions: How many predictions the model will make in its lifetime.
        per_cpu_second: The cost of one CPU second of training.
        per_gpu_hour: The cost of one GPU hour, if the curve's fit times are GPU time.
        per_order: The fixed cost of placing an order.
        costs: A `Costs` with a price list, or with any prices that are not given above. For many curves, it
            can be a dict by key. Training time and orders are free if they have no price here or above.
        budget: The most to spend on one curve's order.
        per_curve: The names of the arrays above whose first axis has an entry for each curve.
        owned: The number of examples you own, as one number or one for each curve. The default is each
            curve's `owned`.
        available: The most examples that you could have in total, as one number or one for each curve.
            Without it, the search has the same limit as in `plan`.
        sizes: The only training sizes to consider, besides `owned`. By default, any whole number is allowed.
        risk: Whether to compute `loss_chance` and `saving_interval` too.
        n_jobs: The maximum number of threads. The default is OMP_NUM_THREADS if it is set, and otherwise all
            cores. It does not affect the results.

    Returns:
        A `Sweep`, whose arrays have the broadcast shape of the prices.

    Raises:
        InputError: If a price is missing or invalid, or the results would not fit in memory.

    Example:
        >>> curve = dw.Curve([250, 500, 1000, 2000], [0.25, 0.21, 0.18, 0.16], eval_rows=2000)
        >>> result = dw.sweep(curve, per_example=0.4, per_error=[1, 5, 25], predictions=100_000)
        >>> result.buy.shape
        (3,)
    """
    jobs = as_jobs(n_jobs)
    forecasts = as_forecasts(curve, jobs)
    curves, several = forecasts.curves, isinstance(curve, Sequence | Mapping)
    given: dict[str, Any] = {
        "per_example": per_example,
        "per_error": per_error,
        "predictions": predictions,
        "per_cpu_second": per_cpu_second,
        "per_gpu_hour": per_gpu_hour,
        "per_order": per_order,
        "budget": budget,
    }
    by_curve = {per_curve} if isinstance(per_curve, str) else set(per_curve)
    for name in by_curve - given.keys():
        raise unknown_name("price", str(name), given)
    for name, value in given.items():
        if isinstance(value, Mapping):
            given[name] = _in_curve_order(name, value, curves)
            by_curve.add(name)
    price_lists = _fill_in_prices(given, by_curve, costs, curves)
    if by_curve and not several:
        raise InputError("Prices are given for each curve, but there is only one. Give a list of curves.")
    shape, arrays = _aligned(
        {name: each for name, each in given.items() if each is not None}, by_curve, curves
    )
    count = len(curves) * math.prod(shape)
    check_memory(
        count * (_BYTES_PER_RESULT + _BYTES_OF_RISK * bool(risk)),
        f"The results of {count:,} scenarios",
        "Sweep them in parts, or use the sweep command, which streams to a file.",
    )
    arrays = {name: _prices(name, each) for name, each in arrays.items()}
    arrays["per_cpu_second"] = np.asarray(
        price_of_a_second(arrays.get("per_cpu_second", 0.0), arrays.pop("per_gpu_hour", 0.0))
    )
    cells = Cells(
        forecasts=forecasts,
        shape=shape,
        budget=arrays.pop("budget", None),
        scenarios=Scenarios(**arrays),
        price_lists=price_lists,
        owned=curves.owned if owned is None else _counts("owned", owned, curves, least=0),
        available=None if available is None else _counts("available", available, curves, least=1),
        sizes=None if sizes is None else as_sizes(sizes),
        n_jobs=jobs,
        strict=not isinstance(curve, Mapping),
    )
    return sweep_of(cells.within_pools(), several=several, risk=bool(risk))


def as_forecasts(given: Any, n_jobs: int | None) -> Forecasts:
    if isinstance(given, Forecasts):
        return given
    if isinstance(given, Curves):
        return forecast(given, n_jobs=n_jobs)
    if isinstance(given, Mapping):
        if not any(isinstance(each, Forecast) for each in given.values()):
            return forecast(given, n_jobs=n_jobs)
        made = {key: as_forecast(each) for key, each in given.items()}
    else:
        made = dict(enumerate(map(as_forecast, given if isinstance(given, Sequence) else [given])))
    if not made:
        raise InputError("The list of curves is empty. Give one curve or more.")
    return Forecasts.of(made)


def _in_curve_order(name: str, by_key: Mapping[Any, Any], curves: Curves) -> list[Any]:
    try:
        return [by_key[key] for key in curves]
    except KeyError as missing:
        raise InputError(
            Argument(name), f" has no entry for the curve {missing}. Give one for each curve's key."
        ) from None


def checked_costs(costs: Costs | Mapping[Any, Costs], curves: Curves) -> list[Costs]:
    """The costs as a list, with one entry for all curves or one for each."""
    listed = _in_curve_order("costs", costs, curves) if isinstance(costs, Mapping) else [costs]
    for each in listed:
        check_costs(each)
    return listed


def _fill_in_prices(
    given: dict[str, Any], by_curve: set[str], costs: Costs | Mapping[Any, Costs] | None, curves: Curves
) -> list[Costs]:
    """Fills in missing prices from `costs`. Returns the costs if any has a price list, and otherwise []."""
    listed = [] if costs is None else checked_costs(costs, curves)
    if given["predictions"] is not None and any(each.discount_rate for each in listed):
        raise InputError(
            Argument("predictions"),
            " cannot be given together with costs that have a discount rate. Leave out one of them.",
        )
    listed = [at_present_value(each) for each in listed]
    stepped = any(each.stepped for each in listed)
    if given["per_example"] is not None and any(each.tiers or each.packs for each in listed):
        raise InputError(
            Argument("per_example"),
            " cannot be given together with tiers or packs, which set that price. Leave out one of them.",
        )
    for name in Scenarios._fields:
        if given[name] is not None or (name == "per_cpu_second" and given["per_gpu_hour"] is not None):
            continue
        values = [getattr(each, "base_price" if name == "per_example" else name) for each in listed]
        if costs is None and name in ("per_cpu_second", "per_order"):
            given[name] = 0.0
        elif costs is None or None in values:
            raise InputError(Argument(name), " is missing. Give it as a number or an array, or in costs.")
        elif isinstance(costs, Mapping):
            given[name] = values
            by_curve.add(name)
        else:
            given[name] = values[0]
    return listed if stepped else []


def _aligned(
    prices: dict[str, Any], by_curve: set[str], curves: Curves
) -> tuple[tuple[int, ...], dict[str, Any]]:
    """The scenarios' joint shape, and the prices as arrays that broadcast with (curves, *shape)."""
    arrays = {
        name: each if isinstance(each, np.ndarray) else as_floats(name, each) for name, each in prices.items()
    }
    for name in by_curve & arrays.keys():
        _check_one_per_curve(name, arrays[name].shape[:1], curves)
    shapes = {name: each.shape[name in by_curve :] for name, each in arrays.items()}
    shape = _joint_shape(shapes)
    for name in by_curve & arrays.keys():
        arrays[name] = np.expand_dims(arrays[name], tuple(range(1, 1 + len(shape) - len(shapes[name]))))
    return shape, arrays


def _check_one_per_curve(name: str, shape: tuple[int, ...], curves: Curves) -> None:
    if shape != (len(curves),):
        raise InputError(
            Argument(name), f" needs one entry for each of the {len(curves):,} curves, but has shape {shape}."
        )


def _counts(name: str, given: ByCurve, curves: Curves, *, least: int) -> Ints:
    values: Any = _in_curve_order(name, given, curves) if isinstance(given, Mapping) else given
    if as_floats(name, values).ndim == 0:
        return np.full(len(curves), as_count(name, values, least=least))
    counts = as_amounts(name, values)
    _check_one_per_curve(name, counts.shape, curves)
    for each in (*counts[counts != np.floor(counts)][:1], counts.min(initial=1), counts.max(initial=1)):
        as_count(name, each, least=least)
    return counts.astype(np.int64)


def _joint_shape(shapes: dict[str, tuple[int, ...]]) -> tuple[int, ...]:
    axes = max(map(len, shapes.values()))
    # This is `np.broadcast_shapes`, which would reject a huge shape before the memory check can explain why.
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


def _prices(name: str, values: Any) -> Floats:
    """A checked copy that is no larger than the memory behind `values`."""
    check = as_amounts if name == "budget" else as_prices
    if values.ndim:
        distinct = values[tuple(slice(None if stride else 1) for stride in values.strides)]
        return np.broadcast_to(check(name, distinct).copy(), values.shape)
    return check(name, values).copy()
