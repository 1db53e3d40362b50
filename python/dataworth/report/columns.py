"""Plain-text tables."""

from collections.abc import Sequence

from dataworth.model.wording import printable


def aligned(rows: Sequence[Sequence[str]], sides: str, *, indent: int = 0) -> str:
    """Rows of cells as lines. `sides` has a "<" or ">" for each column."""
    rows = [[printable(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True))
        for row in rows
    )
    return "\n".join((" " * indent + line).rstrip() for line in lines)
