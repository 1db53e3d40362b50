"""The interfaces of a learner, a curve family and a forecaster, and the goal of a schedule."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from numpy.typing import ArrayLike

from dataworth.model.checks import Floats, as_amount, as_probability
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError

Task = Literal["classification", "regression"]
# The metadata of a dataclass field that `name(option=value)` cannot set.
NOT_AN_OPTION = {"option": False}


@dataclass(frozen=True)
class Learner:
    """A kind of model with a name, as a plugin provides it.

    Attributes:
        name: The name by which users choose the learner.
        make: A function `make(task, random_state)` that returns an unfitted scikit-learn estimator. `task`
            is "classification" or "regression".
        prepare: An optional slow step, such as computing embeddings, that runs once before any fit. It is a
            scikit-learn transformer, or a function of X that treats each row independently. It never sees
            the labels. The estimator is trained on the rows that it returns.
    """

    name: str
    make: Callable[[Task, int], Any]
    _: KW_ONLY
    prepare: Any = None


Transform = Callable[[Floats], Floats]


@runtime_checkable
class CurveFamily(Protocol):
    """The interface of a formula that can be fitted to a learning curve.

    Any object with a `name` and a `fit` method is a family.
    """

    @property
    def name(self) -> str:
        """The name by which users choose the family."""

    def fit(self, curve: Curve) -> Transform:
        """Fit the formula to a curve.

        The function that it returns can have these optional attributes:

        - `parameters` is a dict of the fitted numbers.
        - `smooth` is True if the function has no dip or bump narrower than 1% of n.
        - `quantiles(n, q)` returns an array of losses with the shape (sizes, probabilities).

        Args:
            curve: The measurements.

        Returns:
            A function that takes an array of training sizes, and returns the loss at each.
        """


@dataclass(frozen=True)
class LinearizedFamily:
    """A family that is a straight line after a transformation, `y(error) = a + b * x(n)`.

    Such a family is fitted by the fast Rust core. Each transformation takes an array and returns an array.

    Attributes:
        name: The name by which users choose the family.
        x: The transformation of the training size.
        y: The transformation of the loss. By default, the loss is not transformed.
        y_inverse: The inverse of `y`. Give both or neither.
        smooth: Set it to True if the curve has no dip or bump narrower than 1% of n. The search for the best
            size can then skip sizes.
    """

    name: str = field(metadata=NOT_AN_OPTION)
    _: KW_ONLY
    x: Transform = field(metadata=NOT_AN_OPTION)
    y: Transform | None = field(default=None, metadata=NOT_AN_OPTION)
    y_inverse: Transform | None = field(default=None, metadata=NOT_AN_OPTION)
    smooth: bool = field(default=False, metadata=NOT_AN_OPTION)

    def __post_init__(self) -> None:
        if (self.y is None) != (self.y_inverse is None):
            raise InputError(f"Family {self.name!r} has only one of y and y_inverse. Give both, or neither.")


@runtime_checkable
class Forecaster(Protocol):
    """The interface of a method that forecasts learning curves, with their uncertainty.

    Any object with a `name` and a `quantiles` method is a forecaster.
    """

    @property
    def name(self) -> str:
        """The name by which users choose the forecaster."""

    def quantiles(self, curves: Sequence[Curve], n: Floats, q: Floats) -> ArrayLike:
        """Forecast quantiles of the true loss for a batch of curves.

        Args:
            curves: The measured curves.
            n: The training sizes to forecast, with one row for each curve. They need not be integers.
            q: The probabilities, in ascending order.

        Returns:
            An array of losses with the shape (curves, sizes, probabilities).
        """


@dataclass(frozen=True, kw_only=True)
class Goal:
    """A loss that you must reach, and how sure you want to be of reaching it.

    Attributes:
        error: The loss to reach.
        confidence: The required chance of reaching it, between 0 and 1.
    """

    error: float
    confidence: float = 0.9

    def __post_init__(self) -> None:
        object.__setattr__(self, "error", as_amount("goal_error", self.error))
        object.__setattr__(self, "confidence", as_probability("confidence", self.confidence))


def looks_like_a_score(goal: Goal, curve: Curve) -> bool:
    """Whether the goal is so high that the user probably gave an accuracy instead of an error rate."""
    return bool(curve.is_rate and goal.error > max(0.5, curve.mean_error[-1]))
