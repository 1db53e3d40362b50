"""Last's projective sampling."""

from dataclasses import dataclass
from typing import ClassVar

from dataworth.model.forecast import LEAST_SIZES, Forecast
from dataworth.planning.orderable import most_affordable
from dataworth.planning.problem import ScheduleState, problem_of
from dataworth.schedules.options import spelt_out
from dataworth.schedules.steps import as_step, nearest_on_sale, step_in_examples

USUAL_SHARE = 0.01


@dataclass(frozen=True, kw_only=True)
class Projective:
    """A schedule that fits a family to a few small orders, and then buys up to its best size at once.

    This is Last's projective sampling. It buys one increment at a time until a family's correlation r is
    negative, which means that the fitted loss falls. It then places one last order.

    Args:
        increment: The size of each small order. A value below 1 is a share of the available examples. The
            default is 1% of them or, if their number is not known, the number that you owned at the start.
    """

    family: ClassVar[str] = "pearson"
    stepwise: ClassVar[bool] = True
    increment: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "increment", as_step("increment", self.increment))

    @property
    def name(self) -> str:
        return spelt_out("projective", self)

    def next_size(self, state: ScheduleState) -> int | None:
        if _has_projected(state):
            return None
        problem = problem_of(state)
        if problem is None or not _falls(problem.forecast):
            return nearest_on_sale(state.owned + step_in_examples(self.increment, USUAL_SHARE, state), state)
        if state.goal is not None:
            best = problem.prospect.size_needed or 0
            if best > most_affordable(state.costs, state.limits):
                return None
        else:
            best = problem.optimum.best_size
        return best if best > state.owned else None


def _falls(forecast: Forecast) -> bool:
    return forecast.r is None or forecast.r < 0


def _has_projected(state: ScheduleState) -> bool:
    before = state.previous_curve
    return before is not None and before.sizes.size >= LEAST_SIZES and _falls(state.make_forecast(before))
