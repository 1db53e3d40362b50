"""`compare`."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from numpy.typing import ArrayLike

from dataworth.api.names import resolve_schedule
from dataworth.campaign.recording import Recording
from dataworth.campaign.replaying import replay_recording
from dataworth.model.arrays import as_amount, as_amounts
from dataworth.model.comparison import Comparison
from dataworth.model.costs import Costs
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError
from dataworth.model.schedule import Schedule

SCHEDULES = ("uniform", "geometric", "straw-man", "projective", "adaptive", "optimal")
COST_RATIOS = (1, 10, 100, 1_000, 10_000, 50_000)
PREDICTIONS = 100


def compare(
    curve: Curve,
    *,
    schedules: Sequence[str | Schedule] = SCHEDULES,
    cost_ratios: ArrayLike = COST_RATIOS,
    cpu_factors: ArrayLike = 0,
    predictions: float = PREDICTIONS,
    per_order: float = 0,
    owned: int = 0,
    forecasting: dict[str, Any] | None = None,
) -> Comparison:
    """Replay schedules against one recorded curve, at many prices. An example costs 1, as in the papers.

    Args:
        curve: The recording. To compare on a pool of rows, `measure` it: nothing is trained here.
        schedules: Rules or their names; also "optimal".
        cost_ratios: What one error costs.
        cpu_factors: What one CPU second costs. Last's factor of 1 per millisecond is 1000.
        predictions: How many predictions the model makes.
        per_order: The fee for an order.
        owned: Examples in hand at the start, as in `replay`.
        forecasting: Options of `forecast`, for schedules that forecast.
    """
    recording, rules = Recording(curve), distinct_schedules(schedules)
    ratios, factors = _listed("cost_ratios", cost_ratios), _listed("cpu_factors", cpu_factors)
    predictions, per_order = as_amount("predictions", predictions), as_amount("per_order", per_order)
    prices = [
        Costs(
            per_example=1, per_error=ratio, predictions=predictions, per_cpu_second=cpu, per_order=per_order
        )
        for ratio, cpu in product(ratios, factors)
    ]
    return Comparison(
        curve=curve,
        schedules=tuple(rule.name for rule in rules),
        cost_ratios=ratios,
        cpu_factors=factors,
        predictions=predictions,
        per_order=per_order,
        replays=tuple(
            replay_recording(recording, costs, rule, owned, forecasting)
            for rule, costs in product(rules, prices)
        ),
    )


def distinct_schedules(schedules: Sequence[str | Schedule]) -> list[Schedule]:
    listed = schedules if isinstance(schedules, list | tuple) else [schedules]
    rules = [resolve_schedule(each) for each in listed]  # type: ignore[arg-type]
    names = [rule.name for rule in rules]
    if not names:
        raise InputError("No schedule was given. Name one or more, such as 'geometric'.")
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"Two schedules are named {name!r}. Leave one out, or give it another name.")
    return rules


def _listed(name: str, values: ArrayLike) -> tuple[float, ...]:
    if not (amounts := as_amounts(name, values)).size or amounts.ndim > 1:
        raise InputError(f"{name} has shape {amounts.shape}. Give a number, or a flat list of them.")
    return tuple(dict.fromkeys(amounts.ravel().tolist()))
