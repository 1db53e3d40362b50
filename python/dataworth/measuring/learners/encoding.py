"""Turns columns into the numbers that a model takes, learning only from the training rows."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.utils.metaestimators import available_if

from dataworth.measuring.data.columns import UNSPACED, Columns, as_columns
from dataworth.measuring.data.frames import Values, is_sparse
from dataworth.measuring.learners.estimators import input_tags
from dataworth.measuring.learners.metadata import fit_weighted
from dataworth.model.checks import Floats
from dataworth.model.protocols import Task

# "ranks" is for trees, "indicators" for linear models and kernels, and "counts" for non-negative inputs.
Style = Literal["ranks", "indicators", "counts"]

MOST_RANKED_LEVELS = 250
MOST_DENSE_LEVELS = 100
MOST_DENSE_INDICATORS = 150
MOST_DENSE_WORDS = 500
MOST_WORDS = 50_000
BINS = 10
# A text's vector has unit length, so standardised columns beside it are scaled down, or they would dominate.
OTHER_COLUMNS_WEIGHT = 0.3
_TOKEN = f"[{UNSPACED}]|[^\\W{UNSPACED}]{{2,}}"


class Encoder:
    """Numbers, categories and text side by side. With `dense`, wide parts keep their most common columns."""

    def __init__(self, train: Columns, targets: Any, style: Style, *, dense: bool) -> None:
        """`targets` has a row for each training row: an indicator per class, or the regression target."""
        self.numbers = _number_encoder(train.numbers, style, dense)
        self.texts = [_BagOfWords(texts, style, dense) for texts in train.texts.T]
        wide = bool(self.texts) or is_sparse(train.numbers)
        many_indicators = style == "counts" or sum(map(len, train.levels)) > MOST_DENSE_INDICATORS
        self.sparse = not dense and (wide or (style != "ranks" and many_indicators))
        self.categories = [
            _TargetRanks(codes, levels, targets)
            if style == "ranks"
            else _OneHot(codes, levels, MOST_DENSE_LEVELS if dense else MOST_WORDS, self.sparse)
            for codes, levels in zip(train.codes.T, train.levels, strict=True)
        ]

    def __call__(self, table: Columns) -> Any:
        parts = [self.numbers(table.numbers)]
        parts += [
            each(*pair) for each, *pair in zip(self.categories, table.codes.T, table.levels, strict=True)
        ]
        parts += [each(texts) for each, texts in zip(self.texts, table.texts.T, strict=True)]
        if not self.sparse:
            return np.hstack([part.toarray() if is_sparse(part) else part for part in parts])
        matrix = sparse.hstack([sparse.csr_matrix(part) for part in parts], format="csr")
        # Trees take no NaN in a sparse matrix, and neither they nor libsvm take 64-bit indices.
        return sparse.csr_matrix(
            (np.nan_to_num(matrix.data), matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)),
            shape=matrix.shape,
        )


def _number_encoder(numbers: Any, style: Style, dense: bool) -> Any:
    if is_sparse(numbers):
        return _SparseNumbers(numbers, style, dense)
    return {"ranks": _Unscaled, "indicators": _Standardised, "counts": _Binned}[style](numbers)


class _Unscaled:
    """Trees split on missing values themselves, but need a value in each column, within float32's range."""

    def __init__(self, numbers: Floats) -> None:
        self.empty = np.isnan(numbers).all(axis=0)

    def __call__(self, numbers: Floats) -> Floats:
        return np.where(self.empty, 0.0, np.clip(numbers, -1e30, 1e30))


class _Standardised:
    """A missing value becomes the mean, and is marked in a column of its own."""

    def __init__(self, numbers: Floats) -> None:
        missing = np.isnan(numbers)
        present = np.maximum(len(numbers) - missing.sum(axis=0), 1)
        self.marked = missing.any(axis=0)
        self.mean = np.nansum(numbers, axis=0) / present
        spread = np.sqrt(np.nansum((numbers - self.mean) ** 2, axis=0) / present)
        self.spread = np.where(spread > 1e-12 * np.abs(self.mean), spread, np.inf)

    def __call__(self, numbers: Floats) -> Floats:
        scaled = np.nan_to_num((numbers - self.mean) / self.spread)
        return np.hstack([scaled, np.isnan(numbers[:, self.marked])])


class _Binned:
    """An indicator for each bin between a column's quantiles, and one for missing."""

    def __init__(self, numbers: Floats) -> None:
        bins = int(np.clip(len(numbers) ** 0.5 / 2, 3, BINS))
        shares = np.arange(1, bins) / bins
        present = (column[~np.isnan(column)] for column in numbers.T)
        self.edges = [np.unique(np.quantile(column, shares)) if column.size else column for column in present]

    def __call__(self, numbers: Floats) -> Any:
        parts = [
            _one_hot(
                np.where(np.isnan(column), len(edges) + 1, np.searchsorted(edges, column)), len(edges) + 2
            )
            for column, edges in zip(numbers.T, self.edges, strict=True)
        ]
        return sparse.hstack(parts) if parts else numbers


class _SparseNumbers:
    def __init__(self, numbers: Any, style: Style, dense: bool) -> None:
        used = np.bincount(numbers.indices, minlength=numbers.shape[1])
        self.kept = np.sort(np.argsort(-used, kind="stable")[:MOST_DENSE_WORDS]) if dense else None
        largest = np.zeros(numbers.shape[1])
        np.fmax.at(largest, numbers.indices, np.abs(numbers.data))
        self.scale = np.where(largest > 0, largest, 1.0) if style == "indicators" else np.ones_like(largest)

    def __call__(self, numbers: Any) -> Any:
        data = np.nan_to_num(numbers.data / self.scale[numbers.indices], posinf=0, neginf=0)
        scaled = sparse.csr_matrix((data, numbers.indices, numbers.indptr), shape=numbers.shape)
        return scaled if self.kept is None else scaled[:, self.kept]


class Levels:
    """The most common levels of a category. Missing is one more level, and all the others are another."""

    def __init__(self, codes: NDArray[np.int32], levels: Values, *, most: int, least_rows: int) -> None:
        counts = np.bincount(codes[codes >= 0], minlength=len(levels))
        commonest = np.argsort(-counts, kind="stable")[:most]
        self.kept = levels[np.sort(commonest[counts[commonest] >= least_rows])]
        self.count = len(self.kept) + 2

    def __call__(self, codes: NDArray[np.int32], levels: Values) -> NDArray[np.intp]:
        slots = np.full(len(levels) + 1, self.count - 2)
        indices = np.searchsorted(levels, self.kept)
        known = np.append(levels, np.array(None))[indices] == self.kept
        slots[indices[known]] = np.flatnonzero(known)
        slots[-1] = self.count - 1
        return slots[codes]


class _OneHot:
    def __init__(self, codes: NDArray[np.int32], levels: Values, most: int, as_sparse: bool) -> None:
        self.as_sparse = as_sparse
        self.slots = Levels(codes, levels, most=most, least_rows=1 if len(levels) <= most else 2)

    def __call__(self, codes: NDArray[np.int32], levels: Values) -> Any:
        slots, width = self.slots(codes, levels), self.slots.count
        return _one_hot(slots, width) if self.as_sparse else np.eye(width)[slots]


class _TargetRanks:
    """Orders the levels by their mean target, so that one split can separate those that differ.

    With several classes the order follows the first principal component of the levels' class shares
    (Coppersmith, Hong and Hosking, 1999).
    """

    def __init__(self, codes: NDArray[np.int32], levels: Values, targets: Any) -> None:
        # With many levels, ranking the rare ones would overfit to their labels.
        seen = np.count_nonzero(np.bincount(codes + 1))
        self.slots = Levels(codes, levels, most=MOST_RANKED_LEVELS, least_rows=1 if seen <= 12 else 10)
        slots = self.slots(codes, levels)
        rows = np.bincount(slots, minlength=self.slots.count)[:, None]
        width = targets.shape[1]
        cells = np.repeat(slots, np.diff(targets.indptr)) * width + targets.indices
        sums = np.bincount(cells, targets.data, self.slots.count * width).reshape(-1, width)
        deviations = (sums - rows * sums.sum(axis=0) / len(codes)) / (rows + 1)
        direction = np.linalg.svd(deviations * np.sqrt(rows), full_matrices=False)[2][0]
        direction *= np.sign(direction[np.argmax(np.abs(direction).round(9))])
        self.ranks = np.argsort(np.argsort((deviations @ direction).round(12), kind="stable")).astype(
            np.float64
        )

    def __call__(self, codes: NDArray[np.int32], levels: Values) -> Floats:
        return self.ranks[self.slots(codes, levels)][:, None]


class _BagOfWords:
    def __init__(self, texts: Values, style: Style, dense: bool) -> None:
        most = MOST_DENSE_WORDS if dense else MOST_WORDS
        self.vectorizer = (
            TfidfVectorizer(token_pattern=_TOKEN, max_features=most, sublinear_tf=True)
            if style == "indicators"
            else CountVectorizer(token_pattern=_TOKEN, max_features=most)
        )
        try:
            self.vectorizer.fit(texts)
        except ValueError:  # These rows hold no word.
            self.vectorizer = None

    def __call__(self, texts: Values) -> Any:
        return np.zeros((len(texts), 1)) if self.vectorizer is None else self.vectorizer.transform(texts)


def _one_hot(slots: NDArray[np.intp], width: int) -> Any:
    rows = len(slots)
    return sparse.csr_matrix((np.ones(rows), slots, np.arange(rows + 1)), shape=(rows, width))


def _inner_has(method: str) -> Any:
    return available_if(lambda self: hasattr(self.estimator, method))


class Encoded(BaseEstimator):  # type: ignore[misc]
    """Fits the encoding on the training rows, and then `estimator` on the result."""

    forwards_groups = True

    def __init__(self, estimator: Any, *, task: Task, style: Style) -> None:
        self.estimator = estimator
        self.task = task
        self.style = style

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        table, y = as_columns(X), np.asarray(y)
        if y.ndim == 2:
            targets = sparse.csr_array(y / (np.abs(y).max() or 1))
        elif self.task == "classification":
            self.classes_, codes = np.unique(y, return_inverse=True)
            targets = sparse.csr_array((np.ones(len(y)), codes, np.arange(len(y) + 1)))
        else:
            targets = sparse.csr_array(y.astype(np.float64)[:, None] / (np.abs(y).max() or 1))
        self.kinds_ = table.kinds
        self.encoder_ = Encoder(table, targets, self.style, dense=not input_tags(self.estimator).sparse)
        self.estimator_ = clone(self.estimator, safe=False)
        fit_weighted(self.estimator_, self.encoder_(table), y, sample_weight, groups)
        if y.ndim == 2 and hasattr(self.estimator_, "classes_"):
            self.classes_ = self.estimator_.classes_
        return self

    def predict(self, X: Any) -> Any:
        return self.estimator_.predict(self._encode(X))

    @_inner_has("predict_proba")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Any:
        return self.estimator_.predict_proba(self._encode(X))

    @_inner_has("decision_function")  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> Any:
        return self.estimator_.decision_function(self._encode(X))

    @property
    def fit_seconds_(self) -> Any:
        return self.estimator_.fit_seconds_

    def _encode(self, features: Any) -> Any:
        return self.encoder_(as_columns(features, self.kinds_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier" if self.task == "classification" else "regressor"
        tags.input_tags.string = tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags
