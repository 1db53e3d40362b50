"""What all plots share. Lines differ in dashes and markers as well as colour, so that they read in grey."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from matplotlib import rcParams, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from numpy.typing import ArrayLike

from dataworth.model.errors import InputError
from dataworth.model.losses import RATES

Look = dict[str, Any]
Kind = Literal["number", "share"]

PANEL_INCHES = (7.0, 4.5)
# Okabe and Ito's colours, which the colour-blind can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
DASHES = ("-", "--", "-.", ":")
MARKERS = ("o", "s", "^", "v", "P", "X", "<", ">", "*")
GREY = "#666666"
MOST_MARKERS = 20
MOST_LEGEND_ROWS = 16
MOST_INSIDE_LEGEND = 7
LONGEST_LABEL = 60
# The papers mark a minimum with a large diamond.
BEST: Look = {
    "marker": "D",
    "markersize": 8,
    "markeredgecolor": "black",
    "linestyle": "",
    "zorder": 4,
}
BAND: Look = {"linewidth": 8, "alpha": 0.25, "solid_capstyle": "butt"}
PRICE_TITLES = {
    "cost_ratio": "Cost ratio (price of an error, in examples)",
    "cpu_factor": "CPU factor (price of a CPU second, in examples)",
}


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(figsize=PANEL_INCHES, layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise InputError(
            f"ax has the type {type(ax).__name__}. Give one matplotlib Axes, or None for a new figure."
        )
    return ax


def next_look(ax: Axes, points: int) -> Look:
    """The style of a new line with this many points. It differs from the lines already on these axes."""
    place = sum(line.get_gid() is not None for line in ax.lines)
    return {
        "gid": f"series-{place}",
        "color": COLOURS[place % len(COLOURS)],
        "linestyle": DASHES[place % len(DASHES)],
        "linewidth": 1.5,
        "marker": MARKERS[place % len(MARKERS)],
        "markersize": 4.5,
        # Where points are many, markers are spaced along the line, each line's at other places.
        "markevery": 1 if points <= MOST_MARKERS else (0.025 * (place % 4), 0.1),
    }


def plain(text: str) -> str:
    """Escape text for matplotlib, so that `$x$` is not a formula and `_x` is not hidden from the legend."""
    text = "".join(each if each.isprintable() else " " for each in text)
    if len(text) > LONGEST_LABEL:
        text = text[: LONGEST_LABEL - 1] + "…"
    if rcParams["text.parse_math"]:
        text = text.replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def label_axis(axis: Axis, title: str, *, kind: Kind = "number", log_of: ArrayLike | None = None) -> None:
    """The axis is logarithmic if the values `log_of` span enough for that. It then still shows a 0."""
    ax = axis.axes
    values = np.asarray([] if log_of is None else log_of, dtype=np.float64)
    positive = values[values > 0]
    axis.set_label_text(title)
    if positive.size and (span := positive.max() / positive.min()) >= 8:
        set_scale = ax.set_xscale if axis is ax.xaxis else ax.set_yscale
        if positive.size < values.size:
            set_scale("symlog", linthresh=10 ** np.floor(np.log10(positive.min())))
        else:
            set_scale("log")
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if span < 300 else (1,), numticks=10))
        axis.set_minor_formatter(ticker.NullFormatter())
    elif axis.get_scale() == "linear":
        axis.set_major_locator(ticker.MaxNLocator(7, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda tick, _: f"{100 * tick:,.10g}%" if kind == "share" else _tick(tick))


def label_sizes(axis: Axis, unit: str, *, log_of: ArrayLike | None = None, what: str = "Training") -> None:
    label_axis(axis, f"{what} size ({unit})", log_of=log_of)


def label_losses(ax: Axes, metric: str) -> None:
    title = "Error rate" if metric == "error" else f"Loss ({plain(metric)})"
    label_axis(ax.yaxis, title, kind="share" if metric in RATES else "number")


def finish(ax: Axes, title: str, *, keys: Iterable[tuple[str, Look]] = ()) -> Axes:
    """`keys` are entries of the legend that explain a look which several lines share."""
    ax.set_title(title, loc="left")
    ax.grid(color="#dddddd", linewidth=0.6)
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    for label, look in keys:
        if label not in ax.get_legend_handles_labels()[1]:
            ax.plot([], [], label=label, **{"color": GREY, **look})
    # The lines come first, also those that were added to these axes after a key.
    handles = sorted(ax.get_legend_handles_labels()[0], key=lambda handle: handle.get_gid() is None)
    if entries := len(handles):
        beside: Look = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
        ax.legend(
            handles=handles,
            fontsize="small",
            handlelength=3,
            edgecolor="#dddddd",
            ncols=-(-entries // MOST_LEGEND_ROWS),
            **(beside if entries > MOST_INSIDE_LEGEND else {"loc": "best"}),
        )
    return ax


def _tick(value: float) -> str:
    for scale, suffix in ((1e15, ""), (1e12, "T"), (1e9, "B"), (1e6, "M")):
        if abs(value) >= scale:
            return f"{value / scale:.7g}{suffix}" if suffix else f"{value:.3g}"
    return f"{value:,.8g}"
