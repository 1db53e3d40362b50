"""An example plugin for dataworth: a learner, a curve family, a forecaster and a schedule."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import dataworth as dw


def make_extra_trees(task: str, random_state: int) -> Any:
    # Imported here, because every dataworth command loads this module.
    from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

    kind = ExtraTreesClassifier if task == "classification" else ExtraTreesRegressor
    return kind(n_estimators=50, random_state=random_state)


@dataclass(frozen=True)
class PlateauFit:
    """A function of n. Unlike a lambda, it can be pickled, show its parameters, and say that it is smooth."""

    parameters: dict[str, float]
    smooth = True

    def __call__(self, n: np.ndarray) -> np.ndarray:
        return self.parameters["floor"] + self.parameters["drop"] * np.exp(-n / self.parameters["scale"])


class Plateau:
    """floor + drop * exp(-n / scale). It cannot be made a straight line, so it has its own fit method."""

    name = "plateau"

    def fit(self, curve: dw.Curve) -> PlateauFit:
        from scipy.optimize import nnls

        sizes, errors = curve.sizes, curve.mean_error

        # At a given scale, the floor and the drop are linear, and neither may be negative.
        def solve(scale: float) -> tuple[np.ndarray, float]:
            return nnls(np.column_stack([np.ones(sizes.size), np.exp(-sizes / scale)]), errors)

        scale = min(np.geomspace(sizes[0] / 4, sizes[-1] * 20, 400), key=lambda each: solve(each)[1])
        floor, drop = solve(scale)[0]
        return PlateauFit({"floor": floor, "drop": drop, "scale": scale})


@dataclass(frozen=True)
class RecentSlope:
    """Continue the last three sizes as a power law, and be less sure with each doubling beyond them."""

    spread: float = 0.08
    name = "recent-slope"

    def quantiles(self, curves: Sequence[dw.Curve], n: np.ndarray, q: np.ndarray) -> np.ndarray:
        from scipy.special import ndtri

        tables = []
        for curve, sizes in zip(curves, n, strict=True):
            recent, errors = curve.sizes[-3:], np.maximum(curve.mean_error[-3:], 1e-12)
            median = np.polyval(np.polyfit(np.log(recent), np.log(errors), 1), np.log(sizes))
            width = self.spread * np.sqrt(0.1 + np.maximum(np.log2(sizes / recent[-1]), 0))
            tables.append(np.exp(median[:, None] + width[:, None] * ndtri(q)))
        return np.array(tables)


@dataclass(frozen=True)
class Lookahead:
    """Multiply the data by `ratio` for as long as the forecast says that this one step pays."""

    ratio: float = 2.0

    def __post_init__(self) -> None:
        if not (isinstance(self.ratio, int | float) and self.ratio > 1):
            raise dw.InputError(f"ratio is {self.ratio!r}. Give a number above 1.")

    @property
    def name(self) -> str:
        return "lookahead" if self.ratio == 2 else f"lookahead(ratio={self.ratio:g})"

    def next_size(self, state: dw.ScheduleState) -> int | None:
        if state.forecast is None:
            return None
        size = round(min(state.owned * self.ratio, state.limits.largest))
        now, then = state.forecast.error(state.owned), state.forecast.error(size)
        if state.goal is not None:
            return size if now > max(state.goal.error, then) else None
        return size if (now - then) * state.costs.stake > state.costs.order_cost(size - state.owned) else None


@dw.hookimpl
def dataworth_learners() -> list[dw.Learner]:
    return [dw.Learner("extra-trees", make_extra_trees)]


@dw.hookimpl
def dataworth_curve_families() -> list[dw.CurveFamily]:
    return [Plateau()]


@dw.hookimpl
def dataworth_forecasters() -> list[dw.Forecaster]:
    return [RecentSlope()]


@dw.hookimpl
def dataworth_schedules() -> list[dw.Schedule]:
    return [Lookahead()]
