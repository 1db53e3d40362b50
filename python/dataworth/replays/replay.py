"""What a schedule would have done on a recorded curve."""

import math
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from dataworth.api.forecast import ForecastOptions
from dataworth.campaign.campaign import Campaign, run_with
from dataworth.campaign.ordering import bare_order
from dataworth.model.checks import Floats, Ints, as_count
from dataworth.model.costs import CostItems, Costs, check_costs
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError, no_fit_times
from dataworth.model.limits import Limits
from dataworth.planning.objective import cost_of
from dataworth.planning.orderable import best_deal
from dataworth.planning.problem import Schedule
from dataworth.plugins.names import resolve_schedule
from dataworth.schedules.baselines import FixedSize, Optimal
from dataworth.schedules.steps import is_stepwise


class ReplayStep(NamedTuple):
    """The state of a replay after one order.

    Attributes:
        size: The number of examples owned.
        error: The recorded mean loss at that size.
        spent: The cost of all orders so far.
        cpu_seconds: The CPU time of all models so far.
        total_cost: The total cost if the replay stopped here.
    """

    size: int
    error: float
    spent: float
    cpu_seconds: float
    total_cost: float


@dataclass(frozen=True, kw_only=True)
class Replay:
    """The result of one campaign that was simulated on a recorded curve, as `replay` returns it.

    Attributes:
        schedule: The name of the schedule.
        size: The number of examples at the end.
        error: The recorded mean loss at that size.
        orders: The number of orders that were placed.
        total_cost: The cost of all examples, all order fees, the CPU time of all models, and the errors.
        excess: How much higher `total_cost` is than that of the optimal schedule, where 0.1 means 10%.
        cost_items: The parts of `total_cost`.
        steps: A `ReplayStep` for the start, if any examples were owned, and one for each order.
        metric: The name of the loss.
    """

    schedule: str
    size: int
    error: float
    orders: int
    total_cost: float
    excess: float
    cost_items: CostItems = field(repr=False)
    steps: tuple[ReplayStep, ...] = field(repr=False)
    metric: str = field(repr=False)

    @property
    def sizes(self) -> tuple[int, ...]:
        """The size at each step."""
        return tuple(step.size for step in self.steps)

    def to_dict(self) -> dict[str, Any]:
        """Return the replay as a dict of JSON types. `excess` is None if the optimum costs nothing."""
        excess = self.excess if self.excess < float("inf") else None
        return asdict(self) | {"excess": excess, "steps": [step._asdict() for step in self.steps]}

    def __str__(self) -> str:
        from dataworth.report.text.studies import replay_text

        return replay_text(self)


class Recording:
    """A recorded curve, whose fits are revealed only when they are paid for."""

    def __init__(self, curve: Curve) -> None:
        if not isinstance(curve, Curve):
            raise InputError(
                f"Expected a Curve, but got {type(curve).__name__}. To replay on a table, measure it first, "
                "at the sizes that the schedule should be able to buy."
            )
        self.sizes, self.errors, self.metric = curve.sizes, curve.mean_error, curve.metric
        self.has_times = curve.fit_seconds is not None
        seconds = curve.mean_fit_seconds
        self.seconds: Floats = np.zeros(self.sizes.size) if seconds is None else seconds
        self._curve, self._size_index_of_fit = curve, np.searchsorted(self.sizes, curve.n)

    def index_of(self, total: int) -> int:
        """The index of the largest recorded size that `total` examples can train, or -1 if none."""
        return int(np.searchsorted(self.sizes, total, side="right")) - 1

    def models_for(self, before: int, total: int, *, stepwise: bool) -> Ints:
        """The indices of the models that are trained when an order raises the size from `before` to `total`.

        A stepwise schedule trains one model. Any other gets what `measure` would give it: the sizes nearest
        to steps of sqrt(2) down from the total.
        """
        first, last = self.index_of(before) + 1, self.index_of(total)
        if stepwise or last - first < 3:
            return np.arange(last if stepwise else first, last + 1)
        logs = np.log2(self.sizes[first : last + 1])
        ladder = logs[-1] - np.arange(math.floor(2 * (logs[-1] - logs[0])) + 1) / 2
        return np.unique(first + np.abs(logs - ladder[:, None]).argmin(axis=1))

    def fits_at(self, indices: Ints, owned: int) -> Curve:
        """A copy of these fits, without the findings about the whole table, which a buyer would not know."""
        fits = (self._size_index_of_fit == indices[:, None]).any(axis=0)
        return self._curve.select(fits, owned=owned, class_counts=None, warnings=(), failures=())


def replay(
    curve: Curve,
    costs: Costs,
    *,
    schedule: str | Schedule = "adaptive",
    owned: int = 0,
    budget: float | None = None,
    rounds: int | None = None,
    forecasting: ForecastOptions | None = None,
) -> Replay:
    """Simulate a campaign on a recorded curve.

    Only the recorded sizes can be bought, and the schedule sees only the fits that it has paid for. It pays
    for every example, every order and every model. A model takes the mean CPU time of one fit of its size.

    Args:
        curve: The recorded curve. To replay on a table, `measure` it first.
        costs: The prices.
        schedule: A schedule or its name. "optimal" is allowed too.
        owned: The number of examples that you own at the start. The schedule starts with a model at each
            recorded size up to this one.
        budget: The most to spend on orders.
        rounds: The largest number of orders to place.
        forecasting: Options of `forecast`, for a schedule that uses a forecast.

    Returns:
        A `Replay`, with the final size, the total cost and each step.

    Example:
        >>> costs = dw.Costs(per_example=0.4, per_error=5, predictions=100_000)
        >>> print(dw.replay(curve, costs, schedule="geometric"))
    """
    return replay_recording(
        Recording(curve), costs, resolve_schedule(schedule), owned, forecasting, budget=budget, rounds=rounds
    )


def replay_recording(
    recording: Recording,
    costs: Costs,
    schedule: Schedule,
    owned: int,
    forecasting: ForecastOptions | None,
    **limits: Any,
) -> Replay:
    owned = _checked_start(recording, costs, owned)
    start = np.arange(recording.index_of(owned) + 1)
    pilot_seconds = float(recording.seconds[start].sum())
    best_size, least = _optimum(recording, costs, Limits(owned=owned, sizes=recording.sizes, **limits))
    least += pilot_seconds * costs.per_cpu_second
    rule: Schedule = FixedSize(best_size) if isinstance(schedule, Optimal) else schedule
    totals, seconds = [owned], [pilot_seconds]

    def acquire(examples: int) -> Curve:
        totals.append(totals[-1] + examples)
        built = recording.models_for(*totals[-2:], stepwise=is_stepwise(rule))
        seconds.append(seconds[-1] + float(recording.seconds[built].sum()))
        return recording.fits_at(built, totals[-1])

    campaign = Campaign(
        costs,
        recording.fits_at(start, owned) if owned else None,
        schedule=rule,
        available=max(int(recording.sizes[-1]), owned),
        sizes=recording.sizes,
        forecasting=forecasting,
        **limits,
    )
    run_with(campaign, acquire, decide=bare_order)
    if not totals[-1]:
        raise InputError(
            f"The {rule.name} schedule bought nothing, so it has no model to score. Start it with some "
            "examples (owned), or loosen the limits."
        )
    spent = np.cumsum([0.0, *(order.spent for order in campaign.history().orders)]).tolist()
    steps, items = [], None
    for orders, total in list(enumerate(totals))[0 if owned else 1 :]:
        error = float(recording.errors[recording.index_of(total)])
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
            f"owned is {owned:,}, but the recorded curve begins at {recording.sizes[0]:,}. Give at least "
            "that number, or 0."
        )
    return owned


def _optimum(recording: Recording, costs: Costs, limits: Limits) -> tuple[int, float]:
    """The size with the lowest total cost after at most one order and one more model, and that cost."""
    owned, start = limits.owned, recording.index_of(limits.owned)
    ahead = slice(start + 1, recording.index_of(limits.largest) + 1)
    prices = costs.order_cost(recording.sizes[ahead] - owned)
    totals = cost_of(
        prices,
        recording.seconds[ahead],
        recording.errors[ahead],
        per_cpu_second=costs.per_cpu_second,
        stake=costs.stake,
    )
    totals[prices > (math.inf if limits.budget is None else limits.budget)] = math.inf
    staying = recording.errors[start] * costs.stake if owned else math.inf
    sizes, totals = np.append(owned, recording.sizes[ahead]), np.append(staying, totals)
    if math.isinf(totals.min()):
        raise InputError(
            "No recorded size can be bought in one order within these prices and limits. Start with some "
            "examples (owned), or loosen the limits."
        )
    # The optimal schedule follows the same rule as any other: no larger order may cost the same or less.
    by_cost = np.argsort(totals, kind="stable")
    best = next(at for at in by_cost if best_deal(int(sizes[at]), costs, limits) == sizes[at])
    return int(sizes[best]), float(totals[best]) + owned * costs.base_price


def _excess(cost: float, least: float) -> float:
    if math.isclose(cost, least, rel_tol=1e-12):
        return 0.0
    return cost / least - 1 if least else math.inf
