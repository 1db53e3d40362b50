"""`compare`."""

from collections.abc import Sequence
from dataclasses import replace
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
        schedules=tuple(rules),
        cost_ratios=ratios,
        cpu_factors=factors,
        predictions=predictions,
        per_order=per_order,
        replays=tuple(
            replace(replay_recording(recording, costs, rule, owned, forecasting), schedule=name)
            for (name, rule), costs in product(rules.items(), prices)
        ),
    )


def distinct_schedules(schedules: Sequence[str | Schedule]) -> dict[str, Schedule]:
    """By name. A plugin's name need not tell its options, so there the text that gave them stands in."""
    rules: dict[str, Schedule] = {}
    for given in schedules if isinstance(schedules, list | tuple) else [schedules]:
        rule = resolve_schedule(given)  # type: ignore[arg-type]
        name = given if isinstance(given, str) and "(" not in rule.name else rule.name
        if name in rules:
            raise InputError(f"Two schedules are named {name!r}. Leave one out, or give it another name.")
        rules[name] = rule
    if not rules:
        raise InputError("No schedule was given. Name one or more, such as 'geometric'.")
    return rules


def _listed(name: str, values: ArrayLike) -> tuple[float, ...]:
    if not (amounts := as_amounts(name, values)).size or amounts.ndim > 1:
        raise InputError(f"{name} has shape {amounts.shape}. Give a number, or a flat list of them.")
    return tuple(dict.fromkeys(amounts.ravel().tolist()))
