"""The prices that the reader of a page can change."""

from collections.abc import Mapping
from dataclasses import dataclass

from dataworth.model.costs import Costs
from dataworth.model.plan import Plan
from dataworth.model.wording import ANY_CURRENCY, singular
from dataworth.report.text.basis import error_unit, metric_of, unit_of


@dataclass(frozen=True)
class Control:
    """A number and its slider, which runs from `centre / reach` to `centre * reach`. None means no limit."""

    name: str
    label: str
    value: float | None
    centre: float
    reach: float = 100


def controls_of(plan: Plan, suppliers: Mapping[str, Plan] | None = None) -> list[Control]:
    """Each of the `suppliers` has its own price and fee, whose control names end in its index."""
    costs, budget = plan.costs, plan.limits.budget
    reserve = plan.goal.proof_reserve if plan.goal else 0
    budget = None if budget is None else max(budget - reserve, 0)
    money = f" ({costs.currency or ANY_CURRENCY})"
    outlay = plan.order_cost or plan.owned * costs.base_price or 1
    if suppliers is None:
        prices = [_list_price(plan, money)]
        fees = [_price("per_order", f"Fee for an order{money}", costs.per_order, outlay / 10)]
    else:
        listed = [
            (f"_{place}", f" from {name}", each) for place, (name, each) in enumerate(suppliers.items())
        ]
        prices = [_list_price(each, money, key, whose) for key, whose, each in listed]
        fees = [
            _price(f"per_order{key}", f"Fee for an order{whose}{money}", each.costs.per_order)
            for key, whose, each in listed
            if each.costs.per_order
        ]
    spending = [
        *fees,
        Control(
            "budget", f"Budget{', less the test labels' * bool(reserve)}{money}", budget, budget or outlay
        ),
    ]
    if plan.goal is not None:
        is_rate = plan.curve is not None and plan.curve.is_rate
        goal = float(f"{plan.goal.error * (100 if is_rate else 1):.15g}")
        return [
            Control("goal", "Goal, in %" if is_rate else "Goal", goal, goal or 1, reach=2),
            *prices,
            *spending,
        ]
    per_error = (
        "Multiplier for your costs of mistakes"
        if metric_of(plan) == "cost"
        else f"Cost of one {error_unit(plan)}{money}"
    )
    errors = [_price("per_error", per_error, costs.per_error or 0), *_predictions(costs)]
    cpu = [
        _price("per_gpu_hour", f"Price of a GPU hour{money}", costs.per_gpu_hour)
        if costs.per_gpu_hour
        else _price("per_cpu_second", f"Price of a CPU second{money}", costs.per_cpu_second)
    ]
    return [*prices, *errors, *spending, *(cpu if costs.per_cpu_second else [])]


def _list_price(plan: Plan, money: str, key: str = "", whose: str = "") -> Control:
    if plan.costs.stepped:
        return Control(f"list_percent{key}", f"Prices{whose}, in % of the price list", 100, 100, reach=10)
    label = f"Price of one {singular(unit_of(plan))}{whose}{money}"
    return _price(f"per_example{key}", label, plan.costs.base_price)


def _predictions(costs: Costs) -> list[Control]:
    number = (
        _price("predictions", "Number of predictions", costs.predictions or 0)
        if costs.predictions_per_year is None
        else _price("predictions_per_year", "Number of predictions a year", costs.predictions_per_year)
    )
    if (years := costs.lifetime_years) is None:
        return [number]
    return [
        number,
        Control("lifetime_years", "Lifetime, in years", years, years, reach=10),
        Control(
            "discount_rate",
            "Discount rate, in %",
            100 * costs.discount_rate,
            100 * costs.discount_rate or 8,
            10,
        ),
    ]


def _price(name: str, label: str, value: float, if_free: float = 1) -> Control:
    return Control(name, label, value, value or if_free)
