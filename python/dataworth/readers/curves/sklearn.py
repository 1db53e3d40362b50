"""Making a curve from what scikit-learn's `learning_curve` returns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dataworth.model.checks import Floats, as_counts, as_floats
from dataworth.model.curve import Curve, FailedFit
from dataworth.model.errors import InputError
from dataworth.model.losses import (
    TOLERANCE,
    ScorerLoss,
    is_root_of_mean,
    named_scorer,
    pooled_roots,
    score_of_example,
    scorer_loss,
)
from dataworth.readers.curves import column_names
from dataworth.readers.curves.losses import complement


def from_learning_curve(
    result: Sequence[ArrayLike],
    *,
    scoring: str | Callable[..., Any] | None = None,
    owned: int | None = None,
    eval_rows: int | None = None,
) -> Curve:
    """Make a curve from the result of scikit-learn's `learning_curve`.

    Pass `shuffle=True` to `learning_curve`. Otherwise it trains on the first rows, in their order.

    Args:
        result: The whole tuple that `sklearn.model_selection.learning_curve` returned: the sizes, the
            training scores and the test scores, and optionally the fit and score times.
        scoring: The scorer, or its name, that you passed to `learning_curve`. The default is "accuracy". If
            you used the default score of a regressor, pass "r2".
        owned: The number of examples that you own, which is usually `len(X)`. The default is the largest
            training size, which does not count the test rows.
        eval_rows: The number of test rows that each fit was scored on.

    Returns:
        A `Curve` with one entry for each size and split. Fits with a score of NaN are in its `failures`.

    Raises:
        InputError: If the scores do not match `scoring`, or if every fit failed.

    Example:
        >>> result = learning_curve(GaussianNB(), X, y, shuffle=True, random_state=0)
        >>> curve = dw.from_learning_curve(result, owned=len(X))
    """
    if not isinstance(result, Sequence) or len(result) not in (3, 5):
        raise InputError("Pass everything that learning_curve returns, as one tuple of three or five arrays.")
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
    has_train = np.isfinite(train[scored]).all()
    loss = _loss_of(scoring, np.append(test[scored], train[scored] if has_train else []))

    def losses(scores: Floats) -> Floats:
        found = np.maximum(complement(scores), 0) if loss.form == "1 - score" else loss.of(scores)
        return pooled_roots(n[scored], found) if loss.is_root else found

    return Curve(
        n[scored],
        losses(test[scored]),
        metric=loss.name,
        split=split[scored],
        train_error=losses(train[scored]) if has_train else None,
        fit_seconds=times[0][scored] if times else None,
        eval_rows=eval_rows,
        owned=owned,
        failures=[
            FailedFit(size, fold, "scikit-learn gave no score")
            for size, fold in zip(n[~scored].tolist(), split[~scored].tolist(), strict=True)
        ],
    )


def _loss_of(scoring: Any, scores: Floats) -> ScorerLoss:
    if scoring is None and not 0 <= scores.min() <= scores.max() <= 1:
        raise InputError(
            f"The scores range from {scores.min():g} to {scores.max():g}, so they are not accuracies. Name "
            "the scorer, as in scoring='r2' or scoring='neg_mean_squared_error'."
        )
    scoring = "accuracy" if scoring is None else scoring
    if not (isinstance(scoring, str) or callable(scoring)):
        raise InputError(f"scoring must be a scorer or its name, such as 'f1', not {scoring!r:.60}.")
    scorer = named_scorer(scoring) if isinstance(scoring, str) else scoring
    if scorer is None:
        loss = _loss_by_name(scoring, scores)
    else:
        loss, labels = scorer_loss(scorer), np.array([0.0, 1.0, 1.0, 0.0])
        perfect = score_of_example(scorer, labels, labels) if loss.form is None else None
        loss = loss.settled(scorer, scores, perfect)
    if loss.form is None:
        raise InputError(
            "No score is above 0, and the scorer's best value could not be found. Name it instead: "
            "scoring='r2' for R², or a name such as 'neg_loss' for a negated loss."
        )
    if loss.form in ("1 - score", "-score") and scores.max() > (loss.form == "1 - score") + TOLERANCE:
        raise _mismatch(scoring, scores)
    return loss


def _loss_by_name(name: str, scores: Floats) -> ScorerLoss:
    """The loss for a name that scikit-learn does not know, such as "acc" or "neg_pinball"."""
    negated, known = name.startswith("neg_"), column_names.quantity(name)
    if not negated and known is not None and not known.is_score:
        raise _mismatch(name, scores)
    exact = known is not None and not known.is_generic and "median" not in name
    metric = known.metric if known and exact else name.removeprefix("neg_") if negated else f"1-{name}"
    return ScorerLoss(metric, "-score" if negated else "1 - score", is_root_of_mean(metric))


def _mismatch(scoring: Any, scores: Floats) -> InputError:
    return InputError(
        f"The scores reach {scores.max():g}, which does not fit scoring={scoring!r:.60}. Pass the same "
        "scorer as you passed to learning_curve. The name of a negated loss starts with 'neg_', and any "
        "other score is at most 1."
    )
