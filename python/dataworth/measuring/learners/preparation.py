"""The step of a learner that sees the rows once, without labels, before any fit."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from dataworth.measuring.data.columns import Kind, as_columns
from dataworth.measuring.data.dataset import Dataset
from dataworth.measuring.data.frames import is_sparse, take_rows
from dataworth.model.errors import DataworthError, PluginError


class Preparation:
    """A learner's `prepare`, for one data set. One whose `takes_columns` is true is given `Columns`."""

    def __init__(self, name: str, step: Any) -> None:
        self._name, self._step = name, step
        self._kinds: tuple[Kind, ...] | None = None

    def of_dataset(self, data: Dataset) -> Any:
        """All rows, prepared. A transformer is first fitted, on those outside a fixed test set."""
        features = data.features
        if getattr(self._step, "takes_columns", False):
            features, self._kinds = data.columns, data.columns.kinds
        if hasattr(self._step, "transform"):
            with self._explaining_failure():
                self._step = clone(self._step, safe=False)
                if hasattr(self._step, "fit_transform") and not data.fixed_test.size:
                    return self._checked(self._step.fit_transform(features), features)
                self._step.fit(take_rows(features, np.arange(data.owned)))
        return self(features)

    def __call__(self, features: Any) -> Any:
        """Prepare other rows, which are in the caller's own form."""
        given = features if self._kinds is None else as_columns(features, self._kinds)
        with self._explaining_failure():
            return self._checked(getattr(self._step, "transform", self._step)(given), features)

    def __reduce__(self) -> tuple[type[Self], tuple[str, None]]:
        # Workers get the prepared rows. The step may hold a large model, or one that cannot be copied.
        return type(self), (self._name, None)

    def _checked(self, prepared: Any, features: Any) -> Any:
        if isinstance(prepared, list | tuple):
            prepared = _as_array(prepared)
        if tuple(getattr(prepared, "shape", ()))[:1] != features.shape[:1]:
            gave = f"shape {prepared.shape}" if hasattr(prepared, "shape") else f"{prepared!r:.60}"
            raise PluginError(
                f"The learner {self._name!r} was given {features.shape[0]:,} rows to prepare, and returned "
                f"{gave}. It must return an array, a sparse matrix or a data frame, with a row for each."
            )
        return prepared.tocsr() if is_sparse(prepared) else prepared

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except DataworthError:
            raise
        except Exception as cause:
            quoted = textwrap.shorten(str(cause), 200, placeholder=" ...").removesuffix(".")
            raise PluginError(
                f"The learner {self._name!r} could not prepare the rows: {type(cause).__name__}: {quoted}. "
                "Fix that error, or choose another learner."
            ) from cause


def _as_array(rows: Any) -> Any:
    """Numbers as a matrix, and anything else, such as lists of tokens, as one object for each row."""
    cells = np.array(rows, dtype=object)
    if all(isinstance(cell, int | float | np.number) for cell in cells.flat):
        return np.array(rows)
    return np.fromiter(rows, dtype=object, count=len(rows))
