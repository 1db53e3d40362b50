"""`dataworth plan --by`: a plan for each curve."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import polars as pl

from dataworth.api.plan import family_of, plan
from dataworth.cli.many.flags import CurveFileFlags, ManyFlags
from dataworth.cli.many.results import Tally, check_output, check_plotted, write_keyed_plot, write_rows
from dataworth.cli.options.fail_if import Advice, note_advice
from dataworth.cli.options.prices import GoalFlags, LimitFlags, PriceFlags
from dataworth.cli.options.source import ForecastFlags, SourceFlags
from dataworth.cli.output import print_json, show, tell, warn_of
from dataworth.forecasting.many import UNUSABLE
from dataworth.model.curves import Curves
from dataworth.model.errors import DataworthError, InputError
from dataworth.model.notice import Notice
from dataworth.model.plan import Plan
from dataworth.model.wording import key_text
from dataworth.plugins.names import resolve_schedule
from dataworth.report.frames import plans_frame
from dataworth.report.text.decisions import plans_text


@dataclass(frozen=True)
class ManyPlans:
    """`plans` has each curve's plan, or the reason why it has none."""

    curves: Curves
    plans: dict[Any, Plan | str]

    @property
    def made(self) -> dict[Any, Plan]:
        return {key: each for key, each in self.plans.items() if isinstance(each, Plan)}

    def to_compare(self) -> list[Plan]:
        """Warns of the curves that are left out."""
        left_out = {key: each for key, each in self.plans.items() if isinstance(each, str)}
        notices = _tally(left_out).notices()
        if len(self.made) < 2:
            raise InputError(
                " ".join(["--compare needs at least two usable curves.", *(n.message for n in notices)])
            )
        warn_of(notices)
        note_advice(Advice(0, not left_out))
        return list(self.made.values())

    def show(self, *, as_json: bool, plot: str | None) -> None:
        notices = _tally(self.plans).notices()
        if plot is not None:
            check_plotted(len(self.made))
        if as_json:
            print_json({"plans": self._records(), "warnings": [asdict(each) for each in notices]})
        else:
            show(plans_text(self.curves.key_names, self.plans))
        warn_of(notices)
        for each in self.plans.values():
            note_advice(each if isinstance(each, Plan) else Advice(0, False))
        write_keyed_plot(plot, {key: each.plot for key, each in self.made.items()})

    def _records(self) -> list[dict[str, Any]]:
        keys = json.loads(self.curves.key_frame().write_json())
        return [
            {"key": key, "problem": None} | each.to_dict()
            if isinstance(each, Plan)
            else {"key": key, "problem": each, "buy": 0, "confident": False}
            for key, each in zip(keys, self.plans.values(), strict=True)
        ]

    def to_frame(self) -> pl.DataFrame:
        plans = list(self.plans.values())
        table = plans_frame([each if isinstance(each, Plan) else None for each in plans]).drop("learner")
        problems = pl.Series([each if isinstance(each, str) else None for each in plans], dtype=pl.String)
        table = table.with_columns(pl.col("confident").fill_null(False), problem=problems)
        return self.curves._keyed(table, np.arange(len(plans) + 1))


def plan_each(
    source: SourceFlags,
    many: ManyFlags,
    prices: PriceFlags,
    goal: GoalFlags,
    limits: LimitFlags,
    forecasting: ForecastFlags,
    schedule: str,
    *,
    owned: int | None,
    compare: bool,
    output: str | None,
) -> ManyPlans:
    """Also writes the table of `output`."""
    if compare and many.projects_file is not None:
        raise InputError("Models are compared at the same prices. Leave out either --projects or --compare.")
    check_output(output, [source.curve.path, many.projects_file])
    rule, projects = resolve_schedule(schedule), many.projects()
    make_forecast = forecasting.forecaster(family_of(rule))
    curves = CurveFileFlags.of(source).read(many.by)
    if compare and owned is None and len(counts := set(curves.owned[curves.usable].tolist())) > 1:
        owned = max(counts)
        tell(
            f"The curves end at different sizes. Assuming that you own {owned:,} examples for all of them. "
            "To change that, give --owned."
        )
    shared: dict[str, Any] = {
        **limits.arguments(prices.file),
        **goal.arguments(),
        "owned": owned,
        "schedule": rule,
    }
    costs = projects.costs(curves, prices.arguments(), has_goal=goal.is_set)

    def plan_for(key: Any, own: dict[str, Any]) -> Plan | str:
        if key in curves.problems:
            return curves.problems[key]
        try:
            curve = curves[key].replace(learner=key_text(key)) if compare else curves[key]
            return plan(make_forecast(curve), costs[key], **shared | own)
        except DataworthError as refusal:
            return str(refusal)

    own_limits = zip(curves, projects.limits_of_each(curves), strict=True)
    planned = ManyPlans(curves, {key: plan_for(key, own) for key, own in own_limits})
    _tally(planned.plans).check_any_usable()
    if output is not None:
        write_rows([planned.to_frame()], list, output=output, as_json=False, noun="plans")
    return planned


def _tally(plans: Mapping[Any, Plan | str]) -> Tally:
    tally = Tally()
    for key, each in plans.items():
        notices = each.warnings if isinstance(each, Plan) else [Notice(UNUSABLE, each, serious=True)]
        tally.add(key, notices, usable=isinstance(each, Plan))
    return tally
