"""Writes plots to a file, without pyplot and so without a display."""

import io
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dataworth.model.errors import InputError
from dataworth.storage.atomic import check_writable, write_atomically

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Panel = Callable[["Axes"], object]
# Without a date, the same plot gives the same bytes.
_METADATA: dict[str, dict[str, Any]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def together(results: Sequence[Any], draw: Callable[..., object] | None = None) -> Panel:
    """One panel for several results, each drawn by `draw` or by its own `plot`."""
    return lambda ax: [each.plot(ax) if draw is None else draw(each, ax) for each in results]


def check_plot_file(path: str | PathLike[str]) -> None:
    """Raise the errors of `save_plot` early, before any long computation."""
    _format(path)
    check_writable(path)


def save_plot(panels: Sequence[Panel], path: str | PathLike[str]) -> None:
    write_atomically(path, rendered(panels, _format(path)))


def rendered(panels: Sequence[Panel], image_format: str) -> bytes:
    """A figure with axes for each panel to draw on, two to a row."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    from dataworth.report.plots.style import PANEL_INCHES

    columns, rows = min(len(panels), 2), -(-len(panels) // 2)
    with rc_context({"svg.hashsalt": "dataworth", "text.usetex": False}):
        figure = Figure(figsize=(PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows), layout="constrained")
        for place, draw in enumerate(panels, start=1):
            draw(figure.add_subplot(rows, columns, place))
        figure.savefig(image := io.BytesIO(), format=image_format, dpi=130, metadata=_METADATA[image_format])
    return image.getvalue()


def _format(path: str | PathLike[str]) -> str:
    image_format = Path(path).suffix.lower().removeprefix(".")
    if image_format not in _METADATA:
        raise InputError(
            f"Cannot write a plot to {str(path)!r}. Give a name that ends in .png, .svg or .pdf."
        )
    return image_format
