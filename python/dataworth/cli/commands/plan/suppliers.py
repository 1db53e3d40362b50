"""`dataworth plan --suppliers`."""

from functools import partial

import click
from click.core import ParameterSource

from dataworth.api.plan import family_of, plan
from dataworth.api.suppliers import pilot_of
from dataworth.cli.options.fail_if import note_advice
from dataworth.cli.options.outputs import write_plot
from dataworth.cli.options.prices import GoalFlags, LimitFlags, PriceFlags
from dataworth.cli.options.source import ForecastFlags, SourceFlags, check_flags_fit_source
from dataworth.cli.options.suppliers import priced_offers, with_exact_columns
from dataworth.cli.output import print_json, show, tell, warn_of
from dataworth.cli.training import tell_chosen_learner, training_shown
from dataworth.measuring.learners import DEFAULT_LEARNER
from dataworth.model.errors import InputError
from dataworth.plugins.names import resolve_schedule
from dataworth.report.text.suppliers import suppliers_advice_text
from dataworth.schedules.baselines import ONLY_IN_REPLAYS, Optimal, StrawMan
from dataworth.schedules.progressive import Progressive
from dataworth.suppliers.choice import choose_supplier, needs_forecast
from dataworth.suppliers.comparison import SupplierComparison
from dataworth.suppliers.file import SuppliersFile

_IN_A_CAMPAIGN = "Compare suppliers on random rows first. A campaign can then choose the rows to send"
_WHY_NOT = {
    "--curve": "Suppliers are compared on a table that contains their labels",
    "--owned": "The examples you own are the rows of the table that have a label",
    "--pool": _IN_A_CAMPAIGN,
    "--to-label": _IN_A_CAMPAIGN,
    "--selector": _IN_A_CAMPAIGN,
    "--id": _IN_A_CAMPAIGN,
}


def plan_with_suppliers(
    file: SuppliersFile,
    source: SourceFlags,
    prices: PriceFlags,
    goal: GoalFlags,
    limits: LimitFlags,
    forecasting: ForecastFlags,
    schedule: str,
) -> SupplierComparison:
    """Whatever needs no data is checked before any training."""
    _refuse_other_flags()
    if source.data is None:
        raise InputError(
            "--suppliers needs a table with the suppliers' labels, and --target for the trusted labels."
        )
    check_flags_fit_source(from_curve=False)
    learner, *others = source.measuring.learner or [DEFAULT_LEARNER]
    if others:
        raise InputError("Suppliers are compared for one learner at a time. Give --learner once.")
    offers = priced_offers(file, prices, has_goal=goal.is_set, loss_is_money=source.loss_may_be_money)
    rule, bounds = resolve_schedule(schedule), limits.arguments(prices.file)
    if isinstance(rule, Optimal):
        raise InputError(ONLY_IN_REPLAYS)
    # A schedule from a plugin shows whether it reads the forecast only when it is run.
    if isinstance(rule, Progressive | StrawMan):
        raise needs_forecast(rule.name)
    if bounds["budget"] is None:
        bounds["budget"] = file.budget
    make_forecast = forecasting.forecaster(family_of(rule))
    make_plan = partial(plan, schedule=rule, **bounds, **goal.arguments())

    frame, target, options = source.measuring.read(source.data, suggest_curve=False)
    if not isinstance(target, str):
        raise InputError("Suppliers are compared on one column of trusted labels. Give --target once.")
    offers = with_exact_columns(offers, file.path, frame.columns)
    with training_shown() as progress:
        options["progress"] = progress
        pilot = pilot_of(learner, frame, target, offers, options)
    curve = pilot.curve
    tell_chosen_learner(learner, curve)
    tell(f"Trained {curve.learner} on each supplier's labels, and scored it on the trusted labels.")
    return choose_supplier(pilot, offers, make_forecast, make_plan)


def show_suppliers(comparison: SupplierComparison, *, as_json: bool, plot: str | None) -> None:
    print_json(comparison.to_dict()) if as_json else show(suppliers_advice_text(comparison))
    warn_of(comparison.warnings)
    note_advice(comparison.plan)
    if plot is not None:
        from dataworth.report.plots.suppliers import supplier_panels  # This loads matplotlib.

        write_plot(plot, *supplier_panels(comparison))


def _refuse_other_flags() -> None:
    context = click.get_current_context()
    for option in context.command.params:
        flag = option.opts[0]
        if flag in _WHY_NOT and context.get_parameter_source(str(option.name)) is ParameterSource.COMMANDLINE:
            raise InputError(f"{flag} cannot be used with --suppliers. {_WHY_NOT[flag]}.")
