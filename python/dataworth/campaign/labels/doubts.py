"""Finds the doubtful labels owned, and weighs checking them against buying new rows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from dataworth.campaign.books import Books
from dataworth.campaign.labels.noise import DRAWS, TRUSTED, chances_of_error, log_odds_of_error
from dataworth.campaign.labels.recheck import SURE, Recheck
from dataworth.campaign.labels.sources import rows_from_source, untested_supplier, values_before
from dataworth.measuring.data.frames import Values
from dataworth.measuring.experiment import Experiment
from dataworth.measuring.learners.trainers import Trainer
from dataworth.measuring.request import Request
from dataworth.measuring.running.process_state import one_thread, recorded_warnings
from dataworth.measuring.sampling.splits import DEFAULT_FOLDS, make_splits
from dataworth.model.checks import Bools, Floats, Ints
from dataworth.model.errors import InputError
from dataworth.model.forecast import Forecast
from dataworth.model.notice import Notice
from dataworth.model.wording import Interval
from dataworth.pools.confidence import class_scorer, explaining_training_failure
from dataworth.pools.forecast import PoolForecast

# This many checks show how often doubtful labels are wrong, to within about ten points.
FIRST_BATCH = 50
_COUNTS = 60
# Added before rounding down, because 0.3 / 0.1 is slightly below 3.
_ROUNDING = 1e-9
_LEAST_PROBABILITY = 0.003
_LEAST_RELIABILITY = 0.1
# The harm that errors do, as a multiple of that of random ones: the mean and the spread of its log.
_SEVERITY = (-0.2, 0.5)
# The Beta distribution of the share of that harm which more rows would not remove.
_SYSTEMATIC_SHARE = (1, 2)
# Any changed label moves the trained model a little, for better or worse.
_REFIT_NOISE = 2


class _Doubts(NamedTuple):
    """`chances` has a row for each draw, and `order` the unchecked rows, most doubtful first."""

    chances: Floats
    order: Ints
    suggested: Ints
    checked: int


def recheck_of(
    books: Books, experiment: Experiment, forecast: Forecast, price: float, count: int | None
) -> Recheck:
    """Without a `count`, it finds the number of checks that gains most over the other uses of the money."""
    labels, costs, limits = experiment.data.labels, books.terms[-1].costs, books.limits()
    if labels is None or labels.classes is None:
        raise InputError(
            "Doubtful labels can be found only for classification with one label for each row. Replace "
            "any that you know to be wrong with 'campaign correct' (correct() in Python)."
        )
    doubts = _find_doubts(books, experiment)
    if not (left := doubts.order.size):
        raise InputError("Every label has been checked, so there is none left to list.")
    counts = np.union1d(
        np.geomspace(min(10, left), left, _COUNTS).round().astype(int), min(FIRST_BATCH, left)
    )
    budget = books.status().budget_left
    affordable = left if budget is None or not price else int(budget / price + _ROUNDING)
    counts = np.unique(counts.clip(1, max(affordable, 1))) if count is None else np.array([min(count, left)])

    found = doubts.chances[:, doubts.order].cumsum(axis=1)
    gains = _gains(forecast, found[:, counts - 1], found[:, -1:], labels.classes.size, experiment.data.owned)
    spent, room = price * counts, np.inf if limits.available is None else limits.available - books.owned
    new_rows = np.minimum(spent / costs.base_price if costs.base_price else books.owned, room)
    buying = np.maximum(forecast.error(books.owned) - forecast.error(books.owned + new_rows), 0)
    to_beat = np.maximum(buying, _break_even_gain(books, forecast, spent))
    leads, chances = gains.mean(axis=0) - to_beat, np.mean(gains > to_beat, axis=0)
    at = int(leads.argmax())
    first_batch = int(np.searchsorted(counts, FIRST_BATCH).clip(max=counts.size - 1))
    if leads[at] <= 0:
        at = first_batch
    elif doubts.checked < FIRST_BATCH / 2 and chances[at] < SURE:
        at = min(at, first_batch)

    rows, gain, is_affordable = doubts.order[: counts[at]], gains[:, at], counts[at] <= affordable
    return Recheck(
        beats_buying=bool(leads[at] > 0 and is_affordable),
        chance=float(chances[at] * is_affordable),
        rows=rows,
        pool_rows=books.origins[rows],
        labels=tuple(labels[rows].tolist()),
        suggested=tuple(labels.classes[doubts.suggested[rows]].tolist()),
        chances=doubts.chances[:, rows].mean(axis=0),
        cost=float(spent[at]),
        wrong=float(found[:, rows.size - 1].mean()),
        wrong_interval=_interval(
            np.random.default_rng(0).binomial(rows.size, found[:, rows.size - 1] / rows.size)
        ),
        gain=float(gain.mean()),
        gain_interval=_interval(gain),
        saving=float(costs.stake * gain.mean() - spent[at]) if costs.prices_errors else None,
        saving_interval=_interval(costs.stake * gain - spent[at]) if costs.prices_errors else None,
        new_rows=int(np.broadcast_to(new_rows, counts.shape)[at] + _ROUNDING),
        buying_gain=float(np.broadcast_to(buying, counts.shape)[at]),
        checked=doubts.checked,
        metric=forecast.curve.metric,
        unit=books.unit,
        costs=costs,
        warnings=(
            *(each for each in forecast.warnings if each.serious),
            *untested_supplier(books),
            *_over_budget(is_affordable),
        ),
    )


def _over_budget(is_affordable: bool) -> list[Notice]:
    message = "What is left of the budget does not cover these checks."
    return [] if is_affordable else [Notice("over-budget", message)]


def _break_even_gain(books: Books, forecast: Forecast, spent: Floats) -> Floats:
    """The fall in the loss that would repay the money. Once a goal is met, none does."""
    terms = books.terms[-1]
    if terms.goal is not None:
        return np.full(spent.size, np.inf if forecast.error(books.owned) <= terms.goal.error else 0.0)
    return spent / terms.costs.stake if terms.costs.stake else np.full(spent.size, np.inf)


def _gains(forecast: Forecast, fixed: Floats, wrong: Floats, classes: int, rows: int) -> Floats:
    """The fall in the loss from correcting `fixed` of `wrong` labels."""
    curve, size = forecast.curve, float(forecast.curve.owned)
    if isinstance(forecast, PoolForecast):
        forecast, size = forecast.all_random(), forecast.equivalent_size(size)
    per_label = classes / (classes - 1) / rows
    reliability = np.maximum(1 - per_label * wrong, _LEAST_RELIABILITY)
    rng = np.random.default_rng(0)
    regained = np.log1p(per_label * fixed / reliability) * rng.lognormal(*_SEVERITY, (DRAWS, 1))
    bias = regained * rng.beta(*_SYSTEMATIC_SHARE, (DRAWS, 1))
    now, sizes = forecast.error(size), size * np.exp(2 * (regained - bias))
    undiluted = np.minimum(forecast.error(sizes.ravel()), now).reshape(sizes.shape)
    # Learnt errors pull the loss towards that of a constant answer, or of a guess.
    constant = max(curve.baseline_error or 0, now)
    worst = rng.uniform(constant, max(constant, (1 - 1 / classes) * (curve.metric == "error")), (DRAWS, 1))
    gains = now - np.maximum(undiluted - np.expm1(bias) * (worst - undiluted), 0)
    noise = rng.permutation(ndtri((np.arange(DRAWS) + 0.5) / DRAWS))[:, None]
    spread = _REFIT_NOISE * (np.sqrt(now) if curve.is_rate else now) * np.sqrt(fixed + 1) / rows
    return np.asarray(gains + noise * spread)


def _find_doubts(books: Books, experiment: Experiment) -> _Doubts:
    data = experiment.data
    assert data.labels is not None
    assert data.labels.classes is not None
    scores, labels = out_of_fold_scores(experiment), data.labels.values[: data.owned]
    sources = np.full(data.owned, TRUSTED)
    for number, supplier in enumerate(books.untrusted_suppliers, TRUSTED + 1):
        sources[rows_from_source(books, supplier)] = number
    delivered, is_checked, is_evidence = _checks(books, labels, data.labels.classes)
    log_odds = log_odds_of_error(scores, delivered, sources)
    chances = chances_of_error(log_odds, sources, is_evidence, delivered != labels)
    order = np.argsort(-chances.mean(axis=0), kind="stable")
    scores[np.arange(labels.size), labels] = -np.inf
    return _Doubts(chances, order[~is_checked[order]], scores.argmax(axis=1), int(is_evidence.sum()))


def _checks(books: Books, labels: Ints, classes: Values) -> tuple[Ints, Bools, Bools]:
    """The labels as delivered, the checked rows, and those of them that estimate the rate of errors."""
    delivered, is_checked, is_evidence = labels.copy(), *np.zeros((2, labels.size), dtype=bool)
    for correction in reversed(books.corrections):
        rows = correction.positions
        delivered[rows] = values_before(correction, labels, classes)
        # If every listed label was wrong, the number that were checked is unknown.
        is_checked[rows], is_evidence[rows] = True, correction.changed < correction.checked
    return delivered, is_checked, is_evidence


def out_of_fold_scores(experiment: Experiment) -> Floats:
    """Log probabilities, or the learner's other scores. A row that is in no test fold has zeros."""
    data, [trainer] = experiment.data, experiment.work.trainers
    assert isinstance(trainer, Trainer)
    assert trainer.labels.classes is not None
    owned = replace(
        data, labels=trainer.labels.first(data.owned), positions=data.positions[: data.owned], times=None
    )
    rng = np.random.default_rng(experiment.request.random_state)
    scores = np.zeros((data.owned, trainer.labels.classes.size))
    for fold in make_splits(owned, Request(X=None, repeats=1), most_folds=DEFAULT_FOLDS, rng=rng):
        with one_thread(), recorded_warnings(), explaining_training_failure(trainer, fold.train):
            scoring = trainer.scoring(trainer.train(0, fold.train), fold.test)
            scorer, method = class_scorer(scoring.model)
            scoring = scoring._replace(model=scorer)
            if method == "predict_proba":
                scores[fold.test] = np.log(scoring.per_class(method) + _LEAST_PROBABILITY)
            elif method is not None:
                scores[fold.test] = scoring.per_class(method)
            else:
                scores[fold.test, scoring.class_indices(scoring.predicted())] = 1
    return scores


def _interval(draws: Floats | Ints) -> Interval:
    low, high = np.quantile(draws, [0.05, 0.95]).tolist()
    return low, high
