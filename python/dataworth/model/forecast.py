"""What every forecast offers: its losses, its simulated futures and its CPU time."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cache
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
    """seconds(n) = scale * n ** exponent. The linear kind has exponent 1."""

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
# A rank-1 lattice: each of the three draws takes every one of its strata once, and none is random.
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


LEAST_SIZES = 3
# The normal scores at which a forecast tabulates its quantiles.
SCORES = np.linspace(-2.5, 2.5, 11)
PROBABILITIES = np.array([NormalDist().cdf(score) for score in SCORES])
_SEARCH_POINTS = 512


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Forecast(ArrayValue, Shown, ABC):
    """The loss to expect at any training size. `dataworth.forecast` makes one.

    Attributes:
        curve: The measurements that it rests on.
        family: The name of the fitted family, or else of the forecaster.
        forecaster: The name of the forecaster; None if one family was asked for.
        runtime: CPU time against size; None where the curve has no fit times.
        warnings: Reasons to doubt it.
    """

    curve: Curve
    family: str
    forecaster: str | None = field(default=None, compare=False)
    runtime: RuntimeCurve | None
    warnings: tuple[Notice, ...]

    @property
    def smooth(self) -> bool:
        """Whether the expected loss has no feature narrower than 1% of n, so that a search may skip sizes."""
        return False

    @property
    def parameters(self) -> dict[str, float]:
        """The fitted parameters of a named family that tells them."""
        return {}

    @property
    def r(self) -> float | None:
        """Pearson's correlation of a linearised family; negative where the curve falls."""
        return None

    @property
    def _spline(self) -> Spline | None:
        """The expected loss, where it is a spline. The core then searches it without calling back."""
        return None

    @abstractmethod
    def _error(self, n: Floats) -> Floats:
        """The expected loss at a flat array of valid sizes."""

    def _quantiles(self, n: Floats) -> Floats:
        """The true loss at each of `SCORES`, a row per size. Unless overridden, it is known for certain."""
        return np.repeat(self._error(n)[:, None], SCORES.size, axis=1)

    @overload
    def error(self, n: float) -> float: ...
    @overload
    def error(self, n: ArrayLike) -> Floats: ...
    def error(self, n: ArrayLike) -> float | Floats:
        """The expected loss at `n`, a number or an array."""
        if isinstance(n, int | float) and 0 < n < 1e300:
            return float(self._error(np.array([n], float))[0])
        sizes = checked_sizes(n)
        return _shaped(self._error(sizes.ravel()), sizes)

    def plot(self, ax: Axes | None = None, *, up_to: int | None = None) -> Axes:
        """Draw the forecast and its 90% interval, by default up to 16 times what is owned."""
        from dataworth.report.plots.curves import plot_forecast

        return plot_forecast(self, ax, up_to=up_to)

    @overload
    def quantile(self, n: float, q: float) -> float: ...
    @overload
    def quantile(self, n: ArrayLike, q: float) -> Floats: ...
    def quantile(self, n: ArrayLike, q: float) -> float | Floats:
        """The loss that the true one at `n` stays under with chance `q`."""
        sizes, score = checked_sizes(n), NormalDist().inv_cdf(as_probability("q", q))
        return _shaped(
            self._at_scores(self._quantiles(sizes.ravel()), np.full((sizes.size, 1), score)), sizes
        )

    @overload
    def interval(self, n: float, level: float = ...) -> tuple[float, float]: ...
    @overload
    def interval(self, n: ArrayLike, level: float = ...) -> tuple[Floats, Floats]: ...
    def interval(self, n: ArrayLike, level: float = 0.9) -> tuple[float | Floats, float | Floats]:
        """The (low, high) range that holds the true loss at `n` with chance `level`."""
        tail = max((1 - as_probability("level", level)) / 2, 1e-15)
        return self.quantile(n, tail), self.quantile(n, 1 - tail)

    @overload
    def chance_of(self, error: float, n: float) -> float: ...
    @overload
    def chance_of(self, error: float, n: ArrayLike) -> Floats: ...
    def chance_of(self, error: float, n: ArrayLike) -> float | Floats:
        """The chance that the true loss at `n` is at most `error`."""
        sizes = checked_sizes(n)
        scores = scores_of_loss(self._quantiles(sizes.ravel()), as_goal(error, self.curve.metric))
        return _shaped(np.array([NormalDist().cdf(score) for score in scores.tolist()]), sizes)

    def size_for(self, error: float, confidence: float = 0.9) -> int | None:
        """The smallest size whose loss is at most `error` with chance `confidence`; None if out of reach.

        The search runs from the smallest size measured to the horizon of `plan`.
        """
        goal, confidence = as_goal(error, self.curve.metric), as_probability("confidence", confidence)
        low, high = int(self.curve.n.min()), Limits(owned=self.curve.owned).largest
        while True:
            sizes = np.unique(np.geomspace(low, high, _SEARCH_POINTS).round())
            (reached,) = np.nonzero(self.quantile(sizes, confidence) <= goal)
            if not reached.size:
                return None
            high = int(sizes[reached[0]])
            if not reached[0] or high - (low := int(sizes[reached[0] - 1])) == 1:
                return high

    def futures(self, n: ArrayLike) -> Floats:
        """256 equally likely true curves, a row each, at the sizes `n`. They are the same on every call."""
        sizes, largest = checked_sizes(n).ravel(), float(self.curve.n.max())
        table = np.ascontiguousarray(self._quantiles(np.append(sizes, largest)))
        losses = futures_at(table, sizes / largest, highest_loss(self.curve.is_rate), future_draws())
        return losses.reshape(sizes.size, FUTURES).T

    def to_frame(self, n: ArrayLike | None = None, *, level: float = 0.9) -> pl.DataFrame:
        """A polars table of the expected loss and its interval, at `n` or at doublings of what is owned."""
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
        return np.clip(losses_at_scores(table, scores), 0.0, highest_loss(self.curve.is_rate))

    def cpu_seconds(self, n: ArrayLike) -> Floats:
        """The CPU time of one fit at `n`."""
        if self.runtime is None:
            raise no_fit_times()
        return self.runtime(n)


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
        raise InputError("n must hold training sizes: finite numbers above 0.")
    return sizes


def _shaped(values: Floats, like: Floats) -> float | Floats:
    return float(values[0]) if like.ndim == 0 else values.reshape(like.shape)
