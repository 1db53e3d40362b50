"""The containers for a file's cells, before their types are known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from dataworth.model.checks import Bools, Ints
from dataworth.model.notice import Notice
from dataworth.readers.log import ReadLog, quoted

_MAX_LABELS = 200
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
    """The raw text cells of a CSV file or a sheet, including titles and empty rows.

    Each row has its line number, and the number of cells that the file gave it.
    """

    frame: pl.DataFrame
    lines: Ints
    widths: Ints


@dataclass(frozen=True)
class Cells:
    """The body of a table with its column names, and the line number of each row.

    The type of a String column is not known yet. A Categorical column was declared to be text, and an Enum
    column to have exactly these levels. `plain_numbers` is true if, in this format, 1.234 probably has a
    decimal point and 1,234 a thousands separator. `row_labels` is pandas' unnamed index. It is not a column
    of the table, but it may contain the sizes of a curve.
    """

    frame: pl.DataFrame
    lines: Ints
    plain_numbers: bool = True
    row_labels: pl.Series | None = None

    def as_text(self) -> "Cells":
        return replace(self, frame=self.frame.cast(pl.String))

    def only(self, kept: Bools) -> "Cells":
        return replace(self, frame=self.frame.filter(kept), lines=self.lines[kept], row_labels=None)


def stripped(frame: pl.DataFrame) -> pl.DataFrame:
    """Removes the spaces around each text, and replaces empty texts by null."""
    return frame.with_columns(pl.col(pl.String).str.strip_chars().replace("", None))


def folded(texts: pl.Series) -> pl.Series:
    """Normalises texts, so that letter case, Unicode form and a final full stop do not matter."""
    return texts.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")


def joined_words(lists: pl.Series, log: ReadLog) -> pl.Series:
    """Joins each list of words into one text. Sets of labels are sorted, since their order means nothing."""
    lengths = lists.list.len()
    has_few_words = lists.explode().n_unique() <= min(_MAX_LABELS, lists.count() / 2)
    if has_few_words and (lengths > 1).any() and (lists.list.n_unique() == lengths).all():
        log.warn(
            "multi-label",
            f"column {quoted(lists.name)} is multi-label. Each set of labels, in any order, counts as one "
            "category.",
        )
        lists = lists.list.sort()
    return lists.list.join(" ")


def is_multi_label_warning(notice: Notice, column: str) -> bool:
    """Whether this is the warning of `joined_words` about that column."""
    return notice.code == "multi-label" and f"column {quoted(column)} " in notice.message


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
