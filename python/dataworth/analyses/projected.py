"""Analyses that compare a fitted family with the measurements."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from dataworth.analyses.analysis import Analysis, CurvesLike, Part, Row, analysed, prices_of, rows_of
from dataworth.analyses.priced import MANY_RATIOS, cheapest_measured
from dataworth.api.forecast import FamilyLike, forecast
from dataworth.api.sweep import sweep
from dataworth.model.checks import as_count
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import LEAST_SIZES, Forecast, check_curve
from dataworth.replays.compare import PREDICTIONS


def projection(curves: CurvesLike, *, family: FamilyLike = "pearson", points: int | None = None) -> Analysis:
    """Fit a family to the first sizes of the curve, and compare it with the whole measured curve.

    Args:
        curves: A `Curve`, a list of curves, or a dict of named curves.
        family: The family to fit, as in `forecast`. The default chooses one by Pearson's r, as Last does.
        points: The number of sizes to fit. The default is Last's rule: start with three, and add more until r
            is negative.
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
    curves: CurvesLike,
    *,
    family: FamilyLike = "general-weiss-tian",
    cost_ratios: ArrayLike = MANY_RATIOS,
    predictions: float = PREDICTIONS,
) -> Analysis:
    """Compare the best size under a fitted family with the best measured size.

    The family is fitted to the whole curve, and its best size is kept within the measured range. In the
    result, `excess` is the extra cost of that size, as a share of the cost of the best measured size. The
    loss between measured sizes is interpolated.

    Args:
        curves: A `Curve`, a list of curves, or a dict of named curves.
        family: The family to fit, as in `forecast`.
        cost_ratios: The prices of one error, where one example costs 1.
        predictions: The number of predictions that the model makes.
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
