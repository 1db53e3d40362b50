"""What a format's reader gives: a file's cells, before any is given a type."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dataworth.model.checks import Ints
from dataworth.readers.log import ReadLog, quoted

Mask = NDArray[np.bool_]

_MOST_LABELS = 200
# The marks that stand for a missing value, in lower case.
MISSING_ANYWHERE = frozenset(
    {"?", "n/a", "#n/a", "nan", "<na>", "nat", "null", "\\n"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# Among words these may be real categories: NA is North America, and "none" is an answer.
MISSING_AMONG_VALUES = MISSING_ANYWHERE.union(
    ["na", "n.a.", "none", "nil", "missing", "unknown", "-nan", ".", "-", "--", "\u2013", "\u2014"]
)


@dataclass(frozen=True)
class Grid:
    """Text cells as they stand in a CSV file or a sheet, titles and empty rows included.

    Each row has its line number, and the number of cells that the file gave it.
    """

    frame: pl.DataFrame
    lines: Ints
    widths: Ints


@dataclass(frozen=True)
class Cells:
    """A table's body under its names, with each row's line number.

    A String column is still to be typed; a Categorical one was declared to be text, and an Enum to have
    just these levels. `plain_numbers` says that the format gives reason to read 1.234 with a decimal point,
    and 1,234 with a thousands comma. `row_labels` are pandas' unnamed index, which is no column of a
    table, but may hold a curve's sizes.
    """

    frame: pl.DataFrame
    lines: Ints
    plain_numbers: bool = True
    row_labels: pl.Series | None = None

    def as_text(self) -> "Cells":
        return replace(self, frame=self.frame.cast(pl.String))

    def only(self, kept: Mask) -> "Cells":
        return replace(self, frame=self.frame.filter(kept), lines=self.lines[kept], row_labels=None)


def stripped(frame: pl.DataFrame) -> pl.DataFrame:
    """Without the spaces around each text, and with null for an empty one."""
    return frame.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))


def folded(texts: pl.Series) -> pl.Series:
    """The same for texts that differ only in letter case, Unicode form or a last full stop."""
    return texts.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")


def joined_words(lists: pl.Series, log: ReadLog) -> pl.Series:
    """Each list of words as one text. Sets of labels are sorted, since their order is only that of clicks."""
    lengths = lists.list.len()
    has_few_words = lists.explode().n_unique() <= min(_MOST_LABELS, lists.count() / 2)
    if has_few_words and (lengths > 1).any() and (lists.list.n_unique() == lengths).all():
        log.warn(
            "multi-label",
            f"column {quoted(lists.name)} is multi-label. Each set of labels, in any order, is one category.",
        )
        lists = lists.list.sort()
    return lists.list.join(" ")


def distinct_names(names: Sequence[str | None]) -> list[str]:
    """Names on one line each, with `column_3` for a blank third one and `x_2` for a second `x`."""
    taken: dict[str, int] = {}
    tidy = [" ".join((name or "").split()) or f"column_{place}" for place, name in enumerate(names, 1)]
    # polars takes these for patterns that select columns.
    tidy = [f"{name}_" if name == "*" or (name[0], name[-1]) == ("^", "$") else name for name in tidy]
    given = set(tidy)
    for name in tidy:
        free = name
        while free in taken or (free != name and free in given):
            taken[name] += 1
            free = f"{name}_{taken[name]}"
        taken[free] = 1
    return list(taken)
