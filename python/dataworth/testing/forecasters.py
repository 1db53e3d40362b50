"""Checks of a forecaster."""

import numpy as np

from dataworth.api.forecast import forecast
from dataworth.forecasting.tabulated import tabulate
from dataworth.model.checks import Floats
from dataworth.model.curve import Curve
from dataworth.model.forecast import SCORES
from dataworth.model.protocols import Forecaster
from dataworth.plugins.names import ForecasterLike, resolve_forecaster
from dataworth.testing.checking import require, run_checks
from dataworth.testing.situations import SIZES, falling, may_refuse, odd_curves

_MULTIPLES = np.array([0.25, 1, 4, 16])
_MEDIAN = SCORES.size // 2
# Loose enough for an iterative solver.
_TOLERANCE = 1e-3


def check_forecaster(forecaster: ForecasterLike) -> None:
    """Check that a forecaster works in plans and sweeps.

    Args:
        forecaster: A `Forecaster`, the name of an installed one, or the path of a saved prior.

    Raises:
        CheckFailed: If any check fails.
    """
    subject = resolve_forecaster(forecaster)
    run_checks(f"The forecaster {subject.name!r}", subject, CHECKS)


def _quantiles(forecaster: Forecaster, *curves: Curve) -> Floats:
    return tabulate(forecaster, curves, np.outer([curve.n.max() for curve in curves], _MULTIPLES))


def gives_losses_at_every_size(forecaster: Forecaster) -> None:
    forecast(falling(), forecaster=forecaster)


def follows_a_falling_curve(forecaster: Forecaster) -> None:
    curve = falling()
    _, now, _, later = _quantiles(forecaster, curve)[0, :, _MEDIAN]
    require(
        abs(now - curve.mean_error[-1]) < curve.mean_error.std() and later < now,
        "Its median must be near the last measured loss, and then fall. Check that it returns the loss, "
        "not a score.",
    )


def admits_uncertainty(forecaster: Forecaster) -> None:
    steps = np.diff(_quantiles(forecaster, falling())[0], axis=1)
    require(steps.min() > -1e-9, "Its quantiles must rise with q, but some fall.")
    require(
        steps[-1].sum() > 0,
        "Its quantiles are all equal at 16 times the data, so plans would show no risk. Give them a "
        "spread, or write a curve family instead, for which dataworth adds the uncertainty.",
    )


def handles_odd_curves(forecaster: Forecaster) -> None:
    for situation, curve in odd_curves().items():
        with may_refuse(situation):
            forecast(curve, forecaster=forecaster)


def forecasts_each_curve_of_a_batch_alone(forecaster: Forecaster) -> None:
    curves = falling(), falling(SIZES[:5] * 3), falling(SIZES * 10)
    alone = np.concatenate([_quantiles(forecaster, curve) for curve in curves])
    require(
        np.allclose(_quantiles(forecaster, *curves), alone, rtol=_TOLERANCE),
        "A curve's forecast changed when other curves were in the same batch. Use each curve with its own "
        "row of n.",
    )


def treats_each_size_alone(forecaster: Forecaster) -> None:
    curve = falling()
    one_by_one = [tabulate(forecaster, [curve], np.array([[n]]))[0, 0] for n in curve.n.max() * _MULTIPLES]
    require(
        np.allclose(_quantiles(forecaster, curve)[0], one_by_one, rtol=_TOLERANCE),
        "The forecast at a size depends on which other sizes are asked for. Take any scale from the curve.",
    )


def is_repeatable(forecaster: Forecaster) -> None:
    first = _quantiles(forecaster, falling())
    _quantiles(forecaster, falling(SIZES * 4))
    require(
        np.array_equal(first, _quantiles(forecaster, falling())),
        "The same curve gave two different forecasts. Seed any random draws, and keep no state between "
        "calls.",
    )


def ignores_the_order_of_fits(forecaster: Forecaster) -> None:
    curve = falling()
    backwards = curve.select(np.arange(len(curve))[::-1])
    require(
        np.allclose(_quantiles(forecaster, curve), _quantiles(forecaster, backwards), rtol=_TOLERANCE),
        "The forecast depends on the order of the curve's entries. Use curve.sizes and curve.mean_error.",
    )


def ignores_the_unit_of_loss(forecaster: Forecaster) -> None:
    curve = falling().replace(metric="mse")
    with may_refuse("a loss that is not a rate"):
        small, large = (_quantiles(forecaster, curve.replace(error=curve.error * k)) for k in (1, 1000))
        require(
            np.allclose(1000 * small, large, rtol=_TOLERANCE),
            "A loss 1,000 times as large did not give a forecast 1,000 times as large. If the forecaster is "
            "for rates only, raise InputError on any other loss.",
        )


CHECKS = (
    gives_losses_at_every_size,
    follows_a_falling_curve,
    admits_uncertainty,
    handles_odd_curves,
    forecasts_each_curve_of_a_batch_alone,
    treats_each_size_alone,
    is_repeatable,
    ignores_the_order_of_fits,
    ignores_the_unit_of_loss,
)
