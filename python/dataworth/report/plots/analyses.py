"""The papers' figures, each drawn from the rows of its analysis."""

from collections.abc import Callable
from functools import partial

from matplotlib.axes import Axes

from dataworth.analyses.analysis import Analysis
from dataworth.report.plots.series import series_of, titled
from dataworth.report.plots.style import (
    BEST,
    PRICE_TITLES,
    Look,
    axes_or_new,
    finish,
    label_axis,
    label_losses,
    label_sizes,
)

PRICES = ("curve", "cost_ratio", "cpu_factor")
FITTED: Look = {"linestyle": "--", "linewidth": 1.2}


def plot_analysis(analysis: Analysis, ax: Axes | None = None) -> Axes:
    return _FIGURES[analysis.name](analysis, axes_or_new(ax))


def _learning_curves(analysis: Analysis, ax: Axes, *, title: str, keys: tuple[str, ...]) -> Axes:
    for series in series_of(analysis.rows, *keys):
        series.draw(ax, "n", "error")
    _label_curve(analysis, ax)
    return finish(ax, titled(title, analysis.rows, *keys))


def _t_test(analysis: Analysis, ax: Axes) -> Axes:
    dropped: Look = {
        "markerfacecolor": "white",
        "markersize": 4,
        "linestyle": ":",
        "linewidth": 0.8,
        "zorder": 1,
    }
    everything = series_of(analysis.rows, "curve")
    kept = series_of([row for row in analysis.rows if row["kept"]], "curve")
    for whole, filtered in zip(everything, kept, strict=True):
        look = filtered.draw(ax, "n", "error", markevery=1, linestyle="-", label=filtered.label or "kept")
        ax.plot(whole["n"], whole["error"], **look, **dropped)
    _label_curve(analysis, ax)
    title = titled("The t-test filter", analysis.rows, "curve")
    return finish(ax, title, keys=[("dropped", {"marker": "o", **dropped})])


def _projection(analysis: Analysis, ax: Axes) -> Axes:
    used: Look = {"markersize": 8, "markerfacecolor": "none", "markeredgecolor": "black", "linestyle": ""}
    partly_used = not all(row["used"] for row in analysis.rows)
    for series, fit in zip(series_of(analysis.rows, "curve"), analysis.summary, strict=True):
        look = series.draw(ax, "n", "error", linestyle="-", label=series.label or "measured")
        ax.plot(series["n"], series["projected_error"], **look, **FITTED, markevery=[-1], fillstyle="none")
        if partly_used:
            ax.plot(series["n"][: fit["points"]], series["error"][: fit["points"]], **look, **used)
    _label_curve(analysis, ax)
    keys = [(titled("projected", analysis.summary, "family"), FITTED)]
    if partly_used:
        keys.append(("points used", {"marker": "o", **used}))
    return finish(ax, titled("Projected and actual curves", analysis.rows, "curve"), keys=keys)


def _cpu_time(analysis: Analysis, ax: Axes) -> Axes:
    for series, fit in zip(series_of(analysis.rows, "curve"), analysis.summary, strict=True):
        label = f"{series.label or 'measured'} (exponent {fit['exponent']:.2f})"
        look = series.draw(ax, "n", "seconds", linestyle="", markevery=1, markersize=3.5, label=label)
        ax.plot(series["n"], series["fitted_seconds"], color=look["color"], **FITTED)
    label_sizes(ax.xaxis, analysis.unit, log_of=[row["n"] for row in analysis.rows])
    label_axis(ax.yaxis, "CPU seconds of one fit", log_of=[row["seconds"] for row in analysis.rows])
    return finish(ax, titled("CPU time", analysis.rows, "curve"), keys=[("fitted", FITTED)])


def _utility(analysis: Analysis, ax: Axes, *, normalised: bool) -> Axes:
    column = "normalised_cost" if normalised else "total_cost"
    for series in series_of(analysis.rows, *PRICES):
        look, best = series.draw(ax, "n", column), series["best"]
        ax.plot(series["n"][best], series[column][best], color=look["color"], **BEST)
    label_sizes(ax.xaxis, analysis.unit)
    if normalised:
        label_axis(ax.yaxis, "Total cost, as a share of its maximum", kind="share")
    else:
        label_axis(ax.yaxis, "Total cost (in examples)", log_of=[row[column] for row in analysis.summary])
    title = titled("Normalised utility" if normalised else "Utility", analysis.rows, *PRICES)
    return finish(ax, title, keys=[("minimum", BEST)])


def _best_sizes(analysis: Analysis, ax: Axes, *, price: str) -> Axes:
    keys = [key for key in PRICES if key != price]
    for series in series_of(analysis.rows, *keys):
        series.draw(ax, price, "best_size")
    _label_optimum(analysis, ax, price)
    return finish(ax, titled("Optimal training size", analysis.rows, *keys))


def _derived_optimum(analysis: Analysis, ax: Axes) -> Axes:
    for series in series_of(analysis.rows, "curve"):
        label = series.label or "observed"
        look = series.draw(ax, "cost_ratio", "observed_size", linestyle="-", label=label)
        ax.plot(series["cost_ratio"], series["derived_size"], **look, **FITTED, markevery=4, fillstyle="none")
    _label_optimum(analysis, ax, "cost_ratio")
    keys = [(titled("derived", analysis.summary, "family"), FITTED)]
    return finish(ax, titled("Derived and observed optimum", analysis.rows, "curve"), keys=keys)


def _schedule_paths(analysis: Analysis, ax: Axes) -> Axes:
    keys = (*PRICES, "schedule")
    stop: Look = {"marker": "o", "markersize": 10, "fillstyle": "none", "linestyle": ""}
    for place, series in enumerate(series_of(analysis.rows, *keys)):
        look = series.draw(ax, "n", "total_cost")
        # Schedules often end at one size, so each ring is a little larger than the last.
        ring: Look = stop | {"markersize": 10 + 2.5 * (place % 6), "color": look["color"]}
        ax.plot(series["n"][-1], series["total_cost"][-1], **ring)
    label_sizes(ax.xaxis, analysis.unit, log_of=[row["n"] for row in analysis.rows])
    costs = [row["total_cost"] for row in analysis.rows]
    label_axis(ax.yaxis, "Total cost if buying stops here (in examples)", log_of=costs)
    ax.margins(0.07)
    return finish(ax, titled("Schedules' paths", analysis.rows, *keys), keys=[("where it stops", stop)])


def _label_curve(analysis: Analysis, ax: Axes) -> None:
    label_sizes(ax.xaxis, analysis.unit, log_of=[row["n"] for row in analysis.rows])
    label_losses(ax, analysis.metric)


def _label_optimum(analysis: Analysis, ax: Axes, price: str) -> None:
    label_axis(ax.xaxis, PRICE_TITLES[price], log_of=[row[price] for row in analysis.rows])
    sizes = [size for row in analysis.rows for name, size in row.items() if name.endswith("_size")]
    label_sizes(ax.yaxis, analysis.unit, log_of=sizes, what="Optimal")


_FIGURES: dict[str, Callable[[Analysis, Axes], Axes]] = {
    "learning-curves": partial(_learning_curves, title="Learning curves", keys=("curve",)),
    "effect-of-runs": partial(_learning_curves, title="The effect of runs", keys=("curve", "runs")),
    "t-test": _t_test,
    "projection": _projection,
    "cpu-time": _cpu_time,
    "utility": partial(_utility, normalised=False),
    "normalised-utility": partial(_utility, normalised=True),
    "size-by-cost-ratio": partial(_best_sizes, price="cost_ratio"),
    "size-by-cpu-factor": partial(_best_sizes, price="cpu_factor"),
    "derived-optimum": _derived_optimum,
    "schedule-paths": _schedule_paths,
}
