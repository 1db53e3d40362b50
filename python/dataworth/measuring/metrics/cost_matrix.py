"""Mistakes that differ in cost: the loss is the mean cost of a prediction, under the cheapest decisions."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_like_dataframe

from dataworth.measuring.data.labels import Labels
from dataworth.measuring.metrics.losses import Metric, Scoring
from dataworth.measuring.request import Request
from dataworth.model import wording
from dataworth.model.checks import Floats, as_amount, as_amounts
from dataworth.model.errors import Argument, InputError
from dataworth.model.notice import THRESHOLD, Notice

COST_METRIC = "cost"
# The cost-based threshold is reported if it changes the cost by more than this share.
NOTABLE_CHANGE = 0.05
# A curve records this many prices, which is all of them for up to ten classes.
_MOST_DESCRIBED = 100


def cost_metric(labels: Labels, request: Request) -> Metric:
    matrix = cost_matrix_of(labels, request)
    if not (matrix.max(axis=1) > matrix.min(axis=1)).any():
        raise InputError(
            "No prediction costs more than another, so there is nothing to save. Check the costs."
        )
    return Metric(
        COST_METRIC,
        "classification",
        partial(_cost_at_best_decisions, matrix),
        methods=("predict_proba",),
        reference=partial(_cost_at_own_decisions, matrix),
        decision_rule=_rule(labels, matrix, request.positive),
    )


def mistake_costs(labels: Labels, request: Request) -> tuple[tuple[str, float], ...]:
    """The prices that are not 0, the highest first."""
    matrix, names, kinds = cost_matrix_of(labels, request), list(labels.class_counts or ()), {}
    if len(matrix) == 2:
        positive = labels.positive(request.positive)
        kinds = {(1 - positive, positive): "false alarm", (positive, 1 - positive): "miss"}
    highest = np.argsort(-matrix, axis=None, kind="stable")[: min(np.count_nonzero(matrix), _MOST_DESCRIBED)]
    described = []
    for true, predicted in (divmod(int(place), len(matrix)) for place in highest):
        case = f"{names[true]} predicted as {names[predicted]}"
        kind = f"{kinds[true, predicted]} ({case})" if (true, predicted) in kinds else f"case of {case}"
        described.append((kind, float(matrix[true, predicted])))
    return tuple(described)


def threshold_notices(
    learner: str, rule: str, *, n: Sequence[int], best: Sequence[float], plain: Sequence[float]
) -> list[Notice]:
    """Compare the saving from the cost-based threshold with the saving from the last doubling of the data."""
    sizes, costs, plain_costs = np.array(n), np.array(best), np.array(plain)
    top = sizes == sizes.max()
    with_rule, without = costs[top].mean(), plain_costs[top].mean()
    if abs(with_rule - without) <= NOTABLE_CHANGE * without:
        return []
    before, after = wording.loss(without, COST_METRIC), wording.loss(with_rule, COST_METRIC)
    if with_rule > without:
        message = (
            f"The probabilities of {learner} are poorly calibrated: decisions based on them cost {after} "
            f"per prediction, but its own decisions cost only {before}. The curve shows the higher cost. "
            "Calibrate it, or choose another learner."
        )
        return [Notice("poor-probabilities", message, serious=bool(with_rule > 1.25 * without))]
    half = sizes == sizes[np.argmin(np.abs(np.log(2 * sizes / sizes.max())))]
    gained = costs[half].mean() - with_rule
    beside = (
        f" That is more than was saved by growing from {sizes[half][0]:,} to {sizes.max():,} examples."
        if without - with_rule > gained and not half[top].any()
        else ""
    )
    # `free_step` reads the two costs and the rule back from these words.
    message = (
        f"The decision threshold alone cuts the cost of a prediction by {1 - with_rule / without:.0%}, from "
        f"{before} to {after}, with no new data.{beside} The curve assumes this change, so have {learner} "
        f"{rule}."
    )
    return [Notice(THRESHOLD, message)]


def cost_matrix_of(labels: Labels, request: Request) -> Floats:
    """A row for each true class, and a column for each predicted one."""
    count = len(labels.class_counts or ())
    matrix = 1 - np.eye(count)
    given = request.cost_matrix
    if given is None:
        if count != 2:
            raise InputError(
                Argument("fp_cost"),
                " and ",
                Argument("fn_cost"),
                f" need two classes, but there are {count}. Give a ",
                Argument("cost_matrix"),
                ".",
            )
        if request.fp_cost is None or request.fn_cost is None:
            other = "fp_cost" if request.fp_cost is None else "fn_cost"
            raise InputError(
                "The costs of both kinds of mistake are needed. Give ",
                Argument(other),
                " too.",
            )
        positive = labels.positive(request.positive)
        matrix[1 - positive, positive] = as_amount("fp_cost", request.fp_cost)
        matrix[positive, 1 - positive] = as_amount("fn_cost", request.fn_cost)
        return matrix
    if request.fp_cost is not None or request.fn_cost is not None:
        raise InputError(
            Argument("cost_matrix"),
            " already prices every mistake. Leave out ",
            Argument("fp_cost"),
            " and ",
            Argument("fn_cost"),
            ".",
        )
    if is_pandas_like_dataframe(given):
        given = given.to_dict("index")
    if isinstance(given, Mapping):
        return _from_mapping(labels, given)
    if (values := as_amounts("cost_matrix", given)).shape != matrix.shape:
        raise InputError(
            Argument("cost_matrix"),
            f" has shape {values.shape}, but there are {count} classes. Give a row for each true class and "
            "a column for each predicted one, in sorted order.",
        )
    return values


def _from_mapping(labels: Labels, given: Mapping[Any, Any]) -> Floats:
    names = list(labels.class_counts or ())
    matrix = np.where(np.eye(len(names)), 0.0, np.nan)
    for true, row in given.items():
        if not isinstance(row, Mapping):
            raise InputError(
                Argument("cost_matrix"),
                f"[{true!r}] is {row!r:.40}. Write it as {{true: {{predicted: cost}}}}.",
            )
        for predicted, cost in row.items():
            checked = as_amount(f"The cost of predicting {predicted} for {true}", cost)
            matrix[labels.index_of(true), labels.index_of(predicted)] = checked
    for true, predicted in np.argwhere(np.isnan(matrix))[:1]:
        raise InputError(
            Argument("cost_matrix"),
            f" has no cost of predicting {names[predicted]} for {names[true]}. Add it.",
        )
    return matrix


def _rule(labels: Labels, matrix: Floats, chosen: object) -> str:
    if len(matrix) == 2:
        positive = labels.positive(chosen)
        false_alarm = matrix[1 - positive, positive] - matrix[1 - positive, 1 - positive]
        miss = matrix[positive, 1 - positive] - matrix[positive, positive]
        if false_alarm > 0 and miss > 0:
            name = list(labels.class_counts or ())[positive]
            return f"predict {name} where its probability is above {false_alarm / (false_alarm + miss):.3g}"
    return "predict the class of lowest expected cost"


def _cost_at_best_decisions(matrix: Floats, scoring: Scoring) -> float:
    decisions = (scoring.per_class("predict_proba") @ matrix).argmin(axis=1)
    return scoring.mean(matrix[scoring.class_indices(scoring.truth), decisions])


def _cost_at_own_decisions(matrix: Floats, scoring: Scoring) -> float:
    return scoring.mean(
        matrix[scoring.class_indices(scoring.truth), scoring.class_indices(scoring.predicted())]
    )
