"""`replay`."""

import math
from typing import Any

import numpy as np

from dataworth.api.names import resolve_schedule
from dataworth.campaign.campaign import Campaign
from dataworth.campaign.ordering import bare_order
from dataworth.campaign.recording import Recording
from dataworth.model.arrays import as_count
from dataworth.model.costs import CostItems, Costs, check_costs
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError, no_fit_times
from dataworth.model.limits import Limits
from dataworth.model.replay import Replay, ReplayStep
from dataworth.model.schedule import Schedule
from dataworth.schedules.optimal import Foretold, Optimal
from dataworth.schedules.steps import is_stepwise


class _Rehearsal(Campaign):
    _decide = staticmethod(bare_order)


def replay(
    curve: Curve,
    costs: Costs,
    *,
    schedule: str | Schedule = "adaptive",
    owned: int = 0,
    budget: float | None = None,
    rounds: int | None = None,
    forecasting: dict[str, Any] | None = None,
) -> Replay:
    """Run a campaign against a recorded curve, whose sizes are the totals on sale.

    The schedule sees only the fits that it has paid for. It is charged for every example, every order, and
    every model built, at the mean CPU time of one fit of that size.

    Args:
        curve: The recording. To replay on a pool of rows, `measure` it.
        costs: The prices.
        schedule: A rule or its name; also "optimal".
        owned: Examples in hand at the start, with a model at each recorded size up to there.
        budget: The most to spend on orders.
        rounds: The most orders to place.
        forecasting: Options of `forecast`, for schedules that forecast.
    """
    return replay_recording(
        Recording(curve), costs, resolve_schedule(schedule), owned, forecasting, budget=budget, rounds=rounds
    )


def replay_recording(
    recording: Recording,
    costs: Costs,
    schedule: Schedule,
    owned: int,
    forecasting: dict[str, Any] | None,
    **limits: Any,
) -> Replay:
    owned = _checked_start(recording, costs, owned)
    start = np.arange(recording.place_of(owned) + 1)
    pilot_seconds = float(recording.seconds[start].sum())
    best_size, least = _optimum(recording, costs, Limits(owned=owned, sizes=recording.sizes, **limits))
    least += pilot_seconds * costs.per_cpu_second
    rule: Schedule = Foretold(best_size) if isinstance(schedule, Optimal) else schedule
    totals, seconds = [owned], [pilot_seconds]

    def acquire(examples: int) -> Curve:
        totals.append(totals[-1] + examples)
        built = recording.models_for(*totals[-2:], stepwise=is_stepwise(rule))
        seconds.append(seconds[-1] + float(recording.seconds[built].sum()))
        return recording.fits_at(built, totals[-1])

    campaign = _Rehearsal(
        costs,
        recording.fits_at(start, owned) if owned else None,
        schedule=rule,
        available=max(int(recording.sizes[-1]), owned),
        sizes=recording.sizes,
        forecasting=forecasting,
        **limits,
    )
    campaign.run(acquire)
    if not totals[-1]:
        raise InputError(
            f"The {rule.name} schedule bought nothing, so it has no model to score. Start it with some "
            "examples (owned), or loosen the limits."
        )
    spent = np.cumsum([0.0, *(order.spent for order in campaign.history().orders)]).tolist()
    steps, items = [], None
    for orders, total in list(enumerate(totals))[0 if owned else 1 :]:
        error = float(recording.errors[recording.place_of(total)])
        items = CostItems(
            owned_examples=owned * costs.base_price,
            new_examples=spent[orders] - orders * costs.per_order,
            order_fees=orders * costs.per_order,
            cpu=seconds[orders] * costs.per_cpu_second,
            errors=error * costs.stake,
        )
        steps.append(ReplayStep(total, error, spent[orders], seconds[orders], items.total))
    assert items is not None
    return Replay(
        schedule=rule.name,
        size=totals[-1],
        error=steps[-1].error,
        orders=len(totals) - 1,
        total_cost=items.total,
        excess=_excess(items.total, least),
        cost_items=items,
        steps=tuple(steps),
        metric=recording.metric,
    )


def _checked_start(recording: Recording, costs: Costs, owned: int) -> int:
    check_costs(costs)
    if costs.per_cpu_second and not recording.has_times:
        raise no_fit_times()
    if 0 < (owned := as_count("owned", owned, least=0)) < recording.sizes[0]:
        raise InputError(
            f"owned is {owned:,}, and the recording begins at {recording.sizes[0]:,}. Give at least that, or "
            "0."
        )
    return owned


def _optimum(recording: Recording, costs: Costs, limits: Limits) -> tuple[int, float]:
    """The size of lowest total cost after one order and one more model, or after none; and that cost."""
    owned, start = limits.owned, recording.place_of(limits.owned)
    ahead = slice(start + 1, recording.place_of(limits.largest) + 1)
    prices = costs.order_cost(recording.sizes[ahead] - owned)
    totals = prices + recording.seconds[ahead] * costs.per_cpu_second + recording.errors[ahead] * costs.stake
    totals[prices > (math.inf if limits.budget is None else limits.budget)] = math.inf
    staying = recording.errors[start] * costs.stake if owned else math.inf
    sizes, totals = np.append(owned, recording.sizes[ahead]), np.append(staying, totals)
    if math.isinf(totals.min()):
        raise InputError(
            "No recorded size can be bought in one order within these prices and limits. Start with some "
            "examples (owned), or loosen the limits."
        )
    return int(sizes[totals.argmin()]), float(totals.min()) + owned * costs.base_price


def _excess(cost: float, least: float) -> float:
    if math.isclose(cost, least, rel_tol=1e-12):
        return 0.0
    return cost / least - 1 if least else math.inf
