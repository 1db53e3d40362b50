"""The `Table` class, the steps that read one from a file, and finding a column by name or number."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Unpack, cast

from dataworth.model.errors import InputError, unknown_name
from dataworth.model.notice import Notice
from dataworth.model.wording import counted, listed
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.options import TableOptions, checked

if TYPE_CHECKING:
    import polars as pl

    from dataworth.readers.grid import Cells

_MAX_CLASSES_OF_NUMBERS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A table that was read from a file, as `read_table` returns it.

    Attributes:
        frame: The data, as a polars data frame. Each column is Int64, Float64, Date, Datetime or String, and
            missing values are null.
        source: The name of the file.
        remarks: Notes on how the file was read, such as its delimiter. Plain CSV has none.
        warnings: A `Notice` for everything that was left out or assumed.
        zero_padded: For each column of integers, the cells that the file wrote with leading zeros, such as
            "007".
    """

    frame: "pl.DataFrame"
    source: str
    remarks: tuple[str, ...] = ()
    warnings: tuple[Notice, ...] = ()
    zero_padded: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def column(self, name_or_number: str | int) -> str:
        """Return the exact name of a column.

        Args:
            name_or_number: The name in any letter case, or the number from 1. The last column is -1.
        """
        return find_column(self.frame.columns, name_or_number)

    def describe(self, target: str | int | None = None) -> str:
        """Return a summary of the table's rows, columns, types and missing values.

        Args:
            target: The name or number of a column. The summary then also gives its classes or its range.
        """
        kinds: dict[str, list[str]] = {"numbers": [], "dates": [], "text": []}
        for name, dtype in self.frame.schema.items():
            kinds["numbers" if dtype.is_numeric() else "dates" if dtype.is_temporal() else "text"].append(
                name
            )
        how = f" ({listed(self.remarks, 8, '; ')})" if self.remarks else ""
        shape = f"{counted(self.frame.height, 'rows')} and {counted(self.frame.width, 'columns')}"
        lines = [f"Read {shape} from {self.source}{how}."]
        lines += [f"  {kind}: {listed(map(_printable, names), 8)}" for kind, names in kinds.items() if names]
        if gaps := sum(self.frame.null_count().row(0)):
            lines.append(f"  missing: {counted(gaps, 'cells')}")
        if target is not None:
            lines.append(f"  target: {self._target(self.column(target))}")
        return "\n".join(lines)

    def _target(self, name: str) -> str:
        labels = self.frame[name].drop_nulls().alias("label")
        counts = labels.value_counts().sort("count", "label", descending=[True, False]).rows()
        if labels.dtype.is_numeric() and len(counts) > _MAX_CLASSES_OF_NUMBERS:
            return (
                f"{_printable(name)}, with {len(counts):,} values from {labels.min():g} to {labels.max():g}"  # type: ignore[str-bytes-safe]
            )
        shown = listed(f"{_printable(str(label))} ({rows:,})" for label, rows in counts)
        return f"{_printable(name)}, with {counted(len(counts), 'values')}: {shown}"

    def __repr__(self) -> str:
        return self.describe()


def load_table(path: str | PathLike[str], **options: Unpack[TableOptions]) -> Table:
    """Read a table without emitting its warnings. `dataworth.read_table` and the commands each do that."""
    # These load polars.
    from dataworth.readers.cells import read_cells
    from dataworth.readers.rows import picked_rows
    from dataworth.readers.source import source_name

    log = ReadLog(source_name(path), checked(options, TableOptions))
    return table_of(picked_rows(read_cells(path, log), log), log)


def table_of(cells: "Cells", log: ReadLog) -> Table:
    """Give the cells their types, and merge their rows, as the log's options say."""
    from dataworth.readers.rows import merged_rows
    from dataworth.readers.values.column_types import typed_frame

    given = cast(TableOptions, log.options)
    as_text = {find_column(cells.frame.columns, name) for name in given.get("text_columns") or ()}
    frame = typed_frame(cells, as_text, given.get("date_order"), log)
    if (item := given.get("merge_by")) is not None:
        frame = merged_rows(frame, find_column(frame.columns, item), log)
    return Table(
        frame, log.source, tuple(log.remarks), tuple(log.warnings), zero_padded_cells(cells.frame, frame)
    )


def zero_padded_cells(written: "pl.DataFrame", typed: "pl.DataFrame") -> dict[str, list[str]]:
    """The distinct cells of `written` that have leading zeros, for the columns of integers in `typed`."""
    import polars as pl

    integers = {name for name, kind in typed.schema.items() if kind.is_integer()}
    texts = (each for each in written if each.dtype == pl.String and each.name in integers)
    padded = (each.filter(each.str.contains("^0[0-9]+$")).unique(maintain_order=True) for each in texts)
    return {each.name: each.to_list() for each in padded if len(each)}


def find_column(names: Sequence[str], wanted: str | int) -> str:
    """Finds a column by name or number. An int is always a number, and a text is tried as a name first."""
    text = str(wanted).strip()
    if isinstance(wanted, str):
        if text in names:
            return text
        alike = [name for name in names if _folded(name) == _folded(text)]
        if len(alike) > 1:
            raise InputError(f"{quoted(text)} matches {listed(map(quoted, alike))}. Give the exact name.")
        if alike and not text.startswith("-"):
            return alike[0]
    if not re.fullmatch(r"-?[0-9]{1,18}", text):
        raise unknown_name("column", text, map(_printable, names))
    if not 1 <= abs(number := int(text)) <= len(names):
        raise InputError(f"There is no column {number}. Give 1 to {len(names):,}, or -1 for the last.")
    return names[number - (number > 0)]


def is_missing_column(error: InputError) -> bool:
    """Whether `find_column` raised this error because no column has that name or number."""
    return str(error).startswith("There is no column")


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def _printable(text: str) -> str:
    return text if text.isprintable() and len(text) <= 50 else quoted(text)
