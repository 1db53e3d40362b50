"""Making a curve from what scikit-learn's `learning_curve` returns."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from dataworth.model.checks import Floats, as_counts, as_floats
from dataworth.model.curve import Curve, FailedFit
from dataworth.model.errors import InputError
from dataworth.readers.curves import column_names
from dataworth.readers.curves.losses import complement


def from_learning_curve(
    result: Sequence[ArrayLike],
    *,
    scoring: str | None = None,
    owned: int | None = None,
    eval_rows: int | None = None,
) -> Curve:
    """Make a curve from the tuple that `sklearn.model_selection.learning_curve` returns.

    Call that with `shuffle=True`: by default it trains on the first rows, in their order.

    Args:
        result: Sizes, training scores and test scores, and the two times if they were asked for.
        scoring: The scorer's name, as `learning_curve` was given it. By default "accuracy". A regressor's
            own score is "r2".
        owned: The rows of X. By default the largest size, which leaves out the rows that scored it.
        eval_rows: The rows that scored each fit.
    """
    if not isinstance(result, Sequence) or len(result) not in (3, 5):
        raise InputError("Give all that learning_curve returns, as one tuple of three or five arrays.")
    sizes = as_counts("The training sizes", result[0])
    train, test, *times = (as_floats("The scores", each) for each in result[1:])
    if (
        test.ndim != 2
        or sizes.shape != test.shape[:1]
        or any(each.shape != test.shape for each in (train, *times))
    ):
        raise InputError(
            f"There are {sizes.size} sizes, and test scores of shape {test.shape}. Give learning_curve's "
            "arrays as they are, with a row for each size and a column for each split."
        )
    n, split = np.meshgrid(sizes, np.arange(test.shape[1]), indexing="ij")
    if not (scored := np.isfinite(test)).any():
        raise InputError(
            "Every score is NaN, so every fit failed. Run learning_curve with error_score='raise'."
        )
    metric, errors = _losses(test[scored], scoring)
    return Curve(
        n[scored],
        errors,
        metric=metric,
        split=split[scored],
        train_error=_losses(train[scored], scoring)[1] if np.isfinite(train[scored]).all() else None,
        fit_seconds=times[0][scored] if times else None,
        eval_rows=eval_rows,
        owned=owned,
        failures=[
            FailedFit(size, fold, "scikit-learn gave no score")
            for size, fold in zip(n[~scored].tolist(), split[~scored].tolist(), strict=True)
        ],
    )


def _losses(scores: Floats, scoring: str | None) -> tuple[str, Floats]:
    if scoring is None and not 0 <= scores.min() <= scores.max() <= 1:
        raise InputError(
            f"The scores run from {scores.min():g} to {scores.max():g}, so they are no accuracies. "
            "Name the scorer, as in scoring='r2' or scoring='neg_mean_squared_error'."
        )
    name = "accuracy" if scoring is None else scoring
    if not isinstance(name, str):
        raise InputError(f"scoring must be a scorer's name, such as 'f1', not {name!r:.60}.")
    negated = name.startswith("neg_")
    known = column_names.quantity(name)
    if (scores.max() > 0) if negated else (scores.max() > 1 or (known is not None and not known.is_score)):
        raise InputError(
            f"The scores reach {scores.max():g}, which does not fit scoring={name!r}. Name the scorer as "
            "learning_curve was given it: a negated loss starts with 'neg_', and any other is at most 1."
        )
    exact = known is not None and not known.is_vague and "median" not in name
    metric = known.metric if known and exact else name.removeprefix("neg_") if negated else f"1-{name}"
    return metric, 0.0 - scores if negated else complement(scores)
