"""Any table as Weka's attributes: numbers, or the positions of nominal values, with NaN for missing."""

from itertools import repeat
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

# A column's nominal values, or None where it is numeric.
Attribute = list[str] | None


def columns_of(table: Any) -> list[pl.Series]:
    """The columns of a polars or pandas frame, an array, a sparse matrix or a list of rows."""
    if isinstance(table, pl.DataFrame):
        return table.get_columns()
    if hasattr(table, "iloc") and table.ndim == 2:
        return [_from_pandas(column) for _, column in table.items()]
    if hasattr(table, "toarray"):
        table = table.toarray()
    array = table if isinstance(table, np.ndarray) else np.array(table, dtype=object)
    if array.ndim != 2:
        raise ValueError(f"J48 needs a table of rows and columns, and X has shape {array.shape}.")
    return [
        _from_objects(column.tolist()) if array.dtype == object else pl.Series(column) for column in array.T
    ]


def attribute_of(column: pl.Series) -> Attribute:
    if (column.dtype.is_numeric() or column.dtype.is_temporal()) and column.null_count() < len(column):
        return None
    return sorted(set(_texts(column)) - {None})


def encoded(columns: list[pl.Series], attributes: list[Attribute]) -> NDArray[np.float64]:
    if len(columns) != len(attributes):
        raise ValueError(f"X has {len(columns)} features, but J48 was trained on {len(attributes)}.")
    return np.column_stack([_encoded(*pair) for pair in zip(columns, attributes, strict=True)])


def _encoded(column: pl.Series, values: Attribute) -> NDArray[np.float64]:
    if values is not None:
        places = {value: place for place, value in enumerate(values)}
        return np.fromiter(map(places.get, _texts(column), repeat(np.nan)), np.float64, len(column))
    if column.dtype.is_temporal():
        column = column.to_physical()
    return column.cast(pl.Float64, strict=False).to_numpy()


def _texts(column: pl.Series) -> list[Any]:
    # On the small subsets of a curve, a call to polars costs more than Python's own sets and dicts.
    return (column if column.dtype == pl.String else column.cast(pl.String)).to_list()


def _from_pandas(column: Any) -> pl.Series:
    if column.dtype.kind in "iuf":
        return pl.Series(column.to_numpy(dtype=np.float64, na_value=np.nan))
    if column.dtype.kind in "mM":
        return pl.Series(column.values)
    values = column.astype(object).where(column.notna(), None).tolist()
    return _as_text(values) if column.dtype.name == "category" else _from_objects(values)


def _from_objects(values: list[Any]) -> pl.Series:
    if all(each is None or (isinstance(each, Real) and not isinstance(each, bool)) for each in values):
        numbers = np.array(values, dtype=np.float64)
        return pl.Series(numbers, nan_to_null=True)
    return _as_text([None if isinstance(each, float) and np.isnan(each) else each for each in values])


def _as_text(values: list[Any]) -> pl.Series:
    return pl.Series([None if each is None else str(each) for each in values], dtype=pl.String)
