"""Measure a learning curve, forecast it, and learn how much training data is worth buying."""

from dataworth import analyses
from dataworth._core import __version__
from dataworth.api.fitting import fit_curves
from dataworth.api.forecasts import forecast
from dataworth.api.measuring import measure, measure_learners
from dataworth.api.planning import plan
from dataworth.api.prices import read_prices
from dataworth.api.reading import Table, from_learning_curve, read_curve, read_table
from dataworth.api.registering import register, unregister
from dataworth.api.sweeping import sweep
from dataworth.model import services as _services
from dataworth.model.analysis import Analysis
from dataworth.model.costs import CostItems, Costs
from dataworth.model.curve import Curve, FailedFit
from dataworth.model.errors import DataworthError, DataworthWarning, InputError, PluginError, PluginWarning
from dataworth.model.family import CurveFamily, LinearizedFamily
from dataworth.model.fits import CurveFits
from dataworth.model.forecast import Forecast
from dataworth.model.learner import Learner
from dataworth.model.limits import Limits
from dataworth.model.notice import Notice
from dataworth.model.plan import Plan
from dataworth.model.price_list import OrderItem
from dataworth.model.prices import Prices
from dataworth.model.runtime import RuntimeCurve
from dataworth.model.schedule import Goal, Schedule, ScheduleState
from dataworth.model.sweep import Sweep
from dataworth.plugins.hooks import hookimpl

_services.provide(
    {
        "analysis_text": "dataworth.report.analysis_text:analysis_text",
        "plot_analysis": "dataworth.report.plots.analyses:plot_analysis",
        "plot_curve": "dataworth.report.plots.curves:plot_curve",
        "plot_forecast": "dataworth.report.plots.curves:plot_forecast",
        "plot_plan": "dataworth.report.plots.plans:plot_plan",
        "plot_sweep": "dataworth.report.plots.sweeps:plot_sweep",
        "plan_text": "dataworth.report.plan_text:plan_text",
        "save_curve": "dataworth.files.curve_writer:save_curve",
    }
)

__all__ = [
    "Analysis",
    "CostItems",
    "Costs",
    "Curve",
    "CurveFamily",
    "CurveFits",
    "DataworthError",
    "DataworthWarning",
    "FailedFit",
    "Forecast",
    "Goal",
    "InputError",
    "Learner",
    "Limits",
    "LinearizedFamily",
    "Notice",
    "OrderItem",
    "Plan",
    "PluginError",
    "PluginWarning",
    "Prices",
    "RuntimeCurve",
    "Schedule",
    "ScheduleState",
    "Sweep",
    "Table",
    "__version__",
    "analyses",
    "fit_curves",
    "forecast",
    "from_learning_curve",
    "hookimpl",
    "measure",
    "measure_learners",
    "plan",
    "read_curve",
    "read_prices",
    "read_table",
    "register",
    "sweep",
    "unregister",
]
