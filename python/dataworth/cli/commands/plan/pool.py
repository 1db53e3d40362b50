"""`dataworth plan --pool`. With no ledger, the ids in the file to label record how rows were picked."""

from collections.abc import Callable
from functools import partial

import numpy as np
import polars as pl

from dataworth.api.forecast import ForecastOptions
from dataworth.api.pool import candidates_of, forecast_of
from dataworth.campaign.deliveries import GivenRows
from dataworth.campaign.pool.begin import begin_with_pool
from dataworth.campaign.pool.files import check_file_to_label, write_file_to_label
from dataworth.campaign.pool.store import Pool
from dataworth.cli.options.measuring import MeasureFlags
from dataworth.cli.options.pool import PoolFlags
from dataworth.cli.output import tell, warn_of
from dataworth.cli.training import tell_measured, training_shown
from dataworth.measuring.learners import DEFAULT_LEARNER
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.plan import Plan
from dataworth.model.wording import counted
from dataworth.plugins.names import resolve_selector
from dataworth.storage.order_ids import ORDER_ID


def plan_with_pool(
    data: str,
    measuring: MeasureFlags,
    flags: PoolFlags,
    forecasting: ForecastOptions,
    make_plan: Callable[[Forecast], Plan],
    to_label: str | None,
) -> Plan:
    """Measure, plan, and write the rows to label."""
    if len(measuring.learner) > 1:
        raise InputError("Rows can be chosen for only one learner. Give --learner once.")
    selector = resolve_selector(flags.selector or "auto")
    learner = next(iter(measuring.learner), DEFAULT_LEARNER)
    frame, target, options = measuring.read(data, suggest_curve=False)
    if not isinstance(target, str):
        raise InputError("Rows can be chosen for only one target. Give --target once.")
    if to_label is not None:
        check_file_to_label(to_label, target, partial(_appended_labels, frame, target))
    given, id_column = flags.read(data, frame, target, measuring.table)
    if id_column in frame.columns:
        options["drop"] = [*options["drop"], id_column]
    with training_shown() as progress:
        begun = begin_with_pool(GivenRows(frame, target, chosen=options["chosen"]), given, options, id_column)
        if (held := begun.rows) is None:
            raise InputError(
                f"No row has a label in {target!r}. First label some random rows, for example 100."
            )
        warn_of(begun.warnings)
        pool = Pool([begun.part], options, id_column)
        if (known := begun.part.excluded.size) and not given.is_the_data:
            tell(f"Left out {counted(known, 'rows')} of the pool that {data} already contains.")
        options["chosen"], options["progress"] = begun.chosen if begun.chosen.any() else None, progress
        candidates = candidates_of(
            learner, held.frame, target, pool.features(held), options, taken=begun.part.excluded
        )
        forecast = forecast_of(candidates, selector, forecasting)
    tell_measured(learner, forecast.curve)
    plan = make_plan(forecast)
    if not plan.buy or plan.batch is None:
        if to_label is not None:
            tell(f"There is nothing to label, so {to_label} was not written.")
    elif to_label is None:
        tell("To save the rows to label, add --to-label FILE.")
    else:
        rounds = np.where(plan.batch.is_random, 0, begun.chosen.max() + 1)
        write_file_to_label(to_label, pool, plan.batch.rows, rounds, frame.columns)
        tell(
            f"Saved {counted(plan.batch.rows.size, 'rows')} to {to_label}. When they are labelled, append "
            f"them to {data} and plan again. Keep the column {ORDER_ID}, which records how each row was "
            "picked."
        )
    return plan


def _appended_labels(data: pl.DataFrame, target: str, ids: pl.Series) -> list[pl.Series]:
    if ORDER_ID not in data.columns:
        return [pl.Series([None] * len(ids))]
    known = data.select(pl.col(ORDER_ID).cast(pl.String), target).drop_nulls().unique(ORDER_ID, keep="last")
    return [ids.to_frame().join(known, on=ORDER_ID, how="left", maintain_order="left")[target]]
