"""`compare_learners`."""

from collections.abc import Iterable
from typing import Any

from dataworth.api.planning import plan
from dataworth.model.costs import Costs
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.learner_comparison import LearnerComparison
from dataworth.optimum.learners import compare_plans


def compare_learners(curves: Iterable[Curve | Forecast], costs: Costs, **options: Any) -> LearnerComparison:
    """Plan for each learner's curve, and say which is cheapest at its own best size.

    Args:
        curves: As `measure_learners` gives them, or their forecasts. Each goes by its `learner`.
        costs: The prices.
        options: Those of `plan`.
    """
    if not isinstance(curves, Iterable):
        raise InputError("Comparing takes a list of curves. For one curve, call plan.")
    return compare_plans([plan(curve, costs, **options) for curve in curves])
