"""Reading tables, curves and prices from files. polars loads when the first table is read."""

import warnings
from collections.abc import Iterable
from os import PathLike
from typing import Any, Unpack

from dataworth.model.checks import as_amount
from dataworth.model.costs import Costs, Prices, with_changes
from dataworth.model.curve import Curve
from dataworth.model.curves import Curves
from dataworth.model.errors import DataworthWarning
from dataworth.model.notice import Notice
from dataworth.readers.curves.sklearn import from_learning_curve
from dataworth.readers.options import CurveOptions, TableOptions
from dataworth.readers.table import Table, load_table

__all__ = ["Table", "from_learning_curve", "read_curve", "read_curves", "read_table"]

Frame = Any


def read_table(path: str | PathLike[str], **options: Unpack[TableOptions]) -> Table:
    """Read a table from a CSV, TSV, Parquet, xlsx, JSON, ARFF, LIBSVM or npz file.

    The file may be compressed. Its layout is detected automatically, so you need the options only if it is
    ambiguous. A `DataworthWarning` reports anything that was left out or assumed.

    Args:
        path: The file, or "-" for standard input.
        delimiter: The separator between cells: one character, "tab" or "space".
        decimal: The decimal mark, "." or ",".
        encoding: The text encoding, if it is not UTF-8, UTF-16 or Windows-1252.
        header: Whether the table has a header row.
        skip_rows: The number of lines to skip above the table.
        sheet: The sheet of a workbook, by name or by number (the first is 1).
        missing: The texts that mark a missing value. They replace the default marks. An empty cell is always
            missing.
        where: Keep only the rows with these values, as in `{"answer": "accept"}`. To allow several values,
            give a list.
        date_order: How to read a date such as 01/02/2024: "day-first" or "month-first".
        text_columns: The columns to keep as text, such as codes made of digits.
        merge_by: A column of item ids. The annotations of each item are merged into one row by majority vote.

    Returns:
        A `Table`. Pass it to `measure`, or use its `frame`, which is a polars data frame.

    Raises:
        InputError: If the file cannot be read as a table.
    """
    table = load_table(path, **options)
    _warn_of(table.warnings)
    return table


def read_curve(path: str | PathLike[str] | Frame, **options: Unpack[CurveOptions]) -> Curve:
    """Read a learning curve from a file or a data frame.

    It reads the files that `Curve.save` writes, and any table of training sizes with errors or scores. The
    columns are detected automatically, so you need the options only if they are ambiguous.

    Args:
        path: A file in any format that `read_table` reads, or a pandas or polars data frame.
        size_column: The column of training sizes, by name or by number (the first is 1).
        error_column: The column of results, if lower is better. If each seed has its own column, give a list.
        score_column: The column of results, if higher is better and 1 is perfect. It can also be a list.
        percent: Whether results without a percent sign are percentages.
        best_per_size: If the file has tuning runs, keep only those with the best settings at each size.
        full_size: The number of examples that a size of 100% or "all" stands for.
        classes: The number of classes, if the sizes are counted per class.
        metric: The name of the loss, if the file does not give it.
        owned: The number of examples that the curve was measured on.
        unit: What the sizes count, such as "tokens" or "hours of audio".
        **options: `delimiter`, `decimal`, `encoding`, `header`, `skip_rows`, `sheet`, `missing` and `where`,
            as for `read_table`.

    Returns:
        A `Curve`.

    Raises:
        InputError: If the file cannot be read as one learning curve.
    """
    from dataworth.readers.curves.read import load_curve

    curve, log = load_curve(path, **options)
    _warn_of(log.warnings)
    return curve


def read_curves(
    path: str | PathLike[str] | Frame,
    *,
    by: str | int | Iterable[str | int],
    **options: Unpack[CurveOptions],
) -> Curves:
    """Read many learning curves from one file or data frame.

    Each curve is read as `read_curve` would read it alone. A curve that cannot be used is kept in the result,
    and `problems` says what is wrong with it.

    Args:
        path: A file in any format that `read_table` reads, or a pandas or polars data frame.
        by: The column that identifies each curve. If you give several columns, each key is a tuple.
        **options: The keyword arguments of `read_curve`.

    Returns:
        A `Curves`, which maps each key to its curve.
    """
    from dataworth.readers.curves.many import CurveTable

    table = CurveTable(path, by, options)
    curves = table.whole()
    _warn_of(table.log.warnings)
    return curves


def read_prices(path: str | PathLike[str], **changes: Any) -> Prices:
    """Read prices from a TOML file.

    Args:
        path: The file. Its keys are the arguments of `Costs`, and optionally `budget`.
        **changes: Values that are added to those in the file, or that replace them.

    Returns:
        A `Prices`, with the `costs` and the `budget`.
    """
    from dataworth.readers.prices import read_price_file

    values = with_changes(read_price_file(path), changes)
    budget = values.pop("budget", None)
    return Prices(
        costs=Costs.from_dict(values), budget=None if budget is None else as_amount("budget", budget)
    )


def _warn_of(notices: Iterable[Notice]) -> None:
    for notice in notices:
        warnings.warn(notice.message, DataworthWarning, stacklevel=3)
