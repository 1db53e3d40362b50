"""Measures a pilot: trains on each supplier's labels, and tests on the trusted labels."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dataworth.measuring.data.frames import as_features, as_values, factorize, is_frame
from dataworth.measuring.data.labels import Labels
from dataworth.measuring.experiment import Experiment, prepare_experiment
from dataworth.measuring.learners import AUTO, BUILTIN_LEARNERS
from dataworth.measuring.learners.trainers import Trainer
from dataworth.measuring.measure import run_experiment
from dataworth.measuring.request import Request
from dataworth.measuring.running.process_state import one_thread, recorded_warnings
from dataworth.measuring.sampling.splits import DEFAULT_FOLDS
from dataworth.measuring.sampling.subsets import choose_sizes
from dataworth.model.checks import Bools, Floats
from dataworth.model.curve import Curve
from dataworth.model.errors import Argument, InputError
from dataworth.model.notice import Notice
from dataworth.suppliers.agreement import Sample
from dataworth.suppliers.offers import Supplier
from dataworth.suppliers.pilot import ENOUGH_TRUSTED_ROWS, Pilot, Trial
from dataworth.suppliers.votes import Votes, as_votes, columns_holding, vote_columns

_LEAST_TRUSTED_ROWS = 20


@dataclass(frozen=True)
class _Source:
    """A label for each row of X, or NaN, and the name of the fits that train on them."""

    name: str
    labels: Floats


def prepare_pilot(
    learners: Mapping[str, Any], request: Request, offers: Sequence[Supplier]
) -> tuple[Experiment, dict[str, Votes]]:
    """The experiment on the trusted labels, without the suppliers' columns, and each supplier's votes."""
    table = as_features("X", request.X)
    columns = {offer.name: vote_columns(offer, table) for offer in offers}
    label_columns = columns_holding(table, [column for each in columns.values() for column in each])
    if misused := set(label_columns).intersection(request.features):
        raise InputError(
            f"The column {min(misused)!r} holds a supplier's labels, so it cannot be a feature. "
            "Leave it out of ",
            Argument("features"),
            ".",
        )
    experiment = prepare_experiment(learners, replace(request, drop=[*request.drop, *label_columns]))
    [trainer] = experiment.work.trainers
    if not isinstance(trainer, Trainer):
        raise InputError(
            "A learner that is a function fetches its own labels, so it cannot be trained on a supplier's. "
            "Give a named learner or a scikit-learn estimator."
        )
    if trainer.labels.values.ndim > 1:
        raise InputError("Suppliers are compared on one target at a time. Give y as a single column.")
    if experiment.data.rounds is not None:
        raise InputError(
            "Chosen rows are harder than most, so they would give a biased comparison. Compare suppliers "
            "on rows that were drawn at random, and leave out ",
            Argument("chosen"),
            ".",
        )
    votes = {
        name: as_votes(name, each, trainer.labels, np.random.default_rng(request.random_state))
        for name, each in columns.items()
    }
    return experiment, votes


def measure_pilot(learners: Mapping[str, Any], base: Experiment, votes: Mapping[str, Votes]) -> Pilot:
    """A curve for the trusted labels, and a trial of each supplier at each number of votes."""
    assert base.data.labels is not None
    truth, learner = trusted_labels(base), base.work.trainers[0].name
    for name, each in votes.items():
        _check_labels(name, each, truth)
    trusted = _Source("the trusted labels", truth)
    sources = {
        (name, count): _source(name, count, each.combined(count), trusted)
        for name, each in votes.items()
        for count in each.counts
    }
    experiments = _experiments(learners, base, trusted, list(sources.values()))
    unlabelled = np.isnan(np.fmax.reduce([each.labels for each in (trusted, *sources.values())]))
    curves = {
        name: curve.replace(learner=learner, warnings=_pilot_warnings(curve.warnings, unlabelled))
        for name, curve in _run(experiments, base.request.progress).items()
    }
    predictions = {
        trainer.name: _out_of_fold(experiment, trainer)
        for experiment in experiments
        for trainer in _trainers(experiment)
    }
    trials = []
    for (name, count), source in sources.items():
        both = ~np.isnan(truth + source.labels)
        columns = (truth, source.labels, predictions[trusted.name], predictions[source.name])
        trials.append(
            Trial(
                supplier=name,
                votes=count,
                curve=curves[source.name].replace(owned=_units(base, ~np.isnan(source.labels))),
                is_trusted=source is trusted,
                sample=Sample(base.data.labels.classes, *(column[both] for column in columns)),
                notices=votes[name].notices,
            )
        )
    return Pilot(curves[trusted.name], _with_untrusted_counts(trials, sources, base, truth))


def trusted_labels(base: Experiment) -> Floats:
    """For each row of X, its target or the index of its class; NaN where it has no trusted label."""
    data = base.data
    assert data.labels is not None
    truth = np.full(data.given_rows, np.nan)
    truth[data.positions[: data.owned]] = data.labels.values[: data.owned]
    return truth


def with_untrusted_rows(learners: Mapping[str, Any], base: Experiment, supplied: Floats) -> Experiment:
    """An experiment in which rows without a trusted label are used for training, but not testing.

    `base` was prepared with the trusted labels alone, and y missing in the other rows. `supplied` has a
    target or the index of a class for each row of X, or NaN. It is used where there is no trusted label.
    """
    request, labels, truth = base.request, base.data.labels, trusted_labels(base)
    assert labels is not None
    filled = np.where(np.isnan(truth), supplied, truth)
    y: Any = filled
    if labels.classes is not None:
        y = np.where(np.isnan(filled), np.array(None), labels.classes[np.nan_to_num(filled).astype(int)])
    drop = [*request.drop, *([request.y] if isinstance(request.y, str) else [])]
    # The trusted labels have settled the task, the positive class, and what `auto` stands for.
    builtin = {each.name: each for each in BUILTIN_LEARNERS}
    settled = {
        trainer.name: builtin.get(trainer.name, AUTO) if learner is AUTO else learner
        for learner, trainer in zip(learners.values(), base.work.trainers, strict=True)
    }
    wider = prepare_experiment(settled, replace(request, y=y, drop=drop), task=labels.task)
    wider = replace(wider, work=replace(wider.work, metric=base.work.metric))
    may_score = np.append(
        ~np.isnan(truth[wider.data.positions[: wider.data.owned]]), wider.data.fixed_test > 0
    )
    runs = [replace(run, test=run.test[may_score[run.test]]) for run in wider.work.runs]
    if not (kept := tuple(run for run in runs if run.test.size)):
        raise InputError(
            "None of the rows that are held out has a trusted label. Get trusted labels for some."
        )
    return replace(wider, work=replace(wider.work, runs=kept))


def _with_untrusted_counts(
    trials: list[Trial], sources: Mapping[tuple[str, int], _Source], base: Experiment, truth: Floats
) -> tuple[Trial, ...]:
    """Each row without a trusted label counts once, for the most accurate trial that labelled it."""
    taken, counts = ~np.isnan(truth), {}
    for trial in sorted(trials, key=lambda trial: -trial.sample.reliability):
        before = _units(base, taken)
        taken = taken | ~np.isnan(sources[trial.supplier, trial.votes].labels)
        counts[trial.supplier, trial.votes] = _units(base, taken) - before
    return tuple(replace(each, untrusted_rows=counts[each.supplier, each.votes]) for each in trials)


def _trained_on(trainer: Trainer, name: str, values: Floats) -> Trainer:
    """`values` has a target or the index of a class for each row that will be trained on."""
    labels = np.nan_to_num(values).astype(trainer.labels.values.dtype)
    return replace(trainer, name=name, training_labels=Labels(labels, trainer.labels.classes))


def _pilot_warnings(notices: Sequence[Notice], unlabelled: Bools) -> list[Notice]:
    """Each curve leaves out the rows that its own source did not label, but another may use them."""
    kept = [each for each in notices if each.code != "unlabelled-rows"]
    message = f"Left out {unlabelled.sum():,} of {unlabelled.size:,} rows, which nobody has labelled."
    return [Notice("unlabelled-rows", message), *kept] if unlabelled.any() else kept


def _source(name: str, votes: int, labels: Floats, trusted: _Source) -> _Source:
    is_trusted = np.array_equal(labels, trusted.labels, equal_nan=True)
    return (
        trusted
        if is_trusted
        else _Source(f"the labels of {name}" + f" at {votes} votes" * (votes > 1), labels)
    )


def _check_labels(name: str, votes: Votes, truth: Floats) -> None:
    labels = votes.combined(1)
    if (rows := int(np.sum(~np.isnan(truth + labels)))) < _LEAST_TRUSTED_ROWS:
        both = "" if rows == np.sum(~np.isnan(truth)) else f" and one from {name}"
        raise InputError(
            f"Only {rows} rows have a trusted label{both}, which is too few to compare suppliers. Get "
            f"that label, and each supplier's, for {ENOUGH_TRUSTED_ROWS - rows} more rows, drawn at random."
        )
    if np.nanmin(labels) == np.nanmax(labels):
        raise InputError(
            f"{name} gave every row the same label, so a model cannot learn from its labels. Check its "
            "labels."
        )


def _experiments(
    learners: Mapping[str, Any], base: Experiment, trusted: _Source, sources: list[_Source]
) -> list[Experiment]:
    """An experiment for each set of rows that some sources labelled. Its sources share their splits."""
    by_rows: dict[bytes, dict[str, _Source]] = {}
    for source in (trusted, *sources):
        by_rows.setdefault(np.isnan(source.labels).tobytes(), {})[source.name] = source
    experiments = []
    for group in by_rows.values():
        alike = list(group.values())
        goes_further = np.any(np.isnan(trusted.labels) & ~np.isnan(alike[0].labels))
        whole = with_untrusted_rows(learners, base, alike[0].labels) if goes_further else base
        experiments.append(_training_on(whole, alike, trusted))
    return experiments


def _training_on(experiment: Experiment, sources: list[_Source], trusted: _Source) -> Experiment:
    """A trainer for each of these sources, which labelled the same rows."""
    data, work = experiment.data, experiment.work
    [trainer] = _trainers(experiment)
    values = [
        np.append(each.labels[data.positions[: data.owned]], data.fixed_test * np.nan) for each in sources
    ]
    trainers = tuple(
        replace(trainer, name=source.name) if source is trusted else _trained_on(trainer, source.name, each)
        for source, each in zip(sources, values, strict=True)
    )
    usable = ~np.isnan(values[0])
    if usable[: data.owned].all():
        return replace(experiment, work=replace(work, trainers=trainers))
    classes = np.nan_to_num(values[0]).astype(np.int64) if data.has_classes else None
    runs = tuple(replace(run, subsets=run.subsets.among(usable, classes)) for run in work.runs)
    least, largest = max(run.subsets.least for run in runs), min(run.subsets.largest for run in runs)
    sizes, _ = choose_sizes(None, least=least, largest=largest, unit=experiment.request.unit)
    return replace(experiment, work=replace(work, trainers=trainers, runs=runs), sizes=sizes)


def _run(experiments: list[Experiment], progress: Callable[[int, int], object] | None) -> dict[str, Curve]:
    fits = [len(each.work.trainers) * len(each.work.runs) * len(each.sizes) for each in experiments]
    curves: dict[str, Curve] = {}
    for at, experiment in enumerate(experiments):

        def report(done: int, total: int, at: int = at) -> None:
            if progress is not None:
                progress(sum(fits[:at]) + done, sum(fits) - fits[at] + total)

        measured = run_experiment(replace(experiment, request=replace(experiment.request, progress=report)))
        curves |= {str(curve.learner): curve for curve in measured}
    return curves


def _trainers(experiment: Experiment) -> list[Trainer]:
    return [each for each in experiment.work.trainers if isinstance(each, Trainer)]


def _out_of_fold(experiment: Experiment, trainer: Trainer) -> Floats:
    """A prediction for each row of X that one of the first runs holds out, and NaN for the others."""
    data, classes = experiment.data, trainer.labels.classes
    predictions = np.full(data.given_rows, np.nan)
    for index, run in enumerate(experiment.work.runs[:DEFAULT_FOLDS]):
        rows = run.test[run.test < data.owned]
        if not np.isnan(predictions[data.positions[rows]]).any():
            continue
        # The curve has already reported any fit that fails.
        with suppress(Exception), one_thread(), recorded_warnings():
            trained = trainer.train(index, run.subsets.order)
            answers = np.ravel(trained.model.predict(trainer.features_of(trained, rows)))
            predictions[data.positions[rows]] = (
                answers if classes is None else np.searchsorted(classes, answers)
            )
    return predictions


def _units(experiment: Experiment, rows: Bools) -> int:
    """How many examples these rows of X are: rows, or groups."""
    request, table = experiment.request, experiment.data.table
    if request.unit == "rows":
        return int(rows.sum())
    groups = table[request.groups] if isinstance(request.groups, str) and is_frame(table) else request.groups
    distinct, codes = factorize(as_values(groups)[rows])
    return len(distinct) + int(np.sum(codes < 0))
