"""`forecast_pool`."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

from dataworth.api.forecast import ForecastOptions, forecast
from dataworth.api.measure import make_request
from dataworth.measuring.options import MeasureOptions
from dataworth.model.checks import Ints
from dataworth.plugins.names import resolve_selector
from dataworth.pools.forecast import PoolForecast, pool_forecast, with_chooser
from dataworth.pools.selectors import Selector
from dataworth.readers.table import Table

if TYPE_CHECKING:
    from dataworth.pools.candidates import Candidates


def forecast_pool(
    learner: Any,
    X: Any,
    y: Any,
    pool: Any = None,
    *,
    selector: str | Selector = "auto",
    forecasting: ForecastOptions | None = None,
    **options: Unpack[MeasureOptions],
) -> PoolForecast:
    """Measure a learner on the labelled rows, and forecast what labelling rows of a pool would bring.

    Give the result to `plan`, whose `pool_rows` then says which rows to label.

    Args:
        learner: What to train, as in `measure`.
        X: The features of the labelled rows.
        y: Their labels, or the name of their column.
        pool: The unlabelled rows, in the same form as `X`. By default, the rows of `X` that have no label.
        selector: The rule that chooses rows, or its name: "auto", "margin", "random" or a plugin's.
        forecasting: Options of `forecast`.
        options: Those of `measure`. If some of the labelled rows were chosen before, give `chosen`.
    """
    # This loads scikit-learn.
    from dataworth.pools.measure import measure_with_pool

    rule = resolve_selector(selector)
    candidates = candidates_of(learner, X, y, pool, options)
    curve, evidence = measure_with_pool(candidates, rule)
    made = pool_forecast(curve, evidence, rule.name, partial(forecast, **forecasting or {}))
    return with_chooser(made, partial(candidates.choose, selector_in_use(rule, made)))


def candidates_of(
    learner: Any, X: Any, y: Any, pool: Any, options: MeasureOptions, *, taken: Ints | None = None
) -> Candidates:
    """`taken` holds the positions in the pool that were ordered before."""
    from dataworth.api.learner_specs import named_learners
    from dataworth.measuring.experiment import prepare_experiment
    from dataworth.pools.candidates import Candidates

    request = make_request("forecast_pool", X, y, options)
    experiment = prepare_experiment(named_learners([learner]), request)
    return Candidates(experiment, pool.frame if isinstance(pool, Table) else pool, taken)


def selector_in_use(selector: Selector, forecast: PoolForecast) -> Selector:
    """The selector itself, or the one that "auto" stands for in this forecast."""
    return selector if forecast.selector == selector.name else resolve_selector(forecast.selector)
