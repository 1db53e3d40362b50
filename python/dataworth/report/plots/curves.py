"""Measured curves and their forecasts."""

import numpy as np
from matplotlib.axes import Axes

from dataworth.model.checks import as_count
from dataworth.model.curve import Curve
from dataworth.model.forecast import Forecast
from dataworth.report.plots.style import (
    BAND,
    GREY,
    Look,
    axes_or_new,
    finish,
    label_losses,
    label_sizes,
    next_look,
    plain,
)
from dataworth.report.reach import at_random, end_of

USUAL_REACH = 16
LEVEL = 0.9
MOST_DOTS = 2_000
AT_RANDOM: Look = {"linestyle": (0, (1, 1.2)), "linewidth": 2}
NO_SKILL: Look = {"linestyle": ":", "linewidth": 1}


def plot_curve(curve: Curve, ax: Axes | None = None) -> Axes:
    ax = axes_or_new(ax)
    look, keys = next_look(ax, curve.sizes.size), []
    ax.plot(curve.sizes, curve.mean_error, **look, label=plain(curve.learner or "mean"))
    if len(curve) > curve.sizes.size:
        shown = np.random.default_rng(0).permutation(len(curve))[:MOST_DOTS]
        dots: Look = {
            "marker": look["marker"],
            "markersize": 2.5,
            "linestyle": "",
            "alpha": 0.3,
            "markeredgewidth": 0,
        }
        ax.plot(curve.n[shown], curve.error[shown], color=look["color"], zorder=1, **dots)
        keys.append(("one fit", dots | {"marker": "o", "alpha": 0.6}))
    # A baseline far above the curve would squash it.
    if curve.baseline_error is not None and curve.baseline_error <= 1.5 * curve.error.max():
        ax.axhline(curve.baseline_error, color=GREY, **NO_SKILL)
        keys.append(("ignoring the features", NO_SKILL))
    label_sizes(ax.xaxis, curve.unit, log_of=curve.sizes)
    label_losses(ax, curve.metric)
    return finish(ax, "Learning curve", keys=keys)


def plot_forecast(forecast: Forecast, ax: Axes | None = None, *, up_to: int | None = None) -> Axes:
    curve = forecast.curve
    end = USUAL_REACH * curve.owned if up_to is None else as_count("up_to", up_to)
    end = min(end, end_of(forecast))
    sizes = np.geomspace(curve.sizes[0], max(end, curve.sizes[-1]), 120)
    ax = axes_or_new(ax)
    look = next_look(ax, sizes.size)
    colour, marker = look["color"], look.pop("marker")
    points: Look = {"marker": marker, "markersize": 4.5 if curve.sizes.size < 30 else 3, "linestyle": ""}
    name = plain(curve.learner or "forecast")
    measured = f"{name}, measured" if curve.learner else "measured"
    label = name if forecast.family == "auto" else f"{name} ({plain(forecast.family)})"
    ax.plot(sizes, forecast.error(sizes), **look, label=label)
    ax.plot(curve.sizes, curve.mean_error, color=colour, **points, label=measured)
    low, high = forecast.interval(sizes, level=LEVEL)
    ax.fill_between(sizes, low, high, color=colour, alpha=0.15, linewidth=0)
    label_sizes(ax.xaxis, curve.unit, log_of=sizes)
    label_losses(ax, curve.metric)
    keys = [(f"{LEVEL:.0%} interval", BAND)]
    if (random := at_random(forecast)) is not None and end > curve.owned:
        ahead = np.geomspace(curve.owned, end, 60)
        ax.plot(ahead, random.error(ahead), color=colour, **AT_RANDOM)
        keys.append(("with random rows instead", AT_RANDOM))
    return finish(ax, "Forecast", keys=keys)
