"""A pool's rows: kept as they were given in memory, and as Parquet files in a ledger."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from dataworth.campaign.records import PoolPart
from dataworth.campaign.rows.layout import (
    POOL,
    dropped_columns,
    in_campaign_layout,
    named_columns,
    needed_columns,
)
from dataworth.campaign.rows.store import LABEL, StoredRows, as_rows, damaged_rows, read_rows
from dataworth.measuring.data.frames import is_frame, is_sparse, joined_frames, take_rows
from dataworth.model.checks import Ints
from dataworth.model.errors import InputError
from dataworth.storage.order_ids import ORDER_ID

# A ledger's pool is written and read in parts of about this size, which bounds the memory that it takes.
_PART_BYTES = 32_000_000
# The cells as the file had them, for the columns in which reading changed them.
_WRITTEN = "dataworth written"


class Pool:
    """All the parts as one table. `options` are those of `measure`, and `id_column` identifies the rows."""

    def __init__(self, parts: Sequence[PoolPart], options: Mapping[str, Any], id_column: str | None) -> None:
        self.parts, self.options, self.id_column = parts, options, id_column
        self.size = sum(part.size for part in parts)

    def features(self, held: StoredRows) -> Any:
        """All the rows, in the container that `held` is measured in."""
        if len(self.parts) == 1 and _is_usable_as_given(features := self.parts[0].features, held):
            return features
        parts = (self.like(held, _rows_of(part)) for part in self.parts)
        if held.container == "sparse":
            return sparse.vstack([each.as_given()[0] for each in parts], format="csr")
        if held.container != "array":
            return replace(held, frame=joined_frames([each.frame for each in parts])).as_given()[0]
        whole, start = np.empty((self.size, *held.shape), bool), 0
        for each in parts:
            block = each.as_given()[0]
            whole = whole.astype(np.result_type(whole, block), copy=False)
            whole[start : (start := start + len(block))] = block
        return whole

    def rows(self, positions: Ints, held: StoredRows | None) -> StoredRows:
        """These rows, at least one, with the columns of `held` and no labels."""
        found = [self.like(held, _rows_of(part, places)) for part, places in self._split(positions)]
        return replace(found[0], frame=_in_order_of(positions, [each.frame for each in found]))

    def written(self, positions: Ints) -> pl.DataFrame:
        """These rows with the pool's own columns, and as text where they came from a text file."""
        frames = [_written_of(part, places) for part, places in self._split(positions)]
        return _in_order_of(positions, frames)

    def non_features(self, rows: StoredRows) -> list[str]:
        return [*named_columns(rows, self.options), *filter(None, [self.id_column])]

    def ids(self) -> pl.Series:
        assert self.id_column is not None
        return pl.concat(
            [ids_as_text(_written_of(part, only=self.id_column).to_series()) for part in self.parts]
        )

    def like(self, held: StoredRows | None, rows: StoredRows) -> StoredRows:
        """Rows of the pool in the layout of those owned. Rejects other columns by name."""
        target = self.parts[0].target if held is None else held.target
        frame = rows.frame.drop(rows.target, target, ORDER_ID, strict=False)
        if self.id_column not in (
            dropped_columns(rows, self.options) if held is None else held.frame.columns
        ):
            frame = frame.drop(self.id_column or [], strict=False)
        if held is not None:
            # The pool need not have a column that is not a feature, and may hold other kinds of value there.
            unused = set(dropped_columns(held, self.options)) - set(needed_columns(self.options))
            frame = frame.with_columns(_fitted(frame, held.frame[name]) for name in unused)
        rows = replace(rows, frame=frame.with_columns(pl.lit(None).alias(target)), target=target)
        return rows if held is None else in_campaign_layout(held, rows, self.options, POOL)

    def _split(self, positions: Ints) -> Iterator[tuple[PoolPart, Ints]]:
        start = 0
        for part in self.parts:
            inside = np.sort(positions[(positions >= start) & (positions < start + part.size)])
            if inside.size:
                yield part, inside - start
            start += part.size


def parts_for_file(part: PoolPart) -> list[PoolPart]:
    """Split a part into smaller ones. Each is converted to Parquet only when the ledger writes it."""
    sample = _rows_of(part, np.arange(min(part.size, 1000)), with_written=True).frame
    step = max(int(_PART_BYTES * sample.height / max(sample.estimated_size(), 1)), 1)
    parts = []
    for start in range(0, part.size, step):
        end = min(start + step, part.size)
        excluded = part.excluded[(part.excluded >= start) & (part.excluded < end)] - start
        rows = partial(_as_parquet, part, slice(start, end))
        parts.append(PoolPart(at=part.at, size=end - start, excluded=excluded, target=part.target, rows=rows))
    return parts


def ids_as_text(ids: pl.Series) -> pl.Series:
    """pandas turns whole numbers into floats as soon as one is missing."""
    text = ids.cast(pl.String).str.strip_chars()
    return text.str.strip_suffix(".0") if ids.dtype.is_float() else text


def _as_parquet(part: PoolPart, places: slice) -> bytes:
    return _rows_of(part, places, with_written=True).to_parquet()


def _rows_of(part: PoolPart, places: Ints | slice = slice(None), *, with_written: bool = False) -> StoredRows:
    if part.features is None:
        assert callable(part.rows)
        rows = read_rows([part.rows()], without=None if with_written else _WRITTEN)
        if len(rows) != part.size:
            raise damaged_rows(f"a part of the pool has {len(rows):,} rows, and not {part.size:,}")
        return replace(rows, frame=rows.frame[places])
    features = take_rows(part.features, places)
    rows = as_rows(features, np.full(features.shape[0], np.nan))
    if with_written and part.written is not None:
        written = part.written[places]
        changed = [each for each in written if not each.equals(rows.frame[each.name], check_dtypes=True)]
        if changed:
            return replace(rows, frame=rows.frame.with_columns(pl.DataFrame(changed).to_struct(_WRITTEN)))
    return rows


def _written_of(
    part: PoolPart, places: Ints | slice = slice(None), *, only: str | None = None
) -> pl.DataFrame:
    if only is not None and part.features is not None:
        # The other columns of a pandas frame would be copied for nothing.
        part = replace(
            part,
            features=part.features[[only]],
            written=None if part.written is None else part.written[[only]],
        )
    rows = _rows_of(part, places, with_written=True)
    if not rows.is_table:
        raise InputError(
            "This pool is not a table with named columns, so there is no file to label. Take the rows from "
            "the order's pool_rows."
        )
    frame = rows.frame.drop(LABEL, _WRITTEN, strict=False)
    if isinstance(rows.frame.schema.get(_WRITTEN), pl.Struct):
        frame = frame.with_columns(rows.frame[_WRITTEN].struct.unnest())
    if only is not None and only not in frame.columns:
        raise damaged_rows(f"the pool lacks its column of ids, {only!r}")
    return frame if only is None else frame[[only]]


def _in_order_of(positions: Ints, frames: list[pl.DataFrame]) -> pl.DataFrame:
    """The frames have the rows at the sorted positions. Parts may differ in columns that are not features."""
    same_columns = all(frame.columns == frames[0].columns for frame in frames)
    joined: pl.DataFrame = (
        joined_frames(frames) if same_columns else pl.concat(frames, how="diagonal_relaxed")
    )
    return joined[np.argsort(np.argsort(positions, kind="stable"))]


def _fitted(frame: pl.DataFrame, like: pl.Series) -> pl.Expr:
    if (kind := frame.schema.get(like.name)) == like.dtype:
        return pl.col(like.name)
    if kind is None or kind.is_nested() or like.dtype.is_nested() or like.dtype.is_temporal():
        return pl.lit(None).alias(like.name)
    return (
        pl.col(like.name).cast(pl.String).cast(like.dtype, strict=False)
        if like.dtype != pl.Boolean
        else pl.lit(None).alias(like.name)
    )


def _is_usable_as_given(features: Any, held: StoredRows) -> bool:
    """Whether the pool needs no conversion. A polars frame is always converted, which copies nothing."""
    if is_sparse(features) or isinstance(features, np.ndarray):
        return True
    if held.container != "pandas" or not is_frame(features) or isinstance(features, pl.DataFrame):
        return False
    like = replace(held, frame=held.frame.head(1)).as_given()[0]
    kinds = [str(each.dtype) for _, each in features.items()]
    is_alike = list(features.columns) == list(like.columns) and kinds == list(map(str, like.dtypes))
    return is_alike and "category" not in kinds
