"""A sweep: the best size against a price."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from dataworth.model.checks import Floats, Ints
from dataworth.model.errors import InputError
from dataworth.model.wording import key_text, number
from dataworth.planning.sweep import Scenarios, Sweep
from dataworth.report.plots.style import (
    GREY,
    Look,
    axes_or_new,
    finish,
    label_axis,
    label_sizes,
    next_look,
    plain,
)
from dataworth.report.text.decisions import PRICE_NAMES
from dataworth.report.text.summary import shown_places

_TITLES = PRICE_NAMES | {"budget": "budget"}
MOST_LINES = 6
MOST_POINTS = 500
MOST_DOTS = 3_000
EDGE: Look = {"linestyle": ":", "linewidth": 1, "color": GREY, "zorder": 1}


def plot_sweep(sweep: Sweep, ax: Axes | None = None) -> Axes:
    """A grid of prices is drawn as lines along its longest axis, and other scenarios as dots."""
    shape = sweep.best_size.shape
    if not (solved := np.flatnonzero(~np.isnan(sweep.total_cost))).size:
        raise InputError("The sweep has no scenarios, so there is nothing to plot. Give some prices.")
    ax = axes_or_new(ax)
    prices = {name: each for name in _TITLES if (each := getattr(sweep, name)) is not None}
    sides = {name: _varies_along(price, len(shape)) for name, price in prices.items()}
    prices = {name: np.broadcast_to(price, shape) for name, price in prices.items()}
    taken = [side for each in sides.values() for side in each] + [0] * (len(sweep.curves) > 1)
    alone = [name for name, each in sides.items() if len(each) == 1 and taken.count(each[0]) == 1]
    if alone:
        against = max(alone, key=lambda name: shape[sides[name][0]])
        others = {name: price for name, price in prices.items() if sides[name] and name != against}
        picks, title = _lines(sweep, prices[against], sides[against][0], others, ax)
        x_title, x = _TITLES[against].capitalize(), prices[against].flat[picks]
    else:
        picks, title = solved[shown_places(solved.size, MOST_DOTS)], "Best size"
        x_title, x = (
            "Cost of an error times predictions, divided by the price of an example",
            _stakes(prices, picks),
        )
        dots: Look = next_look(ax, 1) | {"linestyle": "", "markersize": 3.5}
        ax.plot(x, sweep.best_size.flat[picks], **dots)
    sizes = sweep.best_size.flat[picks]
    edges = np.unique(sizes[sweep.at_edge.flat[picks]])
    for edge in edges:
        ax.axhline(edge, **EDGE)
    label_axis(ax.xaxis, x_title, log_of=x[np.isfinite(x)])
    label_sizes(ax.yaxis, sweep.curves._wholes.unit[0], log_of=sizes, what="Best")
    return finish(ax, title, keys=[("where the search ends", EDGE)] if edges.size else [])


def _lines(sweep: Sweep, x: Floats, side: int, others: dict[str, Floats], ax: Axes) -> tuple[Ints, str]:
    """Draw the lines. Return the flat positions of their scenarios, and a title."""
    shape = x.shape
    stride = math.prod(shape[side + 1 :])
    lines = np.flatnonzero(~np.isnan(sweep.total_cost.take(0, side)))
    count, drawn = lines.size, []
    for line in lines[shown_places(count, MOST_LINES)]:
        start = line // stride * stride * shape[side] + line % stride
        picks = start + stride * shown_places(shape[side], MOST_POINTS)
        picks = picks[np.argsort(x.flat[picks], kind="stable")]
        words = [f"{_TITLES[name]} {number(price.flat[start])}" for name, price in others.items()]
        if len(sweep.curves) > 1:
            place = int(start // math.prod(shape[1:]))
            words.insert(0, plain(sweep.curves._wholes.learner[place] or _name(sweep.curves.key_at(place))))
        ax.plot(
            x.flat[picks], sweep.best_size.flat[picks], **next_look(ax, picks.size), label=", ".join(words)
        )
        drawn.append(picks)
    shown = f" ({MOST_LINES} of {count:,} lines)" if count > MOST_LINES else ""
    return np.concatenate(drawn), f"Best size{shown}"


def _name(key: object) -> str:
    return f"curve {key}" if isinstance(key, int) else key_text(key)


def _stakes(prices: dict[str, Floats], picks: Ints) -> Floats:
    example, error, predictions = (prices[name].flat[picks] for name in Scenarios._fields[:3])
    with np.errstate(all="ignore"):
        return error * predictions / example


def _varies_along(price: NDArray[Any], sides: int) -> list[int]:
    first = sides - price.ndim
    return [first + side for side in range(price.ndim) if (price != price.take([0], axis=side)).any()]
