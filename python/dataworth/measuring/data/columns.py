"""Any table as plain arrays: numbers, coded categories and free text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from narwhals.dependencies import is_polars_series
from numpy.typing import NDArray
from scipy import sparse

from dataworth.measuring.data.frames import (
    RowIndices,
    Values,
    as_values,
    each_column,
    factorize,
    is_frame,
    is_missing,
    is_sparse,
)
from dataworth.model.checks import Floats, Ints

Kind = Literal["number", "category", "text"]
_VECTOR_TYPES = (list, tuple, np.ndarray)

# Scripts with no spaces between words: Thai, kana and Chinese. Each character counts as a word.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff"
_WORD = re.compile(f"[{UNSPACED}]|[^\\s{UNSPACED}]+")
LEAST_TEXTS = 10
MOST_MULTI_WORD_LEVELS = 100
MOST_ANNOTATIONS = 10
WORDS_OF_A_SENTENCE = 8


@dataclass(frozen=True)
class Columns:
    """A table's features by kind. Nothing here was learned from labels, so all splits may share it.

    `numbers` has NaN for a missing value, and may be sparse. `codes` index `levels`, which are sorted, and
    have -1 for a missing value.
    """

    names: tuple[str, ...]
    kinds: tuple[Kind, ...]
    numbers: Any
    codes: NDArray[np.int32]
    levels: tuple[Values, ...]
    texts: NDArray[np.object_]

    @property
    def shape(self) -> tuple[int, int]:
        return self.numbers.shape[0], len(self.kinds)

    @property
    def all_numbers(self) -> bool:
        return not self.codes.shape[1] and not self.texts.shape[1]

    @property
    def has_missing_numbers(self) -> bool:
        return bool(np.isnan(self.numbers.data if is_sparse(self.numbers) else self.numbers).any())

    def names_of(self, kind: Kind) -> list[str]:
        return [name for name, each in zip(self.names, self.kinds, strict=True) if each == kind]

    def __getitem__(self, rows: RowIndices) -> "Columns":
        return replace(self, numbers=self.numbers[rows], codes=self.codes[rows], texts=self.texts[rows])


def as_columns(features: Any, kinds: tuple[Kind, ...] | None = None) -> Columns:
    """Split a frame or an array by kind of column. The kinds are inferred, unless they are given."""
    if isinstance(features, Columns):
        return features
    if is_sparse(features):
        return _only_numbers(sparse.csr_array(features, dtype=np.float64))
    if not is_frame(features):
        features = np.asarray(features)
        features = features.reshape(len(features), -1)
        if features.dtype.kind in "biuf":
            return _only_numbers(_finite(features.astype(np.float64, copy=False)))
    names, found, numbers, codes, levels, texts = [], [], [], [], [], []
    for position, (name, column) in enumerate(_expand_vectors(each_column(features))):
        values = as_values(column)
        kind = kinds[position] if kinds else None
        if kind == "number" or (kind is None and values.dtype != object and not _is_categorical(column)):
            kind = "number"
            numbers.append(_as_numbers(values))
        else:
            distinct, coded = factorize(values)
            distinct = np.array([str(level) for level in distinct], dtype=object)
            kind = kind or (
                "text" if _is_text(distinct, coded) and not _is_categorical(column) else "category"
            )
            if kind == "text":
                texts.append(np.append(distinct, "")[coded])
            else:
                order = np.argsort(distinct)
                codes.append(np.append(np.argsort(order), -1).astype(np.int32)[coded])
                levels.append(distinct[order])
        names.append(name)
        found.append(kind)
    rows = features.shape[0]
    return Columns(
        tuple(names),
        tuple(found),
        _finite(_column_stack(numbers, rows, np.float64)),
        _column_stack(codes, rows, np.int32),
        tuple(levels),
        _column_stack(texts, rows, object),
    )


def _only_numbers(numbers: Any) -> Columns:
    rows, width = numbers.shape
    names = tuple(str(position + 1) for position in range(width))
    kinds: tuple[Kind, ...] = ("number",)
    return Columns(
        names, kinds * width, numbers, np.empty((rows, 0), np.int32), (), np.empty((rows, 0), object)
    )


def _expand_vectors(columns: list[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """A column of equally long vectors, such as embeddings, becomes a column for each of their entries."""
    for name, column in columns:
        if not _is_nested(column):
            yield name, column
            continue
        cells = column.to_list() if is_polars_series(column) else column.tolist()
        rows = [row for row, cell in enumerate(cells) if not _is_empty(cell)]
        try:
            present = np.array([cells[row] for row in rows], dtype=np.float64).reshape(len(rows), -1)
        except (ValueError, TypeError):
            yield name, np.array([None if _is_empty(cell) else str(cell) for cell in cells], dtype=object)
        else:
            vectors = np.full((len(cells), present.shape[1]), np.nan)
            vectors[rows] = present
            yield from ((f"{name}[{index}]", entries) for index, entries in enumerate(vectors.T))


def _is_nested(column: Any) -> bool:
    if is_polars_series(column) and not column.dtype.is_object():
        return bool(column.dtype.is_nested())
    if getattr(column.dtype, "kind", "O") != "O":
        return False
    return isinstance(next((cell for cell in column if not _is_empty(cell)), None), _VECTOR_TYPES)


def _is_empty(cell: Any) -> bool:
    return not isinstance(cell, _VECTOR_TYPES) and is_missing(cell)


def _is_categorical(column: Any) -> bool:
    return str(column.dtype).lower().startswith(("categor", "enum"))


def _is_text(distinct: Values, codes: Ints) -> bool:
    """Whether the values have several words, and are too many, too rare or too long to be categories."""
    if len(distinct) < LEAST_TEXTS:
        return False
    words = np.mean([len(_WORD.findall(text)) for text in distinct[:: max(1, len(distinct) // 500)]])
    if len(distinct) > len(codes) / 2:
        return bool(words >= 2)
    # A text recurs once for each of its annotations.
    are_rare = np.bincount(codes[codes >= 0]).max() <= MOST_ANNOTATIONS
    return bool(words >= (3 if are_rare or len(distinct) > MOST_MULTI_WORD_LEVELS else WORDS_OF_A_SENTENCE))


def _as_numbers(values: Values) -> Floats:
    if values.dtype.kind in "mM":
        return np.where(
            np.isnat(values), np.nan, values.astype(f"{values.dtype.char}8[ms]").astype(np.float64)
        )
    return values.astype(np.float64)


def _finite(numbers: Floats) -> Floats:
    """Replace infinities with NaN, since no learner accepts them."""
    infinite = np.isinf(numbers)
    return np.where(infinite, np.nan, numbers) if infinite.any() else numbers


def _column_stack(columns: list[Any], rows: int, dtype: Any) -> NDArray[Any]:
    return np.column_stack(columns) if columns else np.empty((rows, 0), dtype)
