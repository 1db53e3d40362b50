"""The warnings about a curve and its forecast. The core detects them, and their messages are here."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dataworth._core import findings as run_guards
from dataworth.forecasting.evidence import Evidence, Measurements, baseline_of, pool
from dataworth.model.checks import Floats
from dataworth.model.curve import Curve
from dataworth.model.notice import Notice
from dataworth.model.wording import counted, loss

# These two repeat the limits in rust/core/src/forecast/guards.rs.
ENOUGH_ROWS = 100
ENOUGH_GROUPS = 20
# The core does not see class counts, so only this module checks them.
ENOUGH_OF_A_CLASS = 20
# Only a plan can tell whether these are serious, because that depends on the prices. All others always are.
WEIGHED_BY_PLANS = ("no-errors", "flat")
# A pattern for the name of the loss, the best constant prediction under that loss, and advice.
_BASELINES = (
    (
        "error",
        "always predicting the majority class",
        "If one class is rare, give a cost for each kind of mistake, or use balanced-error as the metric.",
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


class Findings(NamedTuple):
    """`bits` has a bit for each of `CODES`. The forecast misses the points by `misfit` times their noise."""

    bits: int
    misfit: float


def guards(curve: Curve, fitted: Callable[[Floats], Floats]) -> tuple[Notice, ...]:
    """The warnings about a curve and its forecast. `fitted` returns the forecast's expected loss."""
    in_bins = fitted(np.exp2(pool(curve).log_n)).tolist()
    return notices_of(curve, Findings(*run_guards(*Measurements.of_one(curve), in_bins)))


def notices_of(curve: Curve, findings: Findings) -> tuple[Notice, ...]:
    notices = []
    if findings.bits:
        evidence = pool(curve)
        for bit, code in enumerate(CODES):
            if findings.bits >> bit & 1:
                message = (
                    _poor_fit(findings.misfit) if code == "poor-fit" else _MESSAGES[code](curve, evidence)
                )
                notices.append(Notice(code, message, serious=code not in WEIGHED_BY_PLANS))
    if rare := few_of_a_class(curve):
        # It goes next to "few-rows", the other warning about too little data, which is the lowest bit.
        notices.insert(findings.bits & 1, rare)
    return tuple(notices)


def _few_rows(curve: Curve, evidence: Evidence) -> str:
    # A group contains many rows, so fewer groups are needed.
    enough = ENOUGH_ROWS if curve.unit == "rows" else ENOUGH_GROUPS
    if curve.owned < enough or evidence.scoring_rows is None:
        return (
            f"The curve is based on only {counted(curve.owned, curve.unit)}, so its trend may be just noise. "
            f"Get at least {enough - curve.owned:,} more, and measure again."
        )
    return (
        f"The models were tested on only {counted(evidence.scoring_rows, 'rows')}, so the curve's trend may "
        f"be just noise. Add at least {ENOUGH_ROWS - evidence.scoring_rows:,} more to the test set, and "
        "measure again."
    )


def few_of_a_class(curve: Curve) -> Notice | None:
    counts = curve.class_counts or ()
    rare = [(count, label) for label, count in counts if 0 < count < ENOUGH_OF_A_CLASS]
    if not rare:
        return None
    rows = sum(count for _, count in counts)
    # Among many classes, a few rare ones can't move a plain error rate far.
    if (
        len(counts) > 2
        and curve.metric == "error"
        and sum(count for count, _ in rare) < rows * pool(curve).error[-1] / 2
    ):
        return None
    count, label = min(rare)
    at_random = math.ceil(rows * (ENOUGH_OF_A_CLASS - count) / count)
    others = f" In all, {len(rare)} classes have fewer than {ENOUGH_OF_A_CLASS} rows." if rare[1:] else ""
    return Notice(
        "few-of-a-class",
        f"Class {label!r} has only {counted(count, 'rows')}, which is too few to measure its errors. Get "
        f"{ENOUGH_OF_A_CLASS - count} more of that class (about {at_random:,} rows, if you sample at "
        f"random), and measure again.{others}",
        serious=True,
    )


def _narrow_range(curve: Curve, evidence: Evidence) -> str:
    return (
        f"The training sizes range only from {curve.n.min():,} to {evidence.largest:,}, which is too narrow "
        "to show a trend. Also measure at a half, a quarter and an eighth of the largest size."
    )


def _no_skill(curve: Curve, evidence: Evidence) -> str:
    guess, advice = _baseline_wording(curve)
    return (
        f"The model ({curve.metric} {loss(evidence.error[-1], curve.metric)}) is no better than {guess} "
        f"({loss(baseline_of(curve) or 0, curve.metric)}). Its curve therefore cannot show whether more data "
        f"would help. Try another learner or better features. {advice}".strip()
    )


def _rising(curve: Curve, evidence: Evidence) -> str:
    # The core compares a long curve in pairs of bins, so the rise may end at either of the last two.
    error, sizes = evidence.error, np.exp2(evidence.log_n)
    high = -1 if error[-1] >= error[-2] else -2
    low = int(error[:high].argmin())
    end = f"{evidence.largest:,}" if high == -1 else f"about {sizes[high]:,.0f}"
    return (
        f"The {curve.metric} rises from {loss(error[low], curve.metric)} at a training size of about "
        f"{sizes[low]:,.0f} to {loss(error[high], curve.metric)} at {end}, which is more than noise "
        "explains. Before you buy much, check that lower values of this metric are better. Then look for "
        "drift, wrong labels or a learner that needs tuning."
    )


def _no_errors(_curve: Curve, evidence: Evidence) -> str:
    rows = evidence.scoring_rows
    tested = f"on {counted(rows, 'test rows')}" if rows else "on the test set"
    bound = f"as high as {loss(min(3 / rows, 1), 'error')}" if rows else "above 0"
    return (
        f"The model made no errors {tested}, but its true error rate may still be {bound}. Test it on more "
        "rows, and check that no column leaks the label."
    )


def _flat(curve: Curve, _evidence: Evidence) -> str:
    return (
        f"The {curve.metric} does not fall by more than its noise. Either the curve has levelled off, or the "
        f"model has not begun to learn. To find out which, compare it with {_baseline_wording(curve)[0]}, "
        "and measure more sizes."
    )


def _not_begun(curve: Curve, evidence: Evidence) -> str:
    start = baseline_of(curve) or evidence.error.max()
    return (
        f"The {curve.metric} is still {loss(evidence.error[-1], curve.metric)}, near its starting value of "
        f"{loss(start, curve.metric)}. The model may not have begun to learn, so more data could help much "
        "more, or much less, than forecast. Place a small order first, and then measure again."
    )


def _poor_fit(misfit: float) -> str:
    return (
        f"The forecast misses the measured points by {misfit:.1f} times their noise. Plot the curve. "
        "If it is erratic, average more runs at each size. Otherwise, try another family."
    )


def _baseline_wording(curve: Curve) -> tuple[str, str]:
    """The best prediction that ignores the features, and what to check if the model does no better."""
    for pattern, guess, advice in _BASELINES:
        if re.fullmatch(pattern, curve.metric):
            return guess, advice
    return "a model that ignores the features", ""


_MESSAGES: dict[str, Callable[[Curve, Evidence], str]] = {
    "few-rows": _few_rows,
    "narrow-range": _narrow_range,
    "no-skill": _no_skill,
    "rising": _rising,
    "no-errors": _no_errors,
    "flat": _flat,
    "not-begun": _not_begun,
}
# In the order of the core's bits.
CODES = (*_MESSAGES, "poor-fit")
