"""The `compare_suppliers` and `read_suppliers` functions."""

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
    """Find out from which supplier to buy labels, how many, and with how many votes per row.

    The learner is trained on each supplier's labels for a pilot, and tested on the trusted labels.

    Args:
        learner: The learner to train, as in `measure`.
        X: The features of a pilot of random rows. Columns that hold a supplier's labels are left out.
        y: The trusted labels of the rows, or the name of their column. Some may be missing.
        offers: The suppliers, each with its labels for these rows and its prices.
        available: The largest number of rows that you could own in all.
        budget: The most to spend on new labels and order fees.
        rounds: The largest number of orders that you can still place. None means no limit.
        goal_error: A loss to reach at the lowest cost. With a goal, errors need no price.
        confidence: The required probability of reaching the goal.
        forecasting: Options of `forecast`.
        options: Options of `measure`.

    Returns:
        A plan for each supplier, the cheapest first.

    Raises:
        InputError: If fewer than 20 rows have both a trusted label and a supplier's label, or the suppliers
            disagree on a shared price such as `per_error`.

    Example:
        >>> import dataworth as dw
        >>> from sklearn.datasets import load_breast_cancer
        >>> X, y = load_breast_cancer(return_X_y=True)
        >>> y_crowd = y.copy()
        >>> y_crowd[::10] = 1 - y[::10]
        >>> costs = dw.Costs(per_example=1, per_error=5, predictions=100_000)
        >>> offers = [
        ...     dw.Supplier("experts", labels=y, costs=costs),
        ...     dw.Supplier("crowd", labels=y_crowd, costs=dw.Costs(per_example=0.1)),
        ... ]
        >>> choice = dw.compare_suppliers("naive-bayes", X, y, offers, repeats=1)
        >>> round(choice.agreement["crowd"].share, 2)
        0.9
    """
    from dataworth.suppliers.choice import choose_supplier  # This loads SciPy.

    # Whatever needs no data is checked before any training.
    offers, make_forecast = checked_offers(offers), forecast_function(forecasting or {})
    Limits(owned=0, available=available, budget=budget, rounds=rounds)
    if goal_error is not None:
        Goal(error=goal_error, confidence=confidence)
    elif not offers[0].costs.prices_errors:
        raise InputError(
            "To compare the cost of errors with the cost of labels, dataworth needs both per_error and "
            "predictions. Give both in a supplier's costs, or give a goal_error."
        )
    make_plan = partial(
        plan, available=available, budget=budget, rounds=rounds, goal_error=goal_error, confidence=confidence
    )
    return choose_supplier(pilot_of(learner, X, y, offers, options), offers, make_forecast, make_plan)


def pilot_of(learner: Any, X: Any, y: Any, offers: Sequence[Supplier], options: MeasureOptions) -> Pilot:
    """Do all the training that a comparison needs. It does not depend on any price."""
    # These load scikit-learn.
    from dataworth.api.learner_specs import named_learners
    from dataworth.suppliers.measure import measure_pilot, prepare_pilot

    learners, request = named_learners([learner]), make_request("compare_suppliers", X, y, options)
    return measure_pilot(learners, *prepare_pilot(learners, request, offers))


def read_suppliers(path: str | PathLike[str], **changes: Any) -> list[Supplier]:
    """Read a list of suppliers from a TOML file.

    The file has a table for each supplier. It holds `labels`, which names one or more columns, and arguments
    of `Costs`. Prices above the first table apply to all suppliers.

    Args:
        path: The file to read.
        changes: Arguments of `Costs` for all suppliers. They add to those in the file, or replace them.
    """
    file = read_suppliers_file(path)
    if file.budget is not None:
        warnings.warn(
            f"The file's budget of {bill(file.budget, '')} is ignored here. Pass it to compare_suppliers as "
            "budget=.",
            DataworthWarning,
            stacklevel=2,
        )
    return file.offers(changes)
