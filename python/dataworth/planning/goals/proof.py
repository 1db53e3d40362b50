"""How many test labels prove that an error rate is below a goal."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from statistics import NormalDist

from dataworth.model.curve import UNEVEN_ROWS, Curve
from dataworth.model.errors import InputError
from dataworth.model.plan import Proof
from dataworth.model.protocols import Goal

POWER = 0.8
_MOST_LABELS = 10**9


def proof_for(curve: Curve, goal: Goal, true_error: float) -> Proof | None:
    """The binomial test of an error rate. It is None for any other loss.

    A safe pass mark for another loss depends on how it varies from row to row, which a curve does not
    record. The scatter between folds is no substitute, because it usually misses the rare, large losses.
    """
    if curve.metric != "error" or not 0 <= true_error < goal.error:
        return None
    if _takes_too_many_labels(goal, true_error, POWER):
        return None
    uneven = curve.unit == "groups" or any(each.code == UNEVEN_ROWS for each in curve.warnings)
    return replace(binomial_proof(goal, true_error, POWER), exact=not uneven)


def binomial_proof(goal: Goal, true_error: float, power: float) -> Proof:
    """The fewest labels with which the exact one-sided test passes a model of `true_error` often enough."""
    from scipy.special import gammainccinv
    from scipy.special.cython_special import betaincc

    if _takes_too_many_labels(goal, true_error, power):
        raise InputError(
            "The test would need over a billion labels. Set the goal further above the true error."
        )

    def at_most(errors: int, labels: int, rate: float) -> float:
        return float(betaincc(errors + 1.0, float(labels - errors), rate)) if labels > errors else 1.0

    def least_labels(errors: int) -> int:
        # Bolshev's correction of the Poisson limit is seldom off by more than a few labels.
        guess = gammainccinv(errors + 1, 1 - goal.confidence) * (1 / goal.error - 0.5) + errors / 2
        return _first_from(int(guess), lambda n: at_most(errors, n, goal.error) <= 1 - goal.confidence)

    def may_pass(errors: int) -> bool:
        """Whether a randomised test has enough power. Its power rises smoothly, and is an upper bound."""
        labels = least_labels(errors)
        above, below = (at_most(errors, n, goal.error) for n in (labels, labels - 1))
        share = (1 - goal.confidence - above) / (below - above)
        return (1 - share) * at_most(errors, labels, true_error) + share * at_most(
            errors, labels - 1, true_error
        ) >= power

    # The exact power is not monotonic, so scan upwards from where the bound first allows it.
    most_errors = 4 * math.ceil(_rough_labels(goal, true_error, power) * goal.error) + 100
    for errors in count(bisect_left(range(most_errors), True, key=may_pass)):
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


def _first_from(guess: int, holds: Callable[[int], bool]) -> int:
    """The smallest count for which `holds` is true. It must be false at 0, and stay true once it is true."""
    low, high, step = guess, guess + 1, 1
    while low > 0 and holds(low):
        low, high, step = max(low - step, 0), low, 2 * step
    while not holds(high):
        low, high, step = high, high + step, 2 * step
    return low + 1 + bisect_left(range(low + 1, high), True, key=holds)


def _takes_too_many_labels(goal: Goal, true_error: float, power: float) -> bool:
    return _rough_labels(goal, true_error, power) > _MOST_LABELS or goal.error * _MOST_LABELS < 1


def _rough_labels(goal: Goal, true_error: float, power: float) -> int:
    """The number of labels by the normal approximation."""
    deviations = max(NormalDist().inv_cdf(goal.confidence) + NormalDist().inv_cdf(power), 0)
    spread = math.sqrt(goal.error * (1 - goal.error))
    return math.ceil(min(deviations * spread / (goal.error - true_error), _MOST_LABELS) ** 2) or 1
