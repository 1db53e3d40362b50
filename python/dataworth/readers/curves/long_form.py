"""Turning a results table whose sizes are row labels or column names into one with a column of sizes."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from dataworth.model.wording import MULTIPLES
from dataworth.readers.curves import column_names
from dataworth.readers.grid import Cells, distinct_names
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.options import option

_MIN_SIZES = 3
_SIZE = rf"\d[\d.,]*[{''.join(MULTIPLES)}%]?|\b(?i:all|full)"
# A size alone or with a word, as in n=200, acc@200 and 200 shots.
_SIZE_NAME = re.compile(rf"(\D*?)[ _=@:-]*({_SIZE})(?:[ _-]+(\D+))?")


def with_labels_repeated(cells: Cells, log: ReadLog) -> Cells:
    """Fills the blanks below a label that is written once for its rows, as in a sheet's merged cells."""
    outer: list[pl.Series] = []
    for column in cells.frame[:, :-1]:
        if column.dtype != pl.String or 2 * column.count() > column.len() or column[0] is None:
            break
        is_nested = not outer or column.filter(outer[-1].is_not_null()).null_count() == 0
        is_key = bool(outer) or column.drop_nulls().is_unique().all()
        if not (is_nested and is_key) or column_names.role(column.name) == "outcome":
            break
        outer.append(column)
        log.remarks.append(f"blanks in {quoted(column.name)} filled from above")
    filled = [each.fill_null(strategy="forward") for each in outer]
    return replace(cells, frame=cells.frame.with_columns(filled)) if outer else cells


def with_size_column(cells: Cells, log: ReadLog) -> Cells:
    if cells.row_labels is not None and cells.row_labels.cast(pl.String).str.contains("^[^0-9]").all():
        named = cells.frame.select(cells.row_labels.cast(pl.String).alias("row"), pl.exclude("row"))
        cells = replace(cells, frame=named, row_labels=None)  # They may name the models.
    names = cells.frame.columns
    is_across = sum(bool(re.fullmatch(_SIZE, name)) for name in names[1:]) == len(names) - 1 >= _MIN_SIZES
    if column_names.size_columns(names) and not is_across:
        return cells
    cells, labels = cells.as_text(), cells.row_labels
    if labels is not None and _are_sizes(labels.cast(pl.String).to_list()):
        log.remarks.append("row labels taken as column 'n'")
        _warn_of_other_sizes(cells.frame, log)
        return replace(cells, frame=cells.frame.select(labels.cast(pl.String).alias("n"), pl.all()))
    headed = cells
    if names[-1] == f"column_{len(names)}" and cells.frame.height > 1 and log.options.get("header") is None:
        headed = cells.only(np.arange(cells.frame.height) > 0)
        headed.frame.columns = distinct_names(cells.frame.row(0))
    found = {name: parts for name in headed.frame.columns if (parts := _SIZE_NAME.fullmatch(name))}
    sizes = {name: parts[2] for name, parts in found.items() if not name.startswith("column_")}
    captions = {" ".join(filter(None, found[name].group(1, 3))) for name in sizes if sizes[name][0].isdigit()}
    if len(captions) != 1 or not _are_sizes(list(sizes.values())):
        return cells
    caption = captions.pop()
    if column_names.role(caption) not in (None, "outcome"):  # As in seed_42, seed_123 and seed_999.
        return cells
    log.remarks[:] = [each for each in log.remarks if not each.startswith("no header")]
    log.warnings[:] = [each for each in log.warnings if each.code != "doubtful-header"]
    log.remarks.append("sizes across the top")
    return _unpivoted(headed, sizes, caption)


def _warn_of_other_sizes(frame: pl.DataFrame, log: ReadLog) -> None:
    """The row numbers that a pandas filter leaves look like sizes, so check for another candidate."""
    for column in frame:
        if column_names.role(column.name) is None:
            texts = column.drop_nulls().unique().str.strip_suffix(".0")
            if texts.str.contains("^[0-9]+$").all() and _are_sizes(texts.to_list()):
                log.warn(
                    "assumed-sizes",
                    f"took the row labels to be the training sizes. If column {quoted(column.name)} has "
                    f"the sizes, name it with {option('size-column')}.",
                    serious=True,
                )
                return


def _are_sizes(texts: list[str | None]) -> bool:
    """Whether these are three or more numbers that do not simply count rows or columns."""
    counts = [text for text in texts if (text or "").lower() not in ("all", "full")]
    if len(counts) < _MIN_SIZES or not all(re.fullmatch(_SIZE, each or "") for each in counts):
        return False
    whole = sorted(int(each) for each in counts if each and each.isdecimal() and len(each) < 19)
    return len(whole) < len(counts) or whole[-1] - whole[0] > 2 * len(whole)


def _unpivoted(cells: Cells, sizes: dict[str, str], caption: str) -> Cells:
    """A row for each cell. If the rows are named as results are, each becomes a column instead."""
    others, values = cells.frame.drop(sizes), cells.frame.select(list(sizes))
    captions = [caption, *others.columns[:1]]
    size_name = next(filter(column_names.is_relative_size, captions), "n")
    size_column = pl.Series(size_name, list(sizes.values()))
    rows = others.to_series().fill_null("").to_list() if others.width == 1 else []
    if any(map(column_names.quantity, rows)) and len(set(rows)) == len(rows):
        turned = values.transpose(column_names=distinct_names([size_name, *rows])[1:])
        return replace(
            cells, frame=turned.insert_column(0, size_column), lines=np.full(len(sizes), cells.lines[0])
        )
    row, column = np.divmod(np.arange(values.height * values.width), values.width)
    result_name = next(filter(column_names.quantity, captions), "result")
    columns = [size_column[column], pl.concat(values.get_columns())[column * values.height + row]]
    columns += [each[row] for each in others]
    names = distinct_names(
        [
            size_name,
            result_name,
            *("row" if each in (size_name, result_name) else each for each in others.columns),
        ]
    )
    return replace(cells, frame=pl.DataFrame(dict(zip(names, columns, strict=True))), lines=cells.lines[row])
