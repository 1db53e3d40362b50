"""The rows of a pool, checked against the labelled rows."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from dataworth.measuring.data.columns import Columns, as_columns
from dataworth.measuring.data.dataset import Dataset, columns_left_out
from dataworth.measuring.data.frames import (
    RowIndices,
    as_features,
    as_values,
    factorize,
    is_frame,
    is_sparse,
    take_rows,
)
from dataworth.measuring.request import Request
from dataworth.model.checks import Ints
from dataworth.model.errors import Argument, InputError

_MOST_NAMED = 5


@dataclass(frozen=True)
class PoolRows:
    """`features` has the whole pool as it was given, and `open_rows` the positions that may be ordered.

    Where whole groups are bought, `groups` numbers the group of each open row, from 0 up.
    """

    features: Any
    open_rows: RowIndices
    groups: Ints | None

    @property
    def units(self) -> int:
        """How many rows, or groups, may be ordered."""
        return self.open_rows.size if self.groups is None else int(self.groups.max(initial=-1)) + 1


def pool_rows(pool: Any, taken: Ints | None, data: Dataset, request: Request) -> PoolRows:
    """`taken` holds positions that were ordered before. Without a pool, X's unlabelled rows are the pool."""
    if getattr(pool, "shape", ())[:1] == (0,):
        raise InputError("The pool has no rows, so there is none to choose. Add unlabelled rows to it.")
    given = as_features("X", request.X) if pool is None else as_features("The pool", pool)
    is_open = np.ones(given.shape[0], dtype=bool)
    if pool is None:
        is_open[data.positions[: data.owned]] = False
        if not is_open.any():
            raise InputError(
                "Every row has a label, so there is none to choose. Give a ", Argument("pool"), "."
            )
    if taken is not None:
        is_open[taken] = False
    open_rows = np.flatnonzero(is_open)
    groups = _groups(given, open_rows, request) if request.unit == "groups" else None
    return PoolRows(_like_the_labelled(given, data, request), open_rows, groups)


def _like_the_labelled(pool: Any, data: Dataset, request: Request) -> Any:
    labelled = data.features
    if _container(pool) != _container(labelled):
        raise InputError(
            f"The pool is {_container(pool)}, and the labelled rows are {_container(labelled)}. Give both in "
            "the same form."
        )
    if not is_frame(pool):
        if pool.shape[1:] != labelled.shape[1:]:
            raise InputError(
                f"The pool has shape {pool.shape}, and the labelled rows have {labelled.shape}. Give both "
                "the same columns."
            )
        return pool
    if missing := [name for name in labelled.columns if name not in pool.columns]:
        raise InputError(
            f"The pool lacks {_named(missing)}, which the labelled rows have. Add that to the pool, or "
            "leave it out of the features with ",
            Argument("drop"),
            ".",
        )
    known = {*request.X.columns, *columns_left_out(pool, request)}
    if extra := [name for name in pool.columns if name not in known]:
        raise InputError(
            f"The pool has {_named(extra)}, which the labelled rows lack. Remove that from the pool."
        )
    return pool if list(pool.columns) == list(labelled.columns) else pool[list(labelled.columns)]


def _container(features: Any) -> str:
    if is_sparse(features):
        return "a sparse matrix"
    library = type(features).__module__.partition(".")[0]
    return f"a {library} data frame" if is_frame(features) else "an array"


def _named(columns: list[Any]) -> str:
    more = f" and {len(columns) - _MOST_NAMED:,} more" if len(columns) > _MOST_NAMED else ""
    return f"the column{'s' * (len(columns) > 1)} {', '.join(map(repr, columns[:_MOST_NAMED]))}{more}"


def _groups(pool: Any, open_rows: RowIndices, request: Request) -> Ints:
    if not (isinstance(request.groups, str) and is_frame(pool) and request.groups in pool.columns):
        raise InputError(
            "Whole groups are bought, so the pool must say which group each row is in. Put the groups in a "
            "column of both tables, and give its name as ",
            Argument("groups"),
            ".",
        )
    distinct, codes = factorize(as_values(pool[request.groups])[open_rows])
    codes[codes < 0] = len(distinct) + np.arange(np.sum(codes < 0))
    return codes


def as_columns_like(features: Any, labelled: Columns) -> Columns:
    try:
        return as_columns(features, labelled.kinds)
    except (ValueError, TypeError, IndexError) as cause:
        raise InputError(
            f"A column of the pool holds another kind of value than in the labelled rows ({cause}). Check "
            "its cells, and how missing values are marked."
        ) from None


def row_keys(features: Any, rows: RowIndices, labelled: Columns) -> list[Hashable]:
    """A value for each of these rows, which is equal where their features are."""
    if is_sparse(features):
        matrix = features[rows].sorted_indices()
        matrix.eliminate_zeros()
        pairs = np.column_stack([matrix.indices, matrix.data.astype(np.float64)])
        return [pairs[start:end].tobytes() for start, end in pairwise(matrix.indptr.tolist())]
    table = as_columns_like(take_rows(features, rows), labelled)
    # Adding 0 turns -0.0 into 0.0.
    numbers = np.nan_to_num(table.numbers + 0.0, nan=np.inf)
    words = [
        np.append(levels, np.array(None))[codes]
        for levels, codes in zip(table.levels, table.codes.T, strict=True)
    ]
    return list(zip(map(np.ndarray.tobytes, numbers), *words, *table.texts.T, strict=True))
