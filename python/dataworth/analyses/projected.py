"""Analyses that set a fitted family beside the measurements."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from dataworth.analyses.analysis import Analysis, Curves, Part, Row, analysed, prices_of, rows_of
from dataworth.analyses.priced import MANY_RATIOS, cheapest_measured
from dataworth.api.forecast import FamilyLike, forecast
from dataworth.api.sweep import sweep
from dataworth.model.checks import as_count
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import LEAST_SIZES, Forecast, check_curve
from dataworth.replays.compare import PREDICTIONS


def projection(curves: Curves, *, family: FamilyLike = "pearson", points: int | None = None) -> Analysis:
    """The curve projected from its first few sizes, against the whole measured one.

    Args:
        family: As in `forecast`; by default Last's choice.
        points: How many sizes to fit. By default Last's rule: three, and more while r is not negative.
    """
    asked = None if points is None else as_count("points", points, least=LEAST_SIZES)

    def parts(curve: Curve) -> Iterator[Part]:
        check_curve(curve)
        sizes, actual = curve.sizes, curve.mean_error
        if asked is not None and asked > sizes.size:
            raise InputError(f"The curve has {sizes.size:,} sizes. Give at most that many points.")
        for used in [asked] if asked else range(LEAST_SIZES, sizes.size + 1):
            last = int(sizes[used - 1])
            fitted = forecast(curve.select(curve.n <= last, owned=last), family=family)
            if fitted.r is None or fitted.r < 0:
                break
        projected = fitted.error(sizes)
        rows = rows_of(n=sizes, error=actual, projected_error=projected, used=sizes <= last)
        at_end = {name: rows[-1][name] for name in ("n", "error", "projected_error")}
        yield rows, {"points": used, **_described(fitted), **at_end}

    return analysed("projection", curves, parts)


def derived_optimum(
    curves: Curves,
    *,
    family: FamilyLike = "general-weiss-tian",
    cost_ratios: ArrayLike = MANY_RATIOS,
    predictions: float = PREDICTIONS,
) -> Analysis:
    """The optimum of a family fitted to the whole curve, against the cheapest measured size.

    Both lie within the measured sizes. `excess` is what the derived size costs above the observed one, as a
    share of it, with the loss interpolated between the measurements.
    """
    ratios = prices_of("cost_ratios", cost_ratios)

    def parts(curve: Curve) -> Iterator[Part]:
        observed = [cheapest_measured(curve, ratio, 0, predictions) for ratio in ratios.tolist()]
        fitted, sizes = forecast(curve, family=family), curve.sizes
        derived = sweep(
            fitted,
            per_example=1,
            per_error=ratios,
            predictions=predictions,
            owned=int(sizes[0]),
            available=int(sizes[-1]),
        ).best_size
        cost = derived + np.interp(derived, sizes, curve.mean_error) * (ratios * predictions)
        excess = np.maximum(cost / [row["total_cost"] for row in observed] - 1, 0)
        best = [row["best_size"] for row in observed]
        rows = rows_of(cost_ratio=ratios, observed_size=best, derived_size=derived, excess=excess)
        yield (
            rows,
            _described(fitted) | {"mean_excess": excess.mean().item(), "most_excess": excess.max().item()},
        )

    return analysed("derived-optimum", curves, parts)


def _described(fitted: Forecast) -> Row:
    finite = {name: value if np.isfinite(value) else None for name, value in fitted.parameters.items()}
    return {"family": fitted.family, "r": fitted.r, **finite}
