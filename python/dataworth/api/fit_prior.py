"""`fit_prior`."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from dataworth.forecasting.adapted import AdaptedPrior, ForecastScores
from dataworth.forecasting.auto.prior import shipped_prior
from dataworth.model.checks import Floats, Ints, as_count
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.wording import counted

_LEAST_CURVES = 3
_FOLDS = 4
_MOST_SCORED_PER_FOLD = 100


def fit_prior(
    curves: Iterable[Curve] | Mapping[Any, Curve],
    *,
    groups: Iterable[Hashable] | None = None,
    random_state: int = 0,
) -> AdaptedPrior:
    """Adapt the default forecast to your own complete learning curves.

    The adapted forecast is tested by cross-validation over the curves. Print the result to see whether it
    beat the default.

    Args:
        curves: At least three curves, as a list or a dict. Each needs at least four sizes, and its largest
            size must be at least about twice its third.
        groups: The group of each curve, such as its data set. The curves of a group are left out together, so
            the test shows what to expect on a new data set.
        random_state: The random seed. The same seed gives the same prior.

    Returns:
        An `AdaptedPrior`. To use it, pass it to `forecast` as the `forecaster`.

    Raises:
        InputError: If there are too few curves or groups, or a curve is too short.
    """
    from dataworth.forecasting.auto.training.adapt import adapt, pilot_ends, trial

    named = _named(curves)
    for name, curve in named.items():
        if not pilot_ends(curve).size:
            raise InputError(
                f"Curve {name!r} is too short to learn from: it has {counted(curve.sizes.size, 'sizes')}, "
                f"from {curve.sizes[0]:,} to {curve.sizes[-1]:,}. It needs three sizes well apart, and "
                "then one that is 2 to 16 times as large. Measure more sizes, or leave it out."
            )
    listed, default = list(named.values()), shipped_prior()
    rng = np.random.default_rng(as_count("random_state", random_state, least=0))
    folds, trials = _folds(groups, len(listed), rng), []
    for fold in np.unique(folds):
        prior = adapt(default, [listed[at] for at in np.flatnonzero(folds != fold)], rng)
        scored = rng.permutation(np.flatnonzero(folds == fold))[:_MOST_SCORED_PER_FOLD]
        trials += [(trial(prior, listed[at]), trial(default, listed[at])) for at in scored]
    scores, default_scores = map(_scores, np.mean(trials, axis=0))
    return AdaptedPrior(
        "adapted",
        prior=adapt(default, listed, rng),
        curves=len(listed),
        scores=scores,
        default_scores=default_scores,
    )


def _named(curves: object) -> dict[Any, Curve]:
    if not isinstance(curves, Iterable) or isinstance(curves, str):
        raise InputError(f"Give a list or a mapping of curves, not {type(curves).__name__}.")
    named = dict(curves.items() if isinstance(curves, Mapping) else enumerate(curves))
    for name, curve in named.items():
        if not isinstance(curve, Curve):
            raise InputError(
                f"Entry {name!r} is not a Curve, but {type(curve).__name__}. Make one with read_curve."
            )
    if len(named) < _LEAST_CURVES:
        raise InputError(
            f"A prior needs at least {_LEAST_CURVES} complete curves, so that one can be left out, but got "
            f"{len(named)}. Give more curves, or use the default forecast."
        )
    return named


def _folds(groups: Iterable[Hashable] | None, count: int, rng: np.random.Generator) -> Ints:
    if groups is not None and (isinstance(groups, str | Mapping) or not isinstance(groups, Iterable)):
        raise InputError("groups must be a list with a label for each curve, in the order of the curves.")
    labels = [str(each) for each in (range(count) if groups is None else groups)]
    if len(labels) != count:
        raise InputError(f"There are {count} curves, but groups has {len(labels)} labels. Give one for each.")
    distinct, group = np.unique(labels, return_inverse=True)
    if distinct.size < 2:
        raise InputError("All curves are in one group, so none can be left out. Give two groups or more.")
    return rng.permutation(distinct.size)[group] % _FOLDS


def _scores(means: Floats) -> ForecastScores:
    miss, log_score, held = means.tolist()
    return ForecastScores(miss=miss, interval_score=float(np.exp(log_score)), held=held)
