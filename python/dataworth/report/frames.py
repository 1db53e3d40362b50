"""Curves, forecasts and plans as polars tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from dataworth.model.checks import as_counts
from dataworth.model.curve import PER_FIT, Curve
from dataworth.model.forecast import Forecast
from dataworth.model.plan import Plan
from dataworth.report.reach import doublings

# Fixed, so that the frames of any plans can be stacked.
_PLAN_COLUMNS = {
    "learner": str,
    "schedule": str,
    "verdict": str,
    "buy": int,
    "order_cost": float,
    "owned": int,
    "best_size": int,
    "near_best_low": int,
    "near_best_high": int,
    "current_error": float,
    "expected_error": float,
    "total_cost": float,
    "saving": float,
    "saving_low": float,
    "saving_high": float,
    "loss_chance": float,
    "break_even_price": float,
    "goal_error": float,
    "goal_status": str,
    "goal_chance": float,
    "confident": bool,
    "warnings": str,
    "order_saving": float,
    "order_saving_low": float,
    "order_saving_high": float,
    "order_loss_chance": float,
    "order_break_even_price": float,
    "order_payback_years": float,
    "payback_years": float,
}


def curve_frame(curve: Curve) -> pl.DataFrame:
    return pl.DataFrame({name: column for name in PER_FIT if (column := getattr(curve, name)) is not None})


def forecast_frame(forecast: Forecast, n: ArrayLike | None, level: float) -> pl.DataFrame:
    sizes = doublings(forecast) if n is None else np.ravel(as_counts("n", n))
    low, high = forecast.interval(sizes, level)
    columns = {"n": sizes, "error": forecast.error(sizes), "low": low, "high": high}
    seconds = {} if forecast.runtime is None else {"fit_seconds": forecast.runtime(sizes)}
    return pl.DataFrame(columns | seconds)


def plans_frame(plans: Sequence[Plan | None]) -> pl.DataFrame:
    """A row for each plan. The row for None is empty."""
    rows = [{} if each is None else _plan_row(each) for each in plans]
    return pl.DataFrame(
        {name: [row.get(name) for row in rows] for name in _PLAN_COLUMNS}, schema=_PLAN_COLUMNS
    )


def _plan_row(plan: Plan) -> dict[str, Any]:
    row: dict[str, Any] = plan.to_dict() | {
        "learner": plan.curve.learner if plan.curve else None,
        "warnings": ", ".join(each.code for each in plan.warnings),
    }
    ranges = {
        "near_best": plan.near_best,
        "saving": plan.saving_interval,
        "order_saving": plan.order_saving_interval,
    }
    for name, ends in ranges.items():
        row[f"{name}_low"], row[f"{name}_high"] = ends or (None, None)
    return row | {f"goal_{name}": value for name, value in (row["goal"] or {}).items()}
