"""Measure a learning curve, forecast it, and learn how much training data is worth buying."""

import pkgutil as _pkgutil
import typing as _typing

from dataworth._core import __version__
from dataworth.api.fitting import fit_curves
from dataworth.api.forecasts import forecast
from dataworth.api.learner_comparing import compare_learners
from dataworth.api.measuring import measure, measure_learners
from dataworth.api.planning import plan
from dataworth.api.prices import read_prices
from dataworth.api.proving import labels_to_prove
from dataworth.api.reading import Table, from_learning_curve, read_curve, read_table
from dataworth.api.registering import register, unregister
from dataworth.api.sweeping import sweep
from dataworth.model import services as _services
from dataworth.model.analysis import Analysis
from dataworth.model.comparison import Comparison
from dataworth.model.costs import CostItems, Costs
from dataworth.model.curve import Curve, FailedFit
from dataworth.model.errors import DataworthError, DataworthWarning, InputError, PluginError, PluginWarning
from dataworth.model.family import CurveFamily, LinearizedFamily
from dataworth.model.fits import CurveFits
from dataworth.model.forecast import Forecast
from dataworth.model.goal_outlook import GoalOutlook, Proof
from dataworth.model.learner import Learner
from dataworth.model.learner_comparison import Crossing, LearnerComparison
from dataworth.model.limits import Limits
from dataworth.model.notice import Notice
from dataworth.model.plan import Plan
from dataworth.model.price_list import OrderItem
from dataworth.model.prices import Prices
from dataworth.model.replay import Replay, ReplayStep
from dataworth.model.runtime import RuntimeCurve
from dataworth.model.schedule import Goal, Schedule, ScheduleState
from dataworth.model.sweep import Sweep
from dataworth.model.t_test import TTestFilter
from dataworth.plugins.hooks import hookimpl
from dataworth.schedules.geometric import Geometric
from dataworth.schedules.projective import Projective
from dataworth.schedules.straw_man import StrawMan
from dataworth.schedules.t_test import t_test_filter
from dataworth.schedules.uniform import Uniform

# Campaigns and replays are half of the package's own import time, so they load on first use.
if _typing.TYPE_CHECKING:
    from dataworth import analyses
    from dataworth.campaign.campaign import Campaign
    from dataworth.campaign.comparing import compare
    from dataworth.campaign.replaying import replay
    from dataworth.model.campaign_records import (
        Delivery,
        Measurement,
        Order,
        Outcome,
        RecordedPlan,
        Terms,
        Withdrawal,
    )
    from dataworth.model.campaign_status import CampaignHistory, CampaignStatus
else:
    _LATER = {"analyses": "dataworth.analyses:"} | {
        name: f"dataworth.{module}:{name}"
        for module, names in {
            "campaign.campaign": "Campaign",
            "campaign.comparing": "compare",
            "campaign.replaying": "replay",
            "model.campaign_records": "Delivery Measurement Order Outcome RecordedPlan Terms Withdrawal",
            "model.campaign_status": "CampaignHistory CampaignStatus",
        }.items()
        for name in names.split()
    }

    def __getattr__(name: str) -> object:
        if name not in _LATER:
            raise AttributeError(f"module 'dataworth' has no attribute {name!r}")
        return _pkgutil.resolve_name(_LATER[name])

    def __dir__() -> list[str]:
        return sorted({*globals(), *_LATER})


_services.provide(
    {
        "analysis_text": "dataworth.report.analysis_text:analysis_text",
        "plot_analysis": "dataworth.report.plots.analyses:plot_analysis",
        "plot_comparison": "dataworth.report.plots.comparisons:plot_comparison",
        "plot_curve": "dataworth.report.plots.curves:plot_curve",
        "plot_forecast": "dataworth.report.plots.curves:plot_forecast",
        "plot_plan": "dataworth.report.plots.plans:plot_plan",
        "plot_sweep": "dataworth.report.plots.sweeps:plot_sweep",
        "advice_text": "dataworth.report.plan_text:advice_text",
        "comparison_text": "dataworth.report.comparison_text:comparison_text",
        "delivery_text": "dataworth.report.campaign_text:delivery_text",
        "history_text": "dataworth.report.campaign_text:history_text",
        "placed_order_text": "dataworth.report.campaign_text:placed_order_text",
        "replay_text": "dataworth.report.comparison_text:replay_text",
        "status_text": "dataworth.report.campaign_text:status_text",
        "learners_text": "dataworth.report.learners_text:learners_text",
        "curve_summary": "dataworth.report.evidence_text:curve_summary",
        "forecast_summary": "dataworth.report.evidence_text:forecast_summary",
        "plan_summary": "dataworth.report.plan_text:plan_summary",
        "sweep_summary": "dataworth.report.evidence_text:sweep_summary",
        "curve_frame": "dataworth.report.frames:curve_frame",
        "forecast_frame": "dataworth.report.frames:forecast_frame",
        "plan_frame": "dataworth.report.frames:plan_frame",
        "campaign_page": "dataworth.report.page.pages:write_campaign_page",
        "learners_page": "dataworth.report.page.pages:write_learners_page",
        "plan_page": "dataworth.report.page.pages:write_plan_page",
        "save_curve": "dataworth.files.curve_writer:save_curve",
    }
)

__all__ = [
    "Analysis",
    "Campaign",
    "CampaignHistory",
    "CampaignStatus",
    "Comparison",
    "CostItems",
    "Costs",
    "Crossing",
    "Curve",
    "CurveFamily",
    "CurveFits",
    "DataworthError",
    "DataworthWarning",
    "Delivery",
    "FailedFit",
    "Forecast",
    "Geometric",
    "Goal",
    "GoalOutlook",
    "InputError",
    "Learner",
    "LearnerComparison",
    "Limits",
    "LinearizedFamily",
    "Measurement",
    "Notice",
    "Order",
    "OrderItem",
    "Outcome",
    "Plan",
    "PluginError",
    "PluginWarning",
    "Prices",
    "Projective",
    "Proof",
    "RecordedPlan",
    "Replay",
    "ReplayStep",
    "RuntimeCurve",
    "Schedule",
    "ScheduleState",
    "StrawMan",
    "Sweep",
    "TTestFilter",
    "Table",
    "Terms",
    "Uniform",
    "Withdrawal",
    "__version__",
    "analyses",
    "compare",
    "compare_learners",
    "fit_curves",
    "forecast",
    "from_learning_curve",
    "hookimpl",
    "labels_to_prove",
    "measure",
    "measure_learners",
    "plan",
    "read_curve",
    "read_prices",
    "read_table",
    "register",
    "replay",
    "sweep",
    "t_test_filter",
    "unregister",
]
