"""The options that choose a file's rows (`where`), and that merge the rows of one item (`merge_by`)."""

import polars as pl

from dataworth.model.wording import counted, listed
from dataworth.readers.grid import Cells, folded
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.table import find_column


def picked_rows(cells: Cells, log: ReadLog) -> Cells:
    """The rows that have, in each column of `where`, its value or one of its values."""
    before = cells.frame.height
    for name, wanted in (log.options.get("where") or {}).items():
        column = cells.frame[find_column(cells.frame.columns, name)].cast(pl.String)
        values = wanted if isinstance(wanted, list | tuple | set) else [wanted]
        kept = pl.repeat(False, column.len(), eager=True)
        for value in values:
            kept |= _matches(column, "" if value is None else folded(pl.Series([str(value).strip()]))[0])
        if not kept.any():
            levels = listed(map(quoted, column.drop_nulls().unique(maintain_order=True)))
            raise log.refusal(f"no row has {column.name}={listed(values)}. Choose from: {levels}.")
        cells = cells.only(kept.to_numpy())
    if cells.frame.height < before:
        log.remarks.append(f"{cells.frame.height:,} of {before:,} rows chosen")
    return cells


def _matches(column: pl.Series, value: str) -> pl.Series:
    """Equal as text in any letter case, else equal as numbers, else with any text in place of each `*`."""
    texts = folded(column.fill_null(""))
    if value in texts:
        return texts.is_in([value])
    if (number := pl.Series([value]).cast(pl.Float64, strict=False)[0]) is not None:
        return texts.cast(pl.Float64, strict=False).is_in([number]).fill_null(False)
    return texts.str.contains(f"^{'.*'.join(map(pl.escape_regex, value.split('*')))}$")


def merged_rows(frame: pl.DataFrame, item: str, log: ReadLog) -> pl.DataFrame:
    """A row for each item, with the median of each column of fractions and the majority of any other.

    A tie goes to the earliest row. A row that names no item is an item of its own.
    """
    name, row = pl.col("name"), pl.col("index")
    items = frame[item].to_frame("name").with_row_index()
    items = items.select(pl.when(name.is_null()).then(row).otherwise(row.min().over(name)))

    def merged(column: pl.Series) -> pl.Series:
        votes, value = pl.DataFrame({"item": items.to_series(), "value": column}), pl.col("value")
        votes = votes.with_columns(count=value.count().over("item", "value"))
        choice = value.median() if column.dtype.is_float() else value.get(pl.col("count").arg_max())
        return votes.group_by("item", maintain_order=True).agg(choice)["value"].alias(column.name)

    result = pl.DataFrame([merged(column) for column in frame])
    log.remarks.append(f"{counted(frame.height, 'rows')} merged by {quoted(item)}")
    return result
