"""The `forecast_pool` function."""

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
    """Measure a learner on the labelled rows, and forecast the gain from labelling rows of a pool.

    Pass the result to `plan`. The plan's `pool_rows` then says which rows to label.

    Args:
        learner: The learner to train, as in `measure`.
        X: The features of the labelled rows.
        y: Their labels, or the name of their column.
        pool: The unlabelled rows, in the same form as `X`. The default is the rows of `X` that have no label.
        selector: The rule that chooses rows, or its name: "auto", "margin", "random" or that of a plugin.
        forecasting: Options of `forecast`.
        options: Options of `measure`. If some of the labelled rows were chosen before, give `chosen`.

    Returns:
        The forecast loss at each total number of labelled rows.

    Raises:
        InputError: If the pool has different columns from `X`, or the learner cannot predict new rows.

    Example:
        >>> import dataworth as dw
        >>> from sklearn.datasets import load_digits
        >>> X, y = load_digits(return_X_y=True)
        >>> forecast = dw.forecast_pool("naive-bayes", X[:300], y[:300], pool=X[300:], repeats=1)
        >>> plan = dw.plan(forecast, dw.Costs(per_example=0.4, per_error=5, predictions=10_000))
        >>> rows_to_label = X[300:][plan.pool_rows]
    """
    rule = resolve_selector(selector)
    return forecast_of(candidates_of(learner, X, y, pool, options), rule, forecasting or {})


def forecast_of(candidates: Candidates, rule: Selector, forecasting: ForecastOptions) -> PoolForecast:
    # This loads scikit-learn.
    from dataworth.pools.measure import measure_with_pool

    curve, evidence = measure_with_pool(candidates, rule)
    made = pool_forecast(curve, evidence, rule.name, partial(forecast, **forecasting))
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
