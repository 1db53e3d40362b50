"""Measure a learning curve, forecast it, and learn how much training data is worth buying."""

from dataworth._core import __version__
from dataworth.api.reading import read_curve
from dataworth.model import services as _services
from dataworth.model.costs import CostItems, Costs
from dataworth.model.curve import Curve, FailedFit
from dataworth.model.errors import DataworthError, DataworthWarning, InputError, PluginError, PluginWarning
from dataworth.model.family import CurveFamily, LinearizedFamily
from dataworth.model.forecast import Forecast
from dataworth.model.learner import Learner
from dataworth.model.limits import Limits
from dataworth.model.notice import Notice
from dataworth.model.runtime import RuntimeCurve
from dataworth.model.schedule import Goal, Schedule, ScheduleState

_services.provide(
    {
        "save_curve": "dataworth.files.curve_writer:save_curve",
    }
)

__all__ = [
    "CostItems",
    "Costs",
    "Curve",
    "CurveFamily",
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
    "PluginError",
    "PluginWarning",
    "RuntimeCurve",
    "Schedule",
    "ScheduleState",
    "__version__",
    "read_curve",
]
