"""Checks of a curve family."""

import pickle

import numpy as np

from dataworth.api.forecast import forecast
from dataworth.forecasting.families.fit import fit_family
from dataworth.model.forecast import PROBABILITIES
from dataworth.model.protocols import CurveFamily, LinearizedFamily
from dataworth.plugins.names import resolve_family
from dataworth.testing.checking import CheckFailed, require, run_checks
from dataworth.testing.situations import SIZES, falling, may_refuse, odd_curves

Family = LinearizedFamily | CurveFamily

_ALL_SIZES = np.geomspace(1, 1e9, 28)
_NEARBY = np.geomspace(SIZES[0], 10 * SIZES[-1], 9)
# Loose enough for an iterative solver.
_TOLERANCE = 1e-3


def check_family(family: str | Family) -> None:
    """Check that a curve family works in forecasts and plans.

    Args:
        family: A `LinearizedFamily` or a `CurveFamily`, or the name of an installed one.

    Raises:
        CheckFailed: If any check fails.
    """
    subject = resolve_family(family)
    run_checks(f"The family {subject.name!r}", subject, CHECKS)


def gives_a_loss_at_every_size(family: Family) -> None:
    fit_family(family, falling())(_ALL_SIZES)


def follows_a_falling_curve(family: Family) -> None:
    curve = falling()
    misses = fit_family(family, curve)(curve.sizes) - curve.mean_error
    require(
        np.mean(misses**2) < np.var(curve.mean_error),
        "Its fit is further from the points than their mean is. Check that it returns the loss, not a score.",
    )


def inverts_its_y(family: Family) -> None:
    if isinstance(family, LinearizedFamily) and family.y and family.y_inverse:
        losses = np.linspace(0.05, 0.5, 10)
        require(np.allclose(family.y_inverse(family.y(losses.copy())), losses), "y_inverse does not undo y.")


def copes_with_odd_curves(family: Family) -> None:
    for situation, curve in odd_curves().items():
        with may_refuse(situation):
            fit_family(family, curve)(_ALL_SIZES)


def treats_each_size_alone(family: Family) -> None:
    fit = fit_family(family, falling())
    require(
        np.allclose(fit(_NEARBY), [fit(n) for n in _NEARBY]),
        "The loss at a size depends on which other sizes are asked for. Take any scale from the curve.",
    )


def keeps_fits_apart(family: Family) -> None:
    fit = fit_family(family, falling())
    before = fit(_NEARBY)
    fit_family(family, falling(SIZES * 4))
    require(
        np.array_equal(fit(_NEARBY), before),
        "A later fit changed an earlier one. Keep the parameters in the function that fit returns.",
    )


def is_repeatable(family: Family) -> None:
    first, second = (fit_family(family, falling())(_NEARBY) for _ in range(2))
    require(
        np.array_equal(first, second),
        "The same curve gave two different fits. Seed any random starting values.",
    )


def ignores_the_order_of_fits(family: Family) -> None:
    curve = falling()
    backwards = curve.select(np.arange(len(curve))[::-1])
    first, second = (fit_family(family, each)(_NEARBY) for each in (curve, backwards))
    require(
        np.allclose(first, second, rtol=_TOLERANCE),
        "The fit depends on the order of the curve's entries. Use curve.sizes and curve.mean_error.",
    )


def ignores_the_unit_of_loss(family: Family) -> None:
    curve = falling().replace(metric="mse")
    with may_refuse("a loss that is not a rate"):
        small, large = (fit_family(family, curve.replace(error=curve.error * k))(_NEARBY) for k in (1, 1000))
        require(
            np.allclose(1000 * small, large, rtol=_TOLERANCE),
            "A loss 1,000 times as large did not give a fit 1,000 times as large. If the family is for "
            "rates only, raise InputError on any other loss.",
        )


def gives_quantiles_around_its_fit(family: Family) -> None:
    fit = fit_family(family, falling())
    if (table := fit.quantiles(_NEARBY, PROBABILITIES)) is not None:
        require(np.diff(table).min() > -1e-9, "Its quantiles must rise with q, but some fall.")
        require(
            np.all((table[:, 0] <= fit(_NEARBY)) & (fit(_NEARBY) <= table[:, -1])),
            "Its fitted loss lies outside its own quantiles.",
        )


def is_smooth_if_it_says_so(family: Family) -> None:
    if (fit := fit_family(family, falling())).smooth:
        losses = fit(np.geomspace(_NEARBY[0], _NEARBY[-1], 20_001))
        # Every tenth of these sizes is still well under 1% from the next.
        between = np.interp(np.arange(losses.size), np.arange(0, losses.size, 10), losses[::10])
        require(
            np.abs(losses - between).max() <= 1e-4 * np.abs(losses).max(),
            "It says that it is smooth, but has a jump or a narrow feature, which a search could miss.",
        )


def survives_pickling(family: Family) -> None:
    made = forecast(falling(), family=family)
    try:
        pickle.loads(pickle.dumps(made))
    except (pickle.PickleError, AttributeError, TypeError) as cause:
        raise CheckFailed(
            f"Its forecasts cannot be pickled ({cause}). Replace any lambda or inner function by a "
            "module-level function, or by a functools.partial of one."
        ) from cause


CHECKS = (
    gives_a_loss_at_every_size,
    follows_a_falling_curve,
    inverts_its_y,
    copes_with_odd_curves,
    treats_each_size_alone,
    keeps_fits_apart,
    is_repeatable,
    ignores_the_order_of_fits,
    ignores_the_unit_of_loss,
    gives_quantiles_around_its_fit,
    is_smooth_if_it_says_so,
    survives_pickling,
)
