"""Schedules, compared by cost ratio."""

from matplotlib.axes import Axes

from dataworth.replays.compare import Comparison
from dataworth.report.plots.series import series_of, titled
from dataworth.report.plots.style import PRICE_TITLES, axes_or_new, finish, label_axis

LINEAR_UP_TO = 0.1


def plot_comparison(
    comparison: Comparison, ax: Axes | None = None, *, cpu_factor: float | None = None
) -> Axes:
    factor = comparison.cpu_factors[0] if cpu_factor is None else cpu_factor
    rows = [
        {
            "schedule": schedule,
            "cost_ratio": ratio,
            "cpu_factor": factor,
            "excess": comparison.replay(schedule, ratio, factor).excess,
        }
        for schedule in comparison.schedules
        for ratio in sorted(comparison.cost_ratios)
    ]
    ax = axes_or_new(ax)
    for series in series_of(rows, "schedule"):
        series.draw(ax, "cost_ratio", "excess")
    label_axis(ax.xaxis, PRICE_TITLES["cost_ratio"], log_of=comparison.cost_ratios)
    # Buying everything can cost a hundred times too much, and the others a few percent.
    most = comparison.excess[..., comparison.cpu_factors.index(factor)].max()
    span = [0, LINEAR_UP_TO, most] if most < float("inf") else None
    label_axis(ax.yaxis, "Excess cost over the optimal schedule", kind="share", log_of=span)
    if ax.get_yscale() == "symlog":
        ax.set_ylim(-0.1 * LINEAR_UP_TO, 1.5 * most)
    return finish(ax, titled("Schedules compared", rows, "schedule", "cpu_factor"))
