"""Analyses of schedules, replayed on a measured curve."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from numpy.typing import ArrayLike

from dataworth.analyses.analysis import Analysis, CurvesLike, Part, analysed
from dataworth.model.curve import Curve
from dataworth.planning.problem import Schedule
from dataworth.replays.compare import PREDICTIONS, SCHEDULES, compare


def schedule_paths(
    curves: CurvesLike,
    *,
    schedules: Sequence[str | Schedule] = SCHEDULES,
    cost_ratios: ArrayLike = 1_000,
    cpu_factors: ArrayLike = 0,
    predictions: float = PREDICTIONS,
) -> Analysis:
    """List the sizes that each schedule reaches in a replay, and the total cost of stopping at each.

    Args:
        curves: A `Curve`, a list of curves, or a dict of named curves.
        schedules: The schedules or their names, as in `compare`.
        cost_ratios: The prices of one error, where one example costs 1.
        cpu_factors: The prices of one CPU second.
        predictions: The number of predictions that the model makes.
    """

    def parts(curve: Curve) -> Iterator[Part]:
        compared = compare(
            curve,
            schedules=schedules,
            cost_ratios=cost_ratios,
            cpu_factors=cpu_factors,
            predictions=predictions,
        )
        prices = product(compared.cost_ratios, compared.cpu_factors)
        for (ratio, factor), name in product(prices, compared.schedules):
            replay = compared.replay(name, ratio, factor)
            which = {"cost_ratio": ratio, "cpu_factor": factor, "schedule": name}
            rows = [
                which | {"n": step.size, "error": step.error, "total_cost": step.total_cost}
                for step in replay.steps
            ]
            yield rows, rows[-1] | {"orders": replay.orders}

    return analysed("schedule-paths", curves, parts)
