"""Reasons not to trust a forecast. Each says what to do."""

import math
import re
from collections.abc import Callable

import numpy as np

from dataworth.forecasting.evidence import Evidence
from dataworth.model.checks import Floats
from dataworth.model.curve import Curve
from dataworth.model.notice import Notice
from dataworth.model.wording import counted, loss

ENOUGH_ROWS = 100
ENOUGH_OF_A_CLASS = 20
# In standard deviations. High, because a curve offers many pairs of sizes to compare.
_SIGNIFICANT = 3.0
_FIT_DOUBLINGS = 4
# Shares of the loss at the start that are still left.
_HARDLY_MOVED = 0.92
_STILL_EARLY = 0.75
_MAY_BE_GUESSING = 0.4
# A pattern for the name of the loss, the best constant prediction under that loss, and advice.
_BASELINES = (
    (
        "error",
        "always naming the majority class",
        "If one class is rare, price its errors or use balanced-error.",
    ),
    (
        "cost",
        "always predicting the class whose mistakes cost least in total",
        "Also check the costs of mistakes: if they are very uneven, one answer may be best for every row.",
    ),
    ("balanced-error|1-f1", "always predicting the same class", "If one class is rare, try class weights."),
    ("1-auc", "ranking the rows at random", ""),
    (
        "log-loss|cross-entropy|brier.*",
        "always predicting the class frequencies",
        "If the model is overconfident, regularise or calibrate it.",
    ),
    ("mae|(mean|median)-absolute-error", "always predicting the median", ""),
    (
        "r?mse|(root-)?mean-squared-error|1-r2.*|.*(poisson|gamma)-deviance",
        "always predicting the mean",
        "Also check the target for outliers, which can dominate this loss.",
    ),
)


def guards(curve: Curve, evidence: Evidence, fitted: Callable[[Floats], Floats]) -> tuple[Notice, ...]:
    """The warnings about a curve and its forecast, whose expected loss is `fitted`."""
    shape = (
        _no_skill(curve, evidence)
        or _rising(curve, evidence)
        or _no_errors(curve, evidence)
        or _flat(curve, evidence)
    )
    found = (
        _few_rows(curve, evidence),
        _few_of_a_class(curve, evidence),
        _narrow_range(curve, evidence),
        shape,
        _not_begun(curve, evidence, shape),
        _poor_fit(curve, evidence, fitted),
    )
    return tuple(notice for notice in found if notice)


def _few_rows(curve: Curve, evidence: Evidence) -> Notice | None:
    # A group brings many rows, so fewer of them will do.
    enough = ENOUGH_ROWS if curve.unit == "rows" else ENOUGH_OF_A_CLASS
    if curve.owned < enough:
        message = (
            f"The curve rests on {counted(curve.owned, curve.unit)}, too few to tell a trend from luck. "
            f"Get at least {enough - curve.owned:,} more, and measure again."
        )
    elif evidence.scoring_rows is not None and evidence.scoring_rows < ENOUGH_ROWS:
        message = (
            f"Only {counted(evidence.scoring_rows, 'rows')} scored the fits, too few to tell a trend from "
            f"luck. Score on at least {ENOUGH_ROWS - evidence.scoring_rows:,} more."
        )
    else:
        return None
    return Notice("few-rows", message, serious=True)


def _few_of_a_class(curve: Curve, evidence: Evidence) -> Notice | None:
    counts = curve.class_counts or ()
    rare = [(count, label) for label, count in counts if 0 < count < ENOUGH_OF_A_CLASS]
    if not rare:
        return None
    rows = sum(count for _, count in counts)
    # Among many classes, a few rare ones can't move a plain error rate far.
    if (
        len(counts) > 2
        and curve.metric == "error"
        and sum(count for count, _ in rare) < rows * evidence.error[-1] / 2
    ):
        return None
    count, label = min(rare)
    at_random = math.ceil(rows * (ENOUGH_OF_A_CLASS / count - 1))
    others = f", and {counted(len(rare) - 1, 'others')} too" if len(rare) > 1 else ""
    return Notice(
        "few-of-a-class",
        f"Class {label!r} has only {counted(count, 'rows')}: it is too rare to measure{others}. Get "
        f"{ENOUGH_OF_A_CLASS - count} more of it (about {at_random:,} rows, "
        "if they come at random), and measure again.",
        serious=True,
    )


def _narrow_range(curve: Curve, evidence: Evidence) -> Notice | None:
    smallest = int(curve.n.min())
    if evidence.largest >= 2 * smallest:
        return None
    return Notice(
        "narrow-range",
        f"The sizes run only from {smallest:,} to {evidence.largest:,}, too close together to show a slope. "
        "Measure at a half, a quarter and an eighth of the largest too.",
        serious=True,
    )


def _no_skill(curve: Curve, evidence: Evidence) -> Notice | None:
    baseline, level = _baseline(curve), float(evidence.error[-1])
    if not baseline or level < baseline - min(max(evidence.noise[-1], 0.02 * baseline), baseline / 2):
        return None
    guess, advice = _baseline_wording(curve)
    return Notice(
        "no-skill",
        f"The model ({curve.metric} {loss(level, curve.metric)}) is no better than {guess} "
        f"({loss(baseline, curve.metric)}), so its curve can't tell when learning will start. Try another "
        f"learner or better features. {advice}".strip(),
        serious=True,
    )


def _rising(curve: Curve, evidence: Evidence) -> Notice | None:
    """Whether the last sizes lie above some earlier ones. A bump that has passed is no rise."""
    error, noise = evidence.error, evidence.noise * max(_roughness(evidence), 1)
    if error.size > 5:
        error, noise = (error[1:] + error[:-1]) / 2, np.hypot(noise[1:], noise[:-1]) / 2
    excess = (error[-1] - error) / np.hypot(noise[-1], noise)
    steady = (
        evidence.error.argmax() == evidence.error.size - 1 and -_decline_z_score(evidence) >= _SIGNIFICANT
    )
    if excess.max() < _SIGNIFICANT and not steady:
        return None
    low = int(evidence.error[:-1].argmin())
    return Notice(
        "rising",
        f"The {curve.metric} rises by more than noise explains, from "
        f"{loss(evidence.error[low], curve.metric)} at about {2 ** evidence.log_n[low]:,.0f} to "
        f"{loss(evidence.error[-1], curve.metric)} at {evidence.largest:,}. Before buying much, check that "
        "it is a loss and no score, and look for drift, bad labels or a learner that needs tuning.",
        serious=True,
    )


def _no_errors(curve: Curve, evidence: Evidence) -> Notice | None:
    if not curve.is_rate or evidence.error[-1] > 0:
        return None
    rows = evidence.scoring_rows
    bound = f" on {rows:,} rows: the true rate may still be {loss(min(3 / rows, 1), 'error')}" if rows else ""
    return Notice(
        "no-errors",
        f"No errors were seen{bound}. That is no proof of none. Score on more rows, and check that no column "
        "gives the label away.",
    )


def _flat(curve: Curve, evidence: Evidence) -> Notice | None:
    """A model that beats a known baseline has learnt and levelled off. Without one, it may not have begun."""
    error, noise = evidence.error, evidence.noise * _smoothness(evidence)
    if (
        _baseline(curve)
        or _decline_z_score(evidence) > 2 * _smoothness(evidence)
        or (error - error[-1] > 2 * np.hypot(noise, noise[-1])).any()
    ):
        return None
    return Notice(
        "flat",
        f"The {curve.metric} does not fall by more than its noise. The model may have levelled off, or not "
        f"begun to learn. Compare it with {_baseline_wording(curve)[0]}, and measure other sizes.",
    )


def _not_begun(curve: Curve, evidence: Evidence, shape: Notice | None) -> Notice | None:
    """A loss that has hardly left its start, and is not slowing down, may be about to drop."""
    error, log_n = evidence.error, evidence.log_n
    # A flat curve is warned of already, and is serious whatever is at stake only if it may be guessing.
    if shape and not (shape.code == "flat" and curve.is_rate and error[-1] > _MAY_BE_GUESSING):
        return None
    start = _baseline(curve) or error.max()
    middle = np.interp((log_n[0] + log_n[-1]) / 2, log_n, error)
    early, late = error[0] - middle, middle - error[-1]
    noise = 2 * evidence.noise[error.size // 2] * _smoothness(evidence)
    hardly_moved = error[-1] > _HARDLY_MOVED * start and early <= noise
    speeding_up = error[-1] > _STILL_EARLY * start and late > max(2 * early, noise)
    if not (hardly_moved or speeding_up) or not error[-1]:
        return None
    return Notice(
        "not-begun",
        f"The {curve.metric} is still {loss(error[-1], curve.metric)}, near its start at "
        f"{loss(start, curve.metric)}. The model may not have begun to learn, so more data could help much "
        "more, or much less, than forecast. Measure again after a small order.",
        serious=True,
    )


def _poor_fit(curve: Curve, evidence: Evidence, fitted: Callable[[Floats], Floats]) -> Notice | None:
    recent = evidence.log_n >= evidence.log_n[-1] - _FIT_DOUBLINGS
    expected = fitted(np.exp2(evidence.log_n[recent]))
    # A few folds can agree by luck, so each size is allowed the scatter that is usual for the curve.
    usual = np.median(evidence.scatter / np.maximum(evidence.error, 1e-300)) / np.sqrt(2)
    misses = (expected - evidence.error[recent]) / np.maximum(evidence.noise[recent], usual * expected)
    # A smooth curve is held to a closer fit, but an erratic one is not excused.
    misses /= min(max(_roughness(evidence), 0.5), 1)
    typical = float(np.sqrt(np.mean(np.minimum(np.abs(misses), 1e6) ** 2)))
    if typical < _SIGNIFICANT:
        return None
    return Notice(
        "poor-fit",
        f"The forecast misses the measured points by {typical:.1f} times their noise. Plot the curve; "
        "average more runs if it is erratic, or try another family.",
        serious=True,
    )


def _baseline(curve: Curve) -> float | None:
    if curve.baseline_error is None and curve.metric == "error" and curve.class_counts:
        counts = [count for _, count in curve.class_counts]
        return 1 - max(counts) / max(sum(counts), 1)
    return curve.baseline_error


def _baseline_wording(curve: Curve) -> tuple[str, str]:
    """The best prediction that ignores the features, and what to check if the model does no better."""
    for pattern, guess, advice in _BASELINES:
        if re.fullmatch(pattern, curve.metric):
            return guess, advice
    return "a model that ignores the features", ""


def _decline_z_score(evidence: Evidence) -> float:
    """How steeply the whole curve falls, in standard errors. It can show a trend that no pair does."""
    least = evidence.noise.min()
    weights = (least / evidence.noise) ** 2
    centred = evidence.log_n - weights @ evidence.log_n / weights.sum()
    return float(-(weights * centred) @ evidence.error / least / max(np.sqrt(weights @ centred**2), 1e-9))


def _smoothness(evidence: Evidence) -> float:
    """The share of the assumed noise that a curve shows. Only for a rate does the level imply any noise."""
    if evidence.is_rate or evidence.error.size < 4:
        return 1.0
    shown = max(_roughness(evidence, least_sizes=4), float(np.mean(evidence.scatter / evidence.noise)))
    return min(max(2 * shown, 1e-3), 1)


def _roughness(evidence: Evidence, least_sizes: int = 5) -> float:
    """How far sizes lie off the line between their neighbours, as a multiple of the assumed noise."""
    error, log_n = evidence.error, evidence.log_n
    if error.size < least_sizes:
        return 1.0
    between = error[:-2] + (error[2:] - error[:-2]) * (log_n[1:-1] - log_n[:-2]) / (log_n[2:] - log_n[:-2])
    off = np.sort(np.abs(error[1:-1] - between) / evidence.noise[1:-1])
    return 1.2 * float(off[(off.size - 1) // 2])
