"""How many test labels prove that a loss is below a goal."""

import math
from bisect import bisect_left
from itertools import count
from statistics import NormalDist

import numpy as np

from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.plan import Proof
from dataworth.model.protocols import Goal

POWER = 0.8
_MOST_LABELS = 10**9
_LEAST_SPLITS = 3


def proof_for(curve: Curve, goal: Goal, true_error: float) -> Proof | None:
    """Exact for an error rate. Another loss is sized from how it scatters over the curve's splits."""
    if not 0 <= true_error < goal.error:
        return None
    spread = _spread_of_one_label(curve, goal.error)
    if spread is None or (labels := _roughly(goal, true_error, spread, POWER)) > _MOST_LABELS:
        return None
    if curve.metric == "error":
        return binomial_proof(goal, true_error, POWER)
    mark = goal.error - NormalDist().inv_cdf(goal.confidence) * spread / math.sqrt(labels)
    return Proof(
        labels=labels, pass_mark=mark, most_errors=None, true_error=true_error, power=POWER, exact=False
    )


def binomial_proof(goal: Goal, true_error: float, power: float) -> Proof:
    """The fewest labels with which the exact one-sided test passes a model of `true_error` often enough."""
    from scipy.special import betaincc

    rough = _roughly(goal, true_error, math.sqrt(goal.error * (1 - goal.error)), power)
    if rough > _MOST_LABELS or goal.error * _MOST_LABELS < 1:
        raise InputError(
            "That takes over a billion labels. Leave more room between the true error and the goal."
        )

    def at_most(errors: int, labels: int, rate: float) -> float:
        return float(betaincc(errors + 1, labels - errors, rate)) if labels > errors else 1.0

    def least_labels(errors: int) -> int:
        sizes = range(10_000 * _MOST_LABELS)
        return bisect_left(sizes, True, key=lambda n: at_most(errors, n, goal.error) <= 1 - goal.confidence)

    def may_pass(errors: int) -> bool:
        """Were a coin to decide on the last label, power would rise smoothly, and be no lower."""
        labels = least_labels(errors)
        above, below = (at_most(errors, n, goal.error) for n in (labels, labels - 1))
        share = (1 - goal.confidence - above) / (below - above)
        return (1 - share) * at_most(errors, labels, true_error) + share * at_most(
            errors, labels - 1, true_error
        ) >= power

    # Real power saws up and down, so it is scanned, from where the bound first allows it.
    for errors in count(bisect_left(range(4 * math.ceil(rough * goal.error) + 100), True, key=may_pass)):
        if at_most(errors, labels := least_labels(errors), true_error) >= power:
            break
    return Proof(
        labels=labels,
        pass_mark=errors / labels,
        most_errors=errors,
        true_error=true_error,
        power=power,
        exact=True,
    )


def _roughly(goal: Goal, true_error: float, spread: float, power: float) -> int:
    deviations = max(NormalDist().inv_cdf(goal.confidence) + NormalDist().inv_cdf(power), 0)
    return math.ceil(min(deviations * spread / (goal.error - true_error), _MOST_LABELS) ** 2) or 1


def _spread_of_one_label(curve: Curve, loss: float) -> float | None:
    binomial = math.sqrt(loss * (1 - loss)) if curve.is_rate else None
    top = curve.n == curve.sizes[-1]
    if curve.metric == "error" or curve.split is None or curve.eval_rows is None:
        return binomial
    if np.unique(curve.split[top]).size < _LEAST_SPLITS:
        return binomial
    # Taken at today's loss, which errs towards more labels: a lower loss usually scatters less.
    return float(curve.error[top].std(ddof=1) * np.sqrt(curve.eval_rows[top].mean())) or binomial
