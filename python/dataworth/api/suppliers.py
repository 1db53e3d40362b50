"""`compare_suppliers` and `read_suppliers`."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

from dataworth.api.forecast import ForecastOptions, forecast_function
from dataworth.api.measure import make_request
from dataworth.api.plan import plan
from dataworth.measuring.options import MeasureOptions
from dataworth.model.errors import DataworthWarning, InputError
from dataworth.model.limits import Limits
from dataworth.model.protocols import Goal
from dataworth.model.wording import bill
from dataworth.suppliers.comparison import SupplierComparison
from dataworth.suppliers.file import read_suppliers_file
from dataworth.suppliers.offers import Supplier, checked_offers

if TYPE_CHECKING:
    from dataworth.suppliers.pilot import Pilot


def compare_suppliers(
    learner: Any,
    X: Any,
    y: Any,
    offers: Sequence[Supplier],
    *,
    available: int | None = None,
    budget: float | None = None,
    rounds: int | None = None,
    goal_error: float | None = None,
    confidence: float = 0.9,
    forecasting: ForecastOptions | None = None,
    **options: Unpack[MeasureOptions],
) -> SupplierComparison:
    """Say from whom to buy labels, how many, and with how many votes a row.

    Args:
        learner: What to train, as in `measure`.
        X: The features of a pilot of random rows. Columns that hold a supplier's labels are left out.
        y: Their trusted labels, or the name of their column. Only these score the fits. Some may be missing.
        offers: The suppliers, each with its labels for these rows and its prices.
        available: The most rows that one could own.
        budget: The most to spend on new labels and order fees.
        rounds: How many orders may still be placed; None for as many as pay.
        goal_error: A loss to reach at the least cost. Errors then need no price.
        confidence: The chance with which to reach it.
        forecasting: Options of `forecast`.
        options: Those of `measure`.
    """
    from dataworth.suppliers.choice import choose_supplier  # This loads SciPy.

    # Whatever needs no data is checked before any training.
    offers, make_forecast = checked_offers(offers), forecast_function(forecasting or {})
    Limits(owned=0, available=available, budget=budget, rounds=rounds)
    if goal_error is not None:
        Goal(error=goal_error, confidence=confidence)
    elif not offers[0].costs.prices_errors:
        raise InputError(
            "Weighing errors against labels takes both per_error and predictions. Give both in a supplier's "
            "costs, or give a goal_error."
        )
    make_plan = partial(
        plan, available=available, budget=budget, rounds=rounds, goal_error=goal_error, confidence=confidence
    )
    return choose_supplier(pilot_of(learner, X, y, offers, options), offers, make_forecast, make_plan)


def pilot_of(learner: Any, X: Any, y: Any, offers: Sequence[Supplier], options: MeasureOptions) -> Pilot:
    """All the training that a comparison takes. No price has a part in it."""
    # These load scikit-learn.
    from dataworth.api.learner_specs import named_learners
    from dataworth.suppliers.measure import measure_pilot, prepare_pilot

    learners, request = named_learners([learner]), make_request("compare_suppliers", X, y, options)
    return measure_pilot(learners, *prepare_pilot(learners, request, offers))


def read_suppliers(path: str | PathLike[str], **changes: Any) -> list[Supplier]:
    """Read a TOML file with a table for each supplier, which holds `labels` and the arguments of `Costs`.

    Args:
        changes: Prices for all suppliers, which complete the file's or replace them.
    """
    file = read_suppliers_file(path)
    if file.budget is not None:
        warnings.warn(
            f"The file's budget of {bill(file.budget, '')} is not read. Give it to compare_suppliers.",
            DataworthWarning,
            stacklevel=2,
        )
    return file.offers(changes)
