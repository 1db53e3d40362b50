"""The base class of forecasts: the expected loss, its quantiles, simulated curves and the CPU time."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cache, cached_property
from statistics import NormalDist
from typing import TYPE_CHECKING, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from dataworth._core import futures_at, losses_at_scores, power_law, scores_of_loss
from dataworth.model.checks import Floats, as_floats, as_probability, read_only
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError, no_fit_times
from dataworth.model.limits import Limits
from dataworth.model.losses import as_goal, highest_loss
from dataworth.model.notice import Notice
from dataworth.model.value import ArrayValue, Shown
from dataworth.model.wording import counted

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

    from dataworth.report.text.summary import Summary


@dataclass(frozen=True, kw_only=True)
class RuntimeCurve:
    """The training time of one fit as a function of the training size.

    Call it with a size or an array of sizes `n`. It returns `scale * n ** exponent`, in seconds.

    Attributes:
        kind: "linear" if the exponent is fixed at 1, or "power" if it was fitted.
        scale: The factor in the formula.
        exponent: The exponent in the formula.
    """

    kind: Literal["linear", "power"]
    scale: float
    exponent: float = 1.0

    def __call__(self, n: ArrayLike) -> Floats:
        sizes = as_floats("n", n)
        if self.exponent == 1:
            return self.scale * sizes
        seconds = np.empty(sizes.shape)
        power_law(sizes.ravel(), self.scale, self.exponent, seconds.reshape(-1))
        return seconds[()]


FUTURES = 256
# A rank-1 lattice, which is a deterministic sample in which each of the three draws is stratified.
_LATTICE = (1, 75, 55)


@cache
def future_draws() -> Floats:
    """Standard normal scores for each future: today's level, the early gain, and the late gain."""
    strata = np.array([NormalDist().inv_cdf((at + 0.5) / FUTURES) for at in range(FUTURES)])
    places = (np.outer(_LATTICE, np.arange(FUTURES)) + np.array([[0], [37], [101]])) % FUTURES
    return read_only(strata[places] / strata.std())


class Spline(NamedTuple):
    """A cubic B-spline in log2 n, with a knot at each doubling from `first_knot` on."""

    first_knot: float
    coefficients: Floats


# The fewest distinct training sizes from which a curve can be forecast.
LEAST_SIZES = 3
# The normal scores at which a forecast tabulates its quantiles.
SCORES = np.linspace(-2.5, 2.5, 11)
PROBABILITIES = np.array([NormalDist().cdf(score) for score in SCORES])
_SEARCH_POINTS = 512


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Forecast(ArrayValue, Shown, ABC):
    """The expected loss at any training size, with its uncertainty.

    `dataworth.forecast` returns one. Methods that take a size `n` accept a number or an array, and return a
    result of the same shape.

    Attributes:
        curve: The measured curve that the forecast is based on.
        family: The name of the fitted family, or the name of the forecaster if it uses no single family.
        forecaster: The name of the forecaster, or None if you asked for one family.
        runtime: The training time as a function of the size, or None if the curve has no fit times.
        warnings: Reasons to doubt the forecast.
    """

    curve: Curve
    family: str
    forecaster: str | None = field(default=None, compare=False)
    runtime: RuntimeCurve | None
    warnings: tuple[Notice, ...]

    @property
    def smooth(self) -> bool:
        """Whether the expected loss has no dip or bump narrower than 1% of the size.

        If so, the search for the best size can skip sizes.
        """
        return False

    @property
    def parameters(self) -> dict[str, float]:
        """The fitted parameters by name. It is empty unless a family was fitted and reports them."""
        return {}

    @property
    def r(self) -> float | None:
        """Pearson's correlation coefficient of a linearised family, or None for other forecasts.

        It is negative if the curve falls.
        """
        return None

    @cached_property
    def _largest(self) -> int:
        """The largest size measured."""
        return int(self.curve.n.max())

    @property
    def _spline(self) -> Spline | None:
        """The expected loss as a spline, if it is one. The core can then search it without calling Python."""
        return None

    @abstractmethod
    def _error(self, n: Floats) -> Floats:
        """The expected loss at a flat array of valid sizes."""

    def _quantiles(self, n: Floats) -> Floats:
        """The quantiles of the true loss at `SCORES`, with a row per size. The default has no uncertainty."""
        return np.repeat(self._error(n)[:, None], SCORES.size, axis=1)

    @overload
    def error(self, n: float) -> float: ...
    @overload
    def error(self, n: ArrayLike) -> Floats: ...
    def error(self, n: ArrayLike) -> float | Floats:
        """Return the expected loss at the training size `n`."""
        if isinstance(n, int | float) and 0 < n < 1e300:
            return float(self._error(np.array([n], float))[0])
        sizes = checked_sizes(n)
        return _shaped(self._error(sizes.ravel()), sizes)

    def plot(self, ax: Axes | None = None, *, up_to: int | None = None) -> Axes:
        """Plot the forecast with its 90% interval, and the measured curve.

        Args:
            ax: The matplotlib axes to draw on. By default, a new figure is made.
            up_to: The largest training size to show. The default is 16 times the number of examples you own.

        Returns:
            The axes.
        """
        from dataworth.report.plots.curves import plot_forecast

        return plot_forecast(self, ax, up_to=up_to)

    @overload
    def quantile(self, n: float, q: float) -> float: ...
    @overload
    def quantile(self, n: ArrayLike, q: float) -> Floats: ...
    def quantile(self, n: ArrayLike, q: float) -> float | Floats:
        """Return a quantile of the true loss.

        Args:
            n: The training size.
            q: The chance that the true loss is below the result, between 0 and 1.
        """
        sizes, score = checked_sizes(n), NormalDist().inv_cdf(as_probability("q", q))
        return _shaped(
            self._at_scores(self._quantiles(sizes.ravel()), np.full((sizes.size, 1), score)), sizes
        )

    @overload
    def interval(self, n: float, level: float = ...) -> tuple[float, float]: ...
    @overload
    def interval(self, n: ArrayLike, level: float = ...) -> tuple[Floats, Floats]: ...
    def interval(self, n: ArrayLike, level: float = 0.9) -> tuple[float | Floats, float | Floats]:
        """Return the lower and the upper end of an interval for the true loss.

        Args:
            n: The training size.
            level: The chance that the interval contains the true loss.
        """
        tail = max((1 - as_probability("level", level)) / 2, 1e-15)
        return self.quantile(n, tail), self.quantile(n, 1 - tail)

    @overload
    def chance_of(self, error: float, n: float) -> float: ...
    @overload
    def chance_of(self, error: float, n: ArrayLike) -> Floats: ...
    def chance_of(self, error: float, n: ArrayLike) -> float | Floats:
        """Return the chance that the true loss at the training size `n` is at most `error`."""
        sizes = checked_sizes(n)
        scores = scores_of_loss(self._quantiles(sizes.ravel()), as_goal(error, self.curve.metric))
        return _shaped(np.array(list(map(NormalDist().cdf, scores.tolist()))), sizes)

    def size_for(self, error: float, confidence: float = 0.9) -> int | None:
        """Return the smallest training size that reaches a loss, or None if no size does.

        The search starts at the smallest size measured. It ends at 1,000 times the number of examples you
        own, or at one million if that is more.

        Args:
            error: The loss to reach.
            confidence: The required chance that the true loss is at most `error`.
        """
        goal, confidence = as_goal(error, self.curve.metric), as_probability("confidence", confidence)
        low, high = int(self.curve.n.min()), Limits(owned=self.curve.owned).largest
        return self._size_for_between(goal, confidence, low, high)

    def _size_for_between(self, goal: float, confidence: float, low: int, high: int) -> int | None:
        while True:
            sizes = log_spaced(low, high, _SEARCH_POINTS)
            (reached,) = np.nonzero(self.quantile(sizes, confidence) <= goal)
            if not reached.size:
                return None
            high = int(sizes[reached[0]])
            if not reached[0] or high - (low := int(sizes[reached[0] - 1])) == 1:
                return high

    def futures(self, n: ArrayLike) -> Floats:
        """Return 256 equally likely true curves, which are the same on every call.

        Args:
            n: The training sizes.

        Returns:
            An array of losses, with one row for each curve and one column for each size.
        """
        sizes, largest = checked_sizes(n).ravel(), self._largest
        table = np.ascontiguousarray(self._quantiles(np.append(sizes, largest)))
        losses = futures_at(table, sizes / largest, highest_loss(self.curve.is_rate), future_draws())
        return losses.reshape(sizes.size, FUTURES).T

    def to_frame(self, n: ArrayLike | None = None, *, level: float = 0.9) -> pl.DataFrame:
        """Return the expected loss and its interval as a polars DataFrame.

        The columns are `n`, `error`, `low` and `high`, and `fit_seconds` if the curve has fit times.

        Args:
            n: The training sizes. By default, they start at the number of examples you own, and double five
                times.
            level: The chance that the interval contains the true loss.
        """
        from dataworth.report.frames import forecast_frame

        return forecast_frame(self, n, level)

    def _summary(self) -> Summary:
        from dataworth.report.text.evidence import forecast_summary

        return forecast_summary(self)

    def __repr__(self) -> str:
        sizes = (self.curve.owned * times for times in (1, 4, 16))
        losses = ", ".join(f"{self.error(n):.4g} at {n:,}" for n in sizes)
        return f"Forecast({self.family!r}, {self.curve.metric!r} {losses})"

    def _at_scores(self, table: Floats, scores: Floats) -> Floats:
        return losses_at_scores(table, scores).clip(0.0, highest_loss(self.curve.is_rate))

    def cpu_seconds(self, n: ArrayLike) -> Floats:
        """Return the expected time of one fit at the training size `n`, in seconds.

        Raises:
            InputError: If the curve has no fit times.
        """
        if self.runtime is None:
            raise no_fit_times()
        return self.runtime(n)


def log_spaced(low: int, high: int, count: int) -> Floats:
    """Whole numbers from `low` to `high`, evenly spaced on a log scale. They may repeat."""
    sizes: Floats = np.minimum(np.rint(low * (high / low) ** (np.arange(count) / (count - 1))), high)
    sizes[-1] = high
    return sizes


def has_enough_sizes(curve: Curve) -> bool:
    return len(set(curve.n.tolist())) >= LEAST_SIZES


def check_curve(curve: object) -> None:
    if not isinstance(curve, Curve):
        raise InputError(
            f"Expected a Curve, but got {type(curve).__name__}. Make one with measure, read_curve or Curve."
        )
    if not has_enough_sizes(curve):
        raise InputError(
            f"The curve has {counted(curve.sizes.size, 'distinct sizes')}, and a forecast needs at "
            "least three. Measure at more sizes, such as a half and a quarter of the largest."
        )


def checked_sizes(n: ArrayLike) -> Floats:
    sizes = as_floats("n", n)
    if sizes.size and not (sizes.min() > 0 and sizes.max() < np.inf):
        raise InputError("n must contain training sizes. Give finite numbers above 0.")
    return sizes


def _shaped(values: Floats, like: Floats) -> float | Floats:
    return float(values[0]) if like.ndim == 0 else values.reshape(like.shape)
