"""A linear model on words, word pairs and character n-grams.

Each text is counted once, into hashed columns, which depend on no other row. Which of them are used, and
their weights, are learned in each fit from its training rows.
"""

import re
import threading
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp, softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from dataworth.measuring.data.columns import UNSPACED, Columns, Kind, as_columns
from dataworth.measuring.data.frames import RowIndices, Values
from dataworth.measuring.learners.encoding import OTHER_COLUMNS_WEIGHT, Encoder
from dataworth.model.checks import Floats

_TOKEN = re.compile(f"[{UNSPACED}]|[^\\W{UNSPACED}]+|\\S")
_HASHER = FeatureHasher(2**20, input_type="string", alternate_sign=False, dtype=np.float32)
NGRAM_LENGTHS = (2, 4)
# A long text has enough words, and all its n-grams would take several times the memory.
MOST_NGRAM_WORDS = 60
_CALIBRATION_FOLDS = 3
# liblinear shuffles with one generator for the whole process, so fits in threads would disturb each other.
_liblinear = threading.Lock()


@dataclass(frozen=True)
class Tokens:
    """A table whose text columns have each become two matrices: of words and pairs, and of n-grams."""

    counts: tuple[Any, ...]
    others: Columns

    @property
    def shape(self) -> tuple[int, int]:
        return self.others.shape

    def __getitem__(self, rows: RowIndices) -> "Tokens":
        return Tokens(tuple(each[rows] for each in self.counts), self.others[rows])


def tokenise(features: Any, kinds: tuple[Kind, ...] | None = None) -> Tokens:
    if isinstance(features, Tokens):
        return features
    table = as_columns(features, kinds)
    counts = tuple(each for texts in table.texts.T for each in _count(texts))
    return Tokens(counts, replace(table, texts=table.texts[:, :0]))


def _count(texts: Values) -> tuple[Any, Any]:
    """The counts of words and word pairs, and of character n-grams, each as 1 + log(count)."""
    tokens = [_TOKEN.findall(text.lower()) or [""] for text in texts]
    words = _HASHER.transform([*each, *map(" ".join, pairwise(["", *each]))] for each in tokens)
    # Each distinct word is split into n-grams once. A matrix product then sums them for each text.
    counter = CountVectorizer(analyzer=lambda each: each[:MOST_NGRAM_WORDS], dtype=np.float32)
    ngrams = counter.fit_transform(tokens) @ _HASHER.transform(map(_ngrams, counter.get_feature_names_out()))
    for counts in (words, ngrams):
        counts.sort_indices()
        counts.data = 1 + np.log(counts.data)
    return words, ngrams


def _ngrams(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[at : at + length] for length in NGRAM_LENGTHS for at in range(len(padded) - length + 1)]


class _TfIdf:
    def __init__(self, counts: Any) -> None:
        self.kept, texts = np.unique(counts.indices, return_counts=True)
        self.weights = 1 + np.log((1 + counts.shape[0]) / (1 + texts))

    def __call__(self, counts: Any) -> Any:
        if not self.kept.size:
            return sparse.csr_matrix((counts.shape[0], 1))
        kept = counts[:, self.kept]
        kept.data = kept.data * self.weights[kept.indices]
        return normalize(kept, copy=False)


class _TextModel(BaseEstimator):  # type: ignore[misc]
    def _fit_encoding(self, table: Tokens) -> Any:
        self.kinds_ = table.others.kinds
        self.tf_idfs_ = [_TfIdf(counts) for counts in table.counts]
        has_others = any(kind != "text" for kind in self.kinds_)
        self.encoder_ = Encoder(table.others, None, "indicators", dense=False) if has_others else None
        return self._encode(table)

    def _encode(self, features: Any) -> Any:
        table = tokenise(features, self.kinds_)
        parts = [tf_idf(counts) for tf_idf, counts in zip(self.tf_idfs_, table.counts, strict=True)]
        if self.encoder_ is not None:
            parts.append(sparse.csr_matrix(self.encoder_(table.others)) * OTHER_COLUMNS_WEIGHT)
        return sparse.hstack(parts, format="csr")

    def predict(self, X: Any) -> Any:
        return self.model_.predict(self._encode(X))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


class TextRegressor(RegressorMixin, _TextModel):  # type: ignore[misc]
    """Ridge regression."""

    def __init__(self, alpha: float = 2.0) -> None:
        self.alpha = alpha

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.model_ = Ridge(self.alpha).fit(self._fit_encoding(tokenise(X)), y, sample_weight=sample_weight)
        return self


class TextClassifier(ClassifierMixin, _TextModel):  # type: ignore[misc]
    """A linear support vector machine. Probabilities take three more fits, made when first asked for."""

    def __init__(self, C: float = 0.5, random_state: int | None = None) -> None:
        self.C = C
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        features, y = self._fit_encoding(tokenise(X)), np.asarray(y)
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
        self.model_ = self._fitted(features, y, weights)
        self.classes_, self.training_ = self.model_.classes_, (features, y, weights)
        self.calibration_: tuple[float, float] | None = None
        return self

    def decision_function(self, X: Any) -> Any:
        return self.model_.decision_function(self._encode(X))

    def predict_proba(self, X: Any) -> Any:
        slope, offset = self.calibration_ = self.calibration_ or self._calibrate()
        logits = slope * self.decision_function(X) + offset
        return softmax(np.c_[np.zeros_like(logits), logits] if logits.ndim == 1 else logits, axis=1)

    def _fitted(self, features: Any, y: Values, weights: Floats) -> LinearSVC:
        # A finer tolerance takes several times as long, and gives the same loss.
        model = LinearSVC(C=self.C, tol=0.5, dual=True, random_state=self.random_state)
        with _liblinear:
            return model.fit(features, y, sample_weight=weights)

    def _calibrate(self) -> tuple[float, float]:
        """The slope and offset that turn held-out scores into log odds."""
        features, y, weights = self.training_
        codes = np.searchsorted(self.classes_, y)
        # The only row of a class is never held out, so that every fit has every class.
        by_class = np.argsort(codes, kind="stable")
        by_class = by_class[np.bincount(codes)[codes[by_class]] > 1]
        folds = [fold for at in range(_CALIBRATION_FOLDS) if (fold := by_class[at::_CALIBRATION_FOLDS]).size]
        if not folds:
            return 1.0, 0.0
        scores = []
        for fold in folds:
            rest = np.setdiff1d(np.arange(len(y)), fold)
            scores.append(
                self._fitted(features[rest], y[rest], weights[rest]).decision_function(features[fold])
            )
        held_out = np.concatenate(folds)
        calibrate = _platt_scaling if len(self.classes_) == 2 else _temperature_scaling
        return calibrate(np.concatenate(scores), codes[held_out], weights[held_out])


def _platt_scaling(scores: Floats, codes: Values, weights: Floats) -> tuple[float, float]:
    # A dummy row of each class keeps the fit defined when few rows were held out.
    model = LogisticRegression(C=10).fit(
        np.append(scores, [-1, 1])[:, None], np.append(codes, [0, 1]), np.append(weights, [1, 1])
    )
    return model.coef_[0, 0], model.intercept_[0]


def _temperature_scaling(scores: Floats, codes: Values, weights: Floats) -> tuple[float, float]:
    true_scores = scores[np.arange(len(codes)), codes]

    def log_loss(slope: float) -> float:
        return float(weights @ (logsumexp(slope * scores, axis=1) - slope * true_scores) + slope**2 / 20)

    return minimize_scalar(log_loss, bounds=(0.01, 20), options={"xatol": 0.01}).x, 0.0
