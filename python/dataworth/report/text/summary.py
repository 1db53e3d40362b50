"""A result as a few sentences and a table, for a terminal or a notebook."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np

from dataworth.model.checks import Ints
from dataworth.model.notice import Notice
from dataworth.model.wording import printable
from dataworth.report.markup import render


def aligned(rows: Sequence[Sequence[str]], sides: str, *, indent: int = 0) -> str:
    """Rows of cells as lines. `sides` has a "<" or ">" for each column."""
    rows = [[printable(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True))
        for row in rows
    )
    return "\n".join((" " * indent + line).rstrip() for line in lines)


Cells = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Summary:
    """The first row holds the headings. The first column holds names if the table is `labelled`."""

    paragraphs: Sequence[str]
    rows: Cells
    _: KW_ONLY
    labelled: bool = False
    notes: Sequence[str] = ()
    warnings: Sequence[Notice] = ()

    @property
    def sides(self) -> str:
        return ("<" if self.labelled else ">").ljust(len(self.rows[0]), ">")

    def text(self) -> str:
        table = aligned(self.rows, self.sides, indent=2) if self.rows else ""
        warnings = (f"Warning: {each.message}" for each in self.warnings)
        return printable(
            "\n\n".join(filter(None, [*self.paragraphs, table, "\n".join(self.notes), *warnings]))
        )

    def html(self) -> str:
        return render("summary.html", summary=self)


def shown_places(count: int, most: int) -> Ints:
    """At most `most` of `count` positions, evenly spread, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)
