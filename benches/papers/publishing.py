"""Markdown tables, and figures."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def print_table(title: str, heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = (f"| {' | '.join(row)} |" for row in [heading, ["---"] * len(heading), *rows])
    print(f"## {title}\n", *lines, "", sep="\n", flush=True)


def save_figure(path: Path, panels: Mapping[str, Callable[[Axes], object]]) -> None:
    """Each panel's title begins with its name."""
    columns = min(len(panels), 2 if len(panels) < 5 else 3)
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(7 * columns, 4.5 * rows), layout="constrained")
    for place, (name, draw) in enumerate(panels.items(), start=1):
        draw(ax := figure.add_subplot(rows, columns, place))
        ax.set_title(f"{name}. {ax.get_title('left')}", loc="left")
    figure.savefig(path, dpi=90)
