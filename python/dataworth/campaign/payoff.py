"""The realised savings of a campaign's orders and corrections."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dataworth.campaign.books import Books, expectation_at
from dataworth.campaign.labels.sources import representative_rows, trusted_rows, values_before
from dataworth.campaign.records import OUTSIDE, Correction, Delivery, Order, plain
from dataworth.model.checks import Floats, Ints
from dataworth.model.costs import Costs
from dataworth.model.curve import LEAST_RANDOM_ROWS, Curve
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.notice import Notice
from dataworth.model.wording import Interval, counted

if TYPE_CHECKING:
    from dataworth.measuring.experiment import Experiment
    from dataworth.measuring.learners.trainers import Trainer

_LEVEL = 0.9
# Cross-validation shows the noise from the test rows, but only part of that from the training rows.
_TRAINING_NOISE = 1.15
# The relative uncertainty of the forecast's adjustment from the size that was trained on to the size owned.
_STEP_UNCERTAINTY = 0.5
_NOT_RESCORED = (
    "The campaign does not hold the rows, so these losses are read from its latest curve, and the "
    "intervals are rough. To improve them, measure the curve on one test set with several seeds, at the "
    "sizes that you owned before each order."
)


@dataclass(frozen=True, kw_only=True)
class RealisedSaving:
    """The measured result of one order, one correction, or a whole campaign.

    Savings are net of `spent`, and are None if errors have no price.

    Attributes:
        order: The number of the order. It is None for a correction, for examples that arrived without an
            order, and for the total.
        correction: The number of the correction, if this is the result of correcting labels.
        examples: The number of examples that arrived.
        spent: The money paid.
        error_before: The loss of the model before these examples or corrections.
        error_after: The loss of the model after them.
        gain_interval: The 90% interval of the fall in the loss. It is None for a curve that was measured
            elsewhere and gives no measure of its noise.
        saving: The realised saving over all predictions, at the current prices.
        saving_interval: The 90% interval of `saving`, or None.
        promised: The saving that was forecast when the order was placed, or None if there was no forecast.
        promised_interval: The 90% interval of `promised`. Only a single order has one.
    """

    order: int | None
    correction: int | None = None
    examples: int
    spent: float
    error_before: float
    error_after: float
    gain_interval: Interval | None
    saving: float | None
    saving_interval: Interval | None
    promised: float | None
    promised_interval: Interval | None


@dataclass(frozen=True, kw_only=True)
class Payoff:
    """The realised savings of a campaign, as `Campaign.payoff` returns them.

    Attributes:
        orders: The result of each order and each correction that changed the data or cost money, oldest
            first. They add up to `total`.
        total: The result of the whole campaign, compared with the examples that it started with. Its `spent`
            is all the money that the campaign has paid.
        metric: The name of the loss.
        scoring_rows: The number of test rows, or None if the errors were measured elsewhere.
        costs: The current prices.
        warnings: Anything that limits these figures.
    """

    orders: tuple[RealisedSaving, ...]
    total: RealisedSaving
    metric: str
    scoring_rows: int | None
    costs: Costs = field(repr=False)
    warnings: tuple[Notice, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain JSON types, as `--json` prints it."""
        return dict(plain(self))

    def __str__(self) -> str:
        from dataworth.report.text.payoff import payoff_text

        return payoff_text(self)


class _Step(NamedTuple):
    """One line of the payoff: an order, a correction, or the part of a delivery that had no order."""

    record: Order | Delivery | Correction
    at: datetime
    examples: int
    spent: float

    @property
    def changes_the_model(self) -> bool:
        return bool(self.record.changed if isinstance(self.record, Correction) else self.examples)


class _Scores(NamedTuple):
    """The loss of each model, first the one before any step, in several independent trials.

    Attributes:
        losses: A row for each model, and a column for each trial.
        weights: The weight of each trial.
        trained_on: The size that each model was in fact trained on.
        unseen_variance: A variance that the trials do not show, for each model.
        is_mean: Whether the trials are parts of one test, and not repeats of it.
    """

    losses: Floats
    weights: Floats
    trained_on: Floats
    unseen_variance: Floats
    is_mean: bool


def payoff_of(books: Books, forecast: Forecast, experiment: Experiment | None) -> Payoff:
    """Retrain the models with `experiment`. If it is None, read their losses from the latest curve."""
    steps, costs, curve = _steps(books), books.terms[-1].costs, forecast.curve
    added = np.array([0, *(step.examples for step in steps)])
    sizes = (books.owned - added.sum() + added.cumsum()).astype(np.float64)
    notices = [
        *_price_notices(books),
        *_short_order_notices(books),
        *_correction_notices(books, experiment),
        *(each for each in curve.warnings if each.serious),
    ]
    scoring_rows = None
    if experiment is None:
        scores = _scores_from_curve(curve, sizes)
        notices.append(Notice("not-rescored", _NOT_RESCORED))
    else:
        scores, scoring_rows = _scores_from_rows(books, experiment, steps, sizes)
    to_size = forecast.error(np.maximum(sizes, 1)) - forecast.error(np.maximum(scores.trained_on, 1))
    seconds = forecast.cpu_seconds(sizes) if costs.per_cpu_second else np.zeros(sizes.size)

    def between(first: int, last: int, record: Order | Delivery | Correction | None) -> RealisedSaving:
        part = steps[first:last]
        before, after = np.maximum(scores.losses[[first, last]] @ scores.weights + to_size[[first, last]], 0)
        spent, gain = sum(step.spent for step in part), before - after
        is_changed = any(step.changes_the_model for step in part)
        margin = _margin(scores, first, last, to_size[first] - to_size[last]) if is_changed else 0
        interval = None if margin is None else (float(gain - margin), float(gain + margin))
        outlay = spent + costs.per_cpu_second * (seconds[last] - seconds[first])

        def saving_from(gain: float) -> float:
            return float(costs.stake * gain - outlay)

        saving_interval = None
        if interval and costs.prices_errors:
            saving_interval = saving_from(interval[0]), saving_from(interval[1])
        promised, promised_interval = _promised(books, part)
        return RealisedSaving(
            order=record.number if isinstance(record, Order) else None,
            correction=record.number if isinstance(record, Correction) else None,
            examples=sum(step.examples for step in part),
            spent=spent,
            error_before=float(before),
            error_after=float(after),
            gain_interval=interval,
            saving=saving_from(gain) if costs.prices_errors else None,
            saving_interval=saving_interval,
            promised=promised,
            promised_interval=promised_interval,
        )

    total = between(0, len(steps), None)
    if scoring_rows is not None and books.setup.rows is None:
        notices += _wide_interval_notices(total, scoring_rows)
    return Payoff(
        orders=tuple(between(k, k + 1, step.record) for k, step in enumerate(steps)),
        total=total,
        metric=curve.metric,
        scoring_rows=scoring_rows,
        costs=costs,
        warnings=tuple(notices),
    )


def check_has_bought(books: Books) -> None:
    if not any(step.examples or isinstance(step.record, Correction) for step in _steps(books)):
        raise InputError("The campaign has not bought anything yet. Add a delivery first.")


def _steps(books: Books) -> list[_Step]:
    """The steps that changed the data or cost money. An order is dated by its first delivery."""
    first_delivered: dict[int, datetime] = {}
    unordered = []
    for delivery in (each for each in books.deliveries if each.number):
        by_order = books.examples_by_order(delivery)
        first_delivered = dict.fromkeys(by_order, delivery.at) | first_delivered
        if extra := delivery.examples - sum(by_order.values()):
            unordered.append(_Step(delivery, delivery.at, extra, delivery.paid * extra / delivery.examples))
    orders = [
        _Step(each, first_delivered.get(each.number, each.at), each.delivered, each.spent)
        for each in books.orders
    ]
    corrections = [_Step(each, each.at, 0, each.paid) for each in books.corrections]
    steps = (step for step in (*orders, *unordered, *corrections) if step.changes_the_model or step.spent)
    return sorted(steps, key=lambda step: step.at)


def _scores_from_rows(
    books: Books, experiment: Experiment, steps: Sequence[_Step], sizes: Floats
) -> tuple[_Scores, int]:
    """The scores, and the number of test rows."""
    from dataworth.measuring.learners.trainers import Trainer
    from dataworth.measuring.paired import Model, paired_losses

    data, [trainer] = experiment.data, experiment.work.trainers
    assert isinstance(trainer, Trainer)
    step_of = np.concatenate([_step_numbers(books, steps, each) for each in books.deliveries])
    rows = data.fixed_test if data.fixed_test.size else _scoring_rows(books, data.rounds)
    # Model k follows step k. It is trained only if it has rows, and differs from model k - 1.
    first = int(step_of.min())
    is_new = np.array([True, *(step.changes_the_model for step in steps[first:])])
    models = [
        Model(_before_corrections(trainer, steps[k:]), np.flatnonzero(step_of <= k))
        for k in (first + np.flatnonzero(is_new)).tolist()
    ]
    paired, model_of = paired_losses(experiment, models, rows), is_new.cumsum() - 1
    untrained = np.full((first, paired.weights.size), _baseline(books.curve) if first else 0.0)
    losses = np.vstack([untrained, paired.losses[model_of]])
    # Where two models agree on all n test rows, they may still differ on one new row in n.
    unseen = np.full(sizes.size, 1 / rows.size**2 if books.curve and books.curve.is_rate else 0.0)
    trained_on = sizes * np.append(np.ones(first), paired.kept[model_of])
    return _Scores(losses, paired.weights, trained_on, unseen, True), rows.size


def _before_corrections(trainer: Trainer, later: Sequence[_Step]) -> Trainer:
    """A trainer with the labels as they were before these steps. It is still scored on today's labels."""
    from dataworth.measuring.data.labels import Labels

    corrections = [step.record for step in later if isinstance(step.record, Correction)]
    labels = trainer.labels
    if not corrections or labels.values.ndim > 1:
        return trainer
    values = labels.values.copy()
    for correction in reversed(corrections):
        values[correction.positions] = values_before(correction, values, labels.classes)
    return replace(trainer, training_labels=Labels(values, labels.classes))


def _step_numbers(books: Books, steps: Sequence[_Step], delivery: Delivery) -> Ints:
    """For each row of the delivery, the number of its step, from 1. The initial rows have 0."""
    orders = np.full(delivery.row_count, delivery.order or 0)
    if delivery.order is not None and books.order(delivery.order).pool_rows is not None:
        from_pool = np.flatnonzero(delivery.pool_rows != OUTSIDE)
        orders[:], orders[from_pool] = 0, books.pool.order[delivery.pool_rows[from_pool]]
    numbers = np.zeros(orders.size, np.int64)
    for number, step in enumerate(steps, 1):
        if isinstance(step.record, Order):
            numbers[orders == step.record.number] = number
        elif step.record is delivery:
            numbers[orders == 0] = number
    return numbers


def _scoring_rows(books: Books, rounds: Ints | None) -> Ints:
    rows = np.flatnonzero(may_score := trusted_rows(books) & representative_rows(books, rounds))
    if rows.size < LEAST_RANDOM_ROWS and not may_score.all():
        raise InputError(
            f"Only {rows.size} of the labelled rows are a random sample, and chosen rows would give a "
            f"biased test. Add at least {LEAST_RANDOM_ROWS} labelled rows that were drawn at random."
        )
    return rows


def _baseline(curve: Curve | None) -> float:
    if curve is None or curve.baseline_error is None:
        raise InputError(
            "The campaign began with no examples, and the loss without a model is not known, so there is "
            "nothing to compare with. Give the curve a baseline_error."
        )
    return curve.baseline_error


def _scores_from_curve(curve: Curve, sizes: Floats) -> _Scores:
    """Each split that has every size is a trial. If there are fewer than two, use the mean curve."""
    splits = [] if curve.split is None else [curve.split == each for each in np.unique(curve.split)]
    trials = [
        [curve.error[in_split & (curve.n == size)].mean() for size in curve.sizes]
        for in_split in splits
        if np.isin(curve.sizes, curve.n[in_split]).all()
    ]
    trials = trials if len(trials) > 1 else [curve.mean_error.tolist()]
    trained_on = np.clip(sizes, curve.sizes[0], curve.sizes[-1])
    losses = np.transpose([np.interp(np.log(trained_on), np.log(curve.sizes), each) for each in trials])
    if (untrained := sizes == 0).any():
        losses[untrained], trained_on[untrained] = _baseline(curve), 0
    # Two models disagree on about as many rows as the worse one gets wrong.
    rows = np.mean(curve.eval_rows) if curve.is_rate and curve.eval_rows is not None else np.inf
    unseen = losses.mean(axis=1) / rows
    return _Scores(losses, np.full(len(trials), 1 / len(trials)), trained_on, unseen, False)


def _margin(scores: _Scores, first: int, last: int, step: float) -> float | None:
    """Half the width of the interval for the fall in the loss between two models."""
    from scipy.stats import norm, t

    gains, weights, trials = scores.losses[first] - scores.losses[last], scores.weights, scores.weights.size
    if trials < 2 and not scores.unseen_variance[first]:
        return None
    variance = norm.ppf((1 + _LEVEL) / 2) ** 2 * (
        scores.unseen_variance[first] + (_STEP_UNCERTAINTY * step) ** 2
    )
    if trials > 1:
        shares = (_TRAINING_NOISE * weights) ** 2 if scores.is_mean else weights
        spread = shares @ (gains - weights @ gains) ** 2 * trials / (trials - 1)
        variance += t.ppf((1 + _LEVEL) / 2, trials - 1) ** 2 * spread
    return float(np.sqrt(variance))


def _promised(books: Books, steps: Sequence[_Step]) -> tuple[float | None, Interval | None]:
    """The sum of what each order was forecast to save. Only a single order has an interval."""
    promises = [_promise(books, step.record) for step in steps if isinstance(step.record, Order)]
    savings = [saving for saving, _ in promises if saving is not None]
    if len(savings) < len(steps):
        return None, None
    return sum(savings), promises[0][1] if len(steps) == 1 else None


def _promise(books: Books, order: Order) -> tuple[float | None, Interval | None]:
    if order.plan is None:
        return None, None
    if "order_saving" in order.plan.fields:
        interval = order.plan.fields["order_saving_interval"]
        return order.plan.fields["order_saving"], interval and (interval[0], interval[1])
    # A ledger of format 1 has only the forecast.
    costs = [each.costs for each in books.terms if each.at <= order.at or each is books.terms[0]][-1]
    if not (order.outlook and costs.prices_errors):
        return None, None
    before, after = (expectation_at(order, size).expected for size in (order.owned, order.owned + order.size))
    return float(costs.stake * (before - after) - order.cost), None


def _wide_interval_notices(total: RealisedSaving, scoring_rows: int) -> list[Notice]:
    if total.saving_interval is None or not total.saving_interval[0] < 0 < total.saving_interval[1]:
        return []
    message = (
        f"With {counted(scoring_rows, 'test rows')}, the interval is too wide to say whether the data paid. "
        "Four times as many would roughly halve it. To get more, add rows that were drawn at random and have "
        "trusted labels. A new campaign can also start with a large, separate test set: --test FILE "
        "(measuring={'test': (X, y)} in Python)."
    )
    return [Notice("few-test-rows", message)]


def _correction_notices(books: Books, experiment: Experiment | None) -> list[Notice]:
    labels = experiment.data.labels if experiment and books.corrections else None
    if labels is None or labels.values.ndim == 1:
        return []
    message = (
        "The rows have several labels each, so every model was trained with the corrected labels. The cost "
        "of the corrections is counted, but their gain is not."
    )
    return [Notice("corrections-left-out", message)]


def _short_order_notices(books: Books) -> list[Notice]:
    return [
        Notice(
            "part-delivered",
            f"Only {order.delivered:,} of the {order.size:,} examples of order {order.number} have arrived, "
            "but its promised saving is for the whole order.",
        )
        for order in books.orders
        if 0 < order.delivered < order.size and _promise(books, order)[0] is not None
    ]


def _price_notices(books: Books) -> list[Notice]:
    stakes = {each.costs.stake for each in books.terms if each.costs.prices_errors}
    if len(stakes) < 2:
        return []
    message = (
        "The price of errors changed during the campaign. Realised savings use the current prices. "
        "Promised savings use the prices at the time of each order."
    )
    return [Notice("prices-changed", message)]
