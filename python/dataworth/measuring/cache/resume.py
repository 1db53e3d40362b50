"""Saves each fit as it finishes, and finds the saved fits that can be reused."""

import inspect
import traceback
import warnings
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from dataworth.measuring.cache.fingerprint import FINGERPRINT_ATTRIBUTE, Fingerprint, Unreadable
from dataworth.measuring.cache.libraries import releases
from dataworth.measuring.cache.store import FitKey, KeptFit, KeptFitsFile
from dataworth.measuring.learners.estimators import parts_of
from dataworth.measuring.learners.trainers import LossFunction, Trainer
from dataworth.measuring.running.job import Fit, FitResult, Workload
from dataworth.model.errors import DataworthWarning, InputError
from dataworth.model.wording import counted

_CHANGES = FitKey(
    data="the data or the metric",
    learner="the learner's settings, code or seed",
    software="the version of a library",
    split="the splits or the sizes",
)


class _Identity(NamedTuple):
    """The fingerprints of a trainer, whose `learners` has one for each run."""

    data: str
    learners: list[str]
    software: str


class FitCache:
    """`given_rows` is the caller's X, which a function may train on although it is not in the workload."""

    def __init__(self, store: KeptFitsFile, work: Workload, given_rows: Any) -> None:
        self._store: KeptFitsFile | None = store
        self._work, self._name = work, store.name
        self._kept = {fit.key: fit for fit in store.read()}
        self._splits = [Fingerprint().add(run.subsets.order, run.test) for run in work.runs]
        self._identities: dict[int, _Identity] = {}
        for index, trainer in enumerate(work.trainers):
            try:
                self._identities[index] = _identify(trainer, work, given_rows)
            except Unreadable as cause:
                _warn(
                    f"The fits of {trainer.name} are neither kept nor reused, because a change to it could "
                    f"go unnoticed: {cause}. To keep them anyway, give it a `{FINGERPRINT_ATTRIBUTE}` "
                    "attribute: a string that you change whenever its results would change."
                )

    def reusable(self, fits: Sequence[Fit]) -> dict[Fit, FitResult]:
        keys = {fit: self._key(fit) for fit in fits if fit.trainer in self._identities}
        found = {fit: self._kept[key] for fit, key in keys.items() if key in self._kept}
        for index in self._identities.keys() - {fit.trainer for fit in found}:
            self._explain(
                self._work.trainers[index].name, [keys[fit] for fit in keys if fit.trainer == index]
            )
        return {
            fit: FitResult(kept.value, kept.seconds, kept.train_value, kept.plain_value, kept.warning)
            for fit, kept in found.items()
        }

    def keep(self, fit: Fit, result: FitResult) -> None:
        """A failure is not kept: its cause, such as a lack of memory, may be gone next time."""
        if self._store is None or result.cause is not None or fit.trainer not in self._identities:
            return
        name = self._work.trainers[fit.trainer].name
        values = (result.value, result.seconds, result.train_value, result.reference_value, result.warning)
        try:
            self._store.keep(KeptFit(self._key(fit), name, fit.n, *values))
        except InputError as refusal:
            self._store = None
            _warn(f"The measurement continues, but keeps no more fits. {refusal}")

    def _key(self, fit: Fit) -> FitKey:
        data, learners, software = self._identities[fit.trainer]
        rows = len(self._work.runs[fit.run].subsets.rows(fit.n))
        return FitKey(data, learners[fit.run], software, f"{self._splits[fit.run]}:{rows}")

    def _explain(self, name: str, wanted: Iterable[FitKey]) -> None:
        if not (earlier := [key for key, kept in self._kept.items() if kept.name == name]):
            return
        changed = [
            change
            for change, old, new in zip(
                _CHANGES, zip(*earlier, strict=True), zip(*wanted, strict=True), strict=True
            )
            if set(old).isdisjoint(new)
        ]
        _warn(
            f"{self._name!r} has {counted(len(earlier), 'fits')} of {name}, but all are trained again, "
            f"because of a change in {', and in '.join(changed) or 'how these are combined'}."
        )


def _identify(trainer: Trainer | LossFunction, work: Workload, given_rows: Any) -> _Identity:
    if isinstance(trainer, LossFunction):
        if not _declared_fingerprints([trainer.loss]):
            raise Unreadable("a function can load its own data from anywhere")
        parts, models, features = [trainer.loss], [trainer.loss] * len(work.runs), [given_rows]
    else:
        parts, models = parts_of(trainer.estimators[0]), list(trainer.estimators)
        features = [trainer.features, trainer.groups]
        features += [] if trainer.training_labels is None else [trainer.training_labels]
    declared = _declared_fingerprints(parts)
    learner, data = Fingerprint(trusted=bool(declared)), Fingerprint(trusted=bool(declared))
    learner.add(declared, work.sklearn_config)
    return _Identity(
        data.add(*features, work.labels, work.weights, work.scoring_weights, work.positions, work.metric),
        [learner.add(model) for model in models],
        Fingerprint().add(releases(learner.libraries | data.libraries)),
    )


def _declared_fingerprints(parts: Iterable[Any]) -> list[Any]:
    return [value for part in parts if (value := getattr(part, FINGERPRINT_ATTRIBUTE, None)) is not None]


def _warn(message: str) -> None:
    # Warn before training starts: the caller may prefer to stop.
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    ours = takewhile(lambda frame: frame.f_globals.get("__name__", "").startswith("dataworth."), frames)
    warnings.warn(message, DataworthWarning, stacklevel=1 + len(list(ours)))
