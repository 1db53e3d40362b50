"""Curves, forecasts and sweeps as summaries."""

import numpy as np

from dataworth.model.curve import Curve
from dataworth.model.forecast import Forecast
from dataworth.model.wording import counted, key_text, loss, number
from dataworth.planning.sweep import Scenarios, Sweep
from dataworth.report.reach import at_random, doublings
from dataworth.report.text.summary import Cells, Summary, shown_places

_MOST_SIZES = 24
_MOST_SCENARIOS = 16


def curve_summary(curve: Curve) -> Summary:
    of = f" of {curve.learner}" if curve.learner else ""
    title = (
        f"Learning curve{of}: {counted(len(curve), 'fits')} at {counted(curve.sizes.size, 'sizes')}. "
        f"You own {counted(curve.owned, curve.unit)}."
    )
    notes = []
    if curve.baseline_error is not None:
        notes.append(
            f"A model that ignores the features has a loss of {loss(curve.baseline_error, curve.metric)}."
        )
    if curve.failures:
        notes.append(f"{counted(len(curve.failures), 'fits')} failed. See `failures` for the causes.")
    return Summary([title], curve_rows(curve), notes=notes, warnings=curve.warnings)


def curve_rows(curve: Curve) -> Cells:
    """The headings, then a row for each size, or for a spread of them where they are many."""
    sizes, means, seconds = curve.sizes, curve.mean_error, curve.mean_fit_seconds
    repeated = len(curve) > sizes.size
    rows = [
        [curve.unit, curve.metric, *["range", "fits"] * repeated, *["fit seconds"] * (seconds is not None)]
    ]
    for place in shown_places(sizes.size, _MOST_SIZES):
        errors = curve.error[curve.n == sizes[place]]
        spread = [_span(errors.min(), errors.max(), curve.metric), f"{errors.size:,}"]
        time = [] if seconds is None else [f"{seconds[place]:,.3f}"]
        rows.append([f"{sizes[place]:,}", loss(means[place], curve.metric), *spread * repeated, *time])
    return rows


def forecast_summary(forecast: Forecast) -> Summary:
    curve, sizes = forecast.curve, doublings(forecast)
    of = f" for {curve.learner}" if curve.learner else ""
    title = (
        f"Forecast{of} ({forecast.family}), from {counted(curve.sizes.size, 'sizes')} "
        f"measured up to {counted(int(curve.sizes[-1]), curve.unit)}."
    )
    rows = [[curve.unit, f"expected {curve.metric}", "90% interval"]]
    for size, error, low, high in zip(sizes, forecast.error(sizes), *forecast.interval(sizes), strict=True):
        rows.append([f"{size:,}", loss(error, curve.metric), _span(low, high, curve.metric)])
    if (random := at_random(forecast)) is not None:
        cells = ["with random rows", *(loss(each, curve.metric) for each in random.error(sizes))]
        rows = [[*row, cell] for row, cell in zip(rows, cells, strict=True)]
    fitted = forecast.parameters | ({} if forecast.r is None else {"r": forecast.r})
    parameters = ", ".join(f"{name} = {value:.6g}" for name, value in fitted.items())
    notes = [f"Fitted parameters: {parameters}."] if fitted else []
    return Summary([title], rows, notes=notes, warnings=forecast.warnings)


def sweep_summary(sweep: Sweep) -> Summary:
    shape, count = sweep.best_size.shape, sweep.best_size.size
    if not count:
        return Summary(["A sweep of no scenarios."], [])
    places = shown_places(count, _MOST_SCENARIOS)

    def shown(values: object) -> list[float]:
        return list(np.broadcast_to(np.asarray(values), shape).flat[places].tolist())

    which = places // (count // len(sweep.curves))
    columns = (
        {"curve": [key_text(sweep.curves.key_at(each)) for each in which]}
        if isinstance(sweep.owned, np.ndarray)
        else {}
    )
    fixed = []
    for name in (*Scenarios._fields, *["budget"] * (sweep.budget is not None)):
        prices = getattr(sweep, name)
        if prices.min() < prices.max():
            columns[name] = list(map(number, shown(prices)))
        elif prices.max() or name in ("per_example", "budget"):
            fixed.append(f"{name} = {number(prices.max())}")
    sizes, edges = shown(sweep.best_size), shown(sweep.at_edge)
    metrics = sweep.curves._wholes.metric[which]
    columns |= {
        "best_size": [f"{size:,}{'*' * int(edge)}" for size, edge in zip(sizes, edges, strict=True)],
        "buy": [f"{size - owned:,}" for size, owned in zip(sizes, shown(sweep.owned), strict=True)],
        "expected_error": [
            loss(error, metric)
            for error, metric in zip(np.nan_to_num(shown(sweep.expected_error)), metrics, strict=True)
        ],
        "total_cost": list(map(number, shown(sweep.total_cost))),
    }
    for place in np.flatnonzero(np.isnan(shown(sweep.total_cost))):
        for name in ("best_size", "buy", "expected_error", "total_cost"):
            columns[name][place] = "-"
    title = f"The best size in {counted(count, 'scenarios')}{', at ' if fixed else ''}{', '.join(fixed)}."
    notes = [f"The table shows {places.size} of them. to_frame() returns them all."] * (places.size < count)
    notes += ["* This is the largest size searched, so a larger one might be better."] * any(edges)
    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return Summary([title], rows, notes=notes, warnings=sweep.warnings)


def _span(low: float, high: float, metric: str) -> str:
    return f"{loss(low, metric)} to {loss(high, metric)}"
