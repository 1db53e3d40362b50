"""Measure a learning curve, forecast it, and find out how much training data is worth buying.

Most work takes two steps. `measure` trains a learner on subsets of your data and returns a `Curve`. `plan`
takes that curve and your prices (`Costs`), and returns a `Plan` that says how many examples to buy.

Example:
    >>> import dataworth as dw
    >>> from sklearn.datasets import load_breast_cancer
    >>> curve = dw.measure("logistic", *load_breast_cancer(return_X_y=True))
    >>> plan = dw.plan(curve, dw.Costs(per_example=0.4, per_error=5, predictions=100_000))
    >>> plan.owned
    569

Use `print(plan)` to read the advice. If you train your models elsewhere, load their results with
`read_curve`. To buy in several rounds, use a `Campaign`.

Only the names that `dataworth`, `dataworth.analyses` and `dataworth.testing` export are public. Wherever a
function takes a learner, a family or a schedule, you can give either its name or the object.

Results are immutable, and you can pickle them to pass them between processes. A pickled `Curve` or `Costs`
also opens in later versions. Where a result has these methods, `to_frame` returns a polars DataFrame,
`to_dict` returns values that can be written as JSON, and `plot` returns matplotlib axes.
"""

import logging as _logging
import pkgutil as _pkgutil
import typing as _typing

from dataworth._core import __version__
from dataworth.api.fit_curves import fit_curves
from dataworth.api.fit_prior import fit_prior
from dataworth.api.forecast import forecast
from dataworth.api.measure import measure, measure_learners
from dataworth.api.plan import compare_learners, labels_to_prove, plan
from dataworth.api.pool import forecast_pool
from dataworth.api.read import Table, from_learning_curve, read_curve, read_curves, read_prices, read_table
from dataworth.api.suppliers import compare_suppliers, read_suppliers
from dataworth.api.sweep import sweep
from dataworth.forecasting.adapted import AdaptedPrior, ForecastScores
from dataworth.forecasting.families.batch import CurveFits
from dataworth.forecasting.many import Forecasts
from dataworth.model.costs import CostItems, Costs, Prices
from dataworth.model.curve import Curve, FailedFit
from dataworth.model.curves import Curves
from dataworth.model.errors import DataworthError, DataworthWarning, InputError, PluginError, PluginWarning
from dataworth.model.forecast import Forecast, RuntimeCurve
from dataworth.model.limits import Limits
from dataworth.model.notice import Notice
from dataworth.model.plan import (
    Batch,
    Choosing,
    Crossing,
    FreeGain,
    GoalOutlook,
    LearnerComparison,
    Plan,
    Proof,
)
from dataworth.model.price_list import OrderItem
from dataworth.model.protocols import CurveFamily, Forecaster, Goal, Learner, LinearizedFamily
from dataworth.planning.problem import Schedule, ScheduleState
from dataworth.planning.sweep import Sweep
from dataworth.plugins.hooks import hookimpl
from dataworth.plugins.registry import register, unregister
from dataworth.pools.forecast import PoolForecast
from dataworth.pools.selectors import SelectionState, Selector
from dataworth.schedules.baselines import StrawMan
from dataworth.schedules.progressive import Geometric, Uniform
from dataworth.schedules.projective import Projective
from dataworth.schedules.t_test import TTestFilter, t_test_filter
from dataworth.suppliers.comparison import Agreement, SupplierComparison, SupplierOption
from dataworth.suppliers.offers import Supplier

_logging.getLogger(__name__).addHandler(_logging.NullHandler())

# Campaigns and replays are half of the package's own import time, so they load on first use.
if _typing.TYPE_CHECKING:
    from dataworth import analyses
    from dataworth.analyses.analysis import Analysis
    from dataworth.campaign.campaign import Campaign
    from dataworth.campaign.labels.recheck import Recheck
    from dataworth.campaign.payoff import Payoff, RealisedSaving
    from dataworth.campaign.records import (
        CampaignHistory,
        CampaignStatus,
        Correction,
        Delivery,
        Measurement,
        Order,
        Outcome,
        PoolAddition,
        PoolStatus,
        RecordedPlan,
        Terms,
        Withdrawal,
    )
    from dataworth.deciding.allocation import Allocation, allocate
    from dataworth.deciding.regret import LeastRegret, PriceRange, least_regret
    from dataworth.replays.compare import Comparison, compare
    from dataworth.replays.replay import Replay, ReplayStep, replay
else:
    _LATER = {"analyses": "dataworth.analyses:"} | {
        name: f"dataworth.{module}:{name}"
        for module, names in {
            "campaign.campaign": "Campaign",
            "campaign.labels.recheck": "Recheck",
            "campaign.payoff": "Payoff RealisedSaving",
            "campaign.records": "CampaignHistory CampaignStatus Correction Delivery Measurement Order "
            "Outcome PoolAddition PoolStatus RecordedPlan Terms Withdrawal",
            "deciding.allocation": "Allocation allocate",
            "deciding.regret": "LeastRegret PriceRange least_regret",
            "replays.compare": "Comparison compare",
            "replays.replay": "Replay ReplayStep replay",
            "analyses.analysis": "Analysis",
        }.items()
        for name in names.split()
    }

    def __getattr__(name: str) -> object:
        if name not in _LATER:
            raise AttributeError(f"module 'dataworth' has no attribute {name!r}")
        return _pkgutil.resolve_name(_LATER[name])

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LATER})


__all__ = [
    "AdaptedPrior",
    "Agreement",
    "Allocation",
    "Analysis",
    "Batch",
    "Campaign",
    "CampaignHistory",
    "CampaignStatus",
    "Choosing",
    "Comparison",
    "Correction",
    "CostItems",
    "Costs",
    "Crossing",
    "Curve",
    "CurveFamily",
    "CurveFits",
    "Curves",
    "DataworthError",
    "DataworthWarning",
    "Delivery",
    "FailedFit",
    "Forecast",
    "ForecastScores",
    "Forecaster",
    "Forecasts",
    "FreeGain",
    "Geometric",
    "Goal",
    "GoalOutlook",
    "InputError",
    "Learner",
    "LearnerComparison",
    "LeastRegret",
    "Limits",
    "LinearizedFamily",
    "Measurement",
    "Notice",
    "Order",
    "OrderItem",
    "Outcome",
    "Payoff",
    "Plan",
    "PluginError",
    "PluginWarning",
    "PoolAddition",
    "PoolForecast",
    "PoolStatus",
    "PriceRange",
    "Prices",
    "Projective",
    "Proof",
    "RealisedSaving",
    "Recheck",
    "RecordedPlan",
    "Replay",
    "ReplayStep",
    "RuntimeCurve",
    "Schedule",
    "ScheduleState",
    "SelectionState",
    "Selector",
    "StrawMan",
    "Supplier",
    "SupplierComparison",
    "SupplierOption",
    "Sweep",
    "TTestFilter",
    "Table",
    "Terms",
    "Uniform",
    "Withdrawal",
    "__version__",
    "allocate",
    "analyses",
    "compare",
    "compare_learners",
    "compare_suppliers",
    "fit_curves",
    "fit_prior",
    "forecast",
    "forecast_pool",
    "from_learning_curve",
    "hookimpl",
    "labels_to_prove",
    "least_regret",
    "measure",
    "measure_learners",
    "plan",
    "read_curve",
    "read_curves",
    "read_prices",
    "read_suppliers",
    "read_table",
    "register",
    "replay",
    "sweep",
    "t_test_filter",
    "unregister",
]
