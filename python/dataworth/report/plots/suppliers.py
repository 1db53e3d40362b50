"""A comparison of suppliers: their plans, drawn as those of learners are."""

from dataclasses import replace

from matplotlib.axes import Axes

from dataworth.model.plan import Plan
from dataworth.report.plots.plans import plan_panels
from dataworth.report.plots.saving import Panel
from dataworth.report.plots.style import axes_or_new
from dataworth.report.text.suppliers import best_option, option_name
from dataworth.suppliers.comparison import SupplierComparison, SupplierOption


def plot_suppliers(comparison: SupplierComparison, ax: Axes | None = None) -> Axes:
    supplier_panels(comparison)[-1](ax := axes_or_new(ax))
    return ax


def supplier_panels(comparison: SupplierComparison) -> list[Panel]:
    """The forecasts, and beside them the total costs."""
    return plan_panels(
        [_with_own_curve(plan, best_option(comparison, name)) for name, plan in comparison.plans.items()]
    )


def _with_own_curve(plan: Plan, option: SupplierOption) -> Plan:
    """A forecast may be based on another supplier's longer curve. Plot this supplier's points instead."""
    assert plan.forecast
    own = option.curve.select(option.curve.n <= plan.owned)
    named = own.replace(owned=plan.owned, learner=option_name(option))
    return replace(plan, forecast=replace(plan.forecast, curve=named))
