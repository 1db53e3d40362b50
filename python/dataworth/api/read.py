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
    """Read a CSV, TSV, Parquet, xlsx, JSON, ARFF, LIBSVM or npz file, packed or not. "-" is standard input.

    Whatever is left out or assumed gives a `DataworthWarning`. Options settle what the file leaves open.

    Args:
        delimiter: One character, "tab" or "space".
        decimal: "." or ",".
        encoding: For text that is not UTF-8, UTF-16 or Windows-1252.
        header: Whether a row names the columns.
        skip_rows: How many lines stand above the table.
        sheet: A workbook's sheet, by name or by number from 1.
        missing: The marks of a missing value, in place of the usual ones. An empty cell always is one.
        where: Keeps the rows that have these values, as {"answer": "accept"} does. A list allows several.
        date_order: "day-first" or "month-first".
        text_columns: Columns to keep as text, such as codes made of digits.
        merge_by: The column that names each item. Its annotations are merged into one row, by majority.
    """
    table = load_table(path, **options)
    _warn_of(table.warnings)
    return table


def read_curve(path: str | PathLike[str] | Frame, **options: Unpack[CurveOptions]) -> Curve:
    """Read a curve that `Curve.save` wrote, or any table of training sizes and errors or scores.

    It takes the formats of `read_table`, and its options from `delimiter` to `where`. In place of a path it
    takes a data frame of pandas or polars.

    Args:
        size_column: The column of training sizes, by name or by number from 1.
        error_column: The column of results, where lower is better, or a list with a column for each seed.
        score_column: The column of results, where higher is better and 1 is perfect, or such a list.
        percent: Whether results without a percent sign are percentages.
        best_per_size: Of tuning runs, keeps those of the best settings at each size.
        full_size: The training examples that a size of 100% or "all" stands for.
        classes: The number of classes, where the sizes count the examples of each class.
        metric: The name of the loss, where the file does not give it.
        owned: The examples that the curve was measured on.
        unit: What the sizes count, such as "tokens" or "hours of audio".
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
    """Read a file or a data frame that holds many curves, each as `read_curve` would read it alone.

    A curve that cannot be used keeps its place, and `problems` says why.

    Args:
        by: The column that tells the curves apart, or several. With several, each key is a tuple.
        options: Those of `read_curve`.
    """
    from dataworth.readers.curves.many import CurveTable

    table = CurveTable(path, by, options)
    curves = table.whole()
    _warn_of(table.log.warnings)
    return curves


def read_prices(path: str | PathLike[str], **changes: Any) -> Prices:
    """Read a TOML file whose keys are the arguments of `Costs`, and `budget`.

    Args:
        changes: Values that complete the file's, or replace them.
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
