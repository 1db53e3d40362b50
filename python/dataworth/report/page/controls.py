"""The prices that the page's reader may move."""

from dataclasses import dataclass

from dataworth.model.plan import Plan
from dataworth.model.wording import singular
from dataworth.report.text.plan import unit_of


@dataclass(frozen=True)
class Control:
    """A number and its slider, which reaches `reach` times to either side of `centre`. None is no limit."""

    name: str
    label: str
    value: float | None
    centre: float
    reach: float = 100


def controls_of(plan: Plan) -> list[Control]:
    costs, budget = plan.costs, plan.limits.budget
    outlay = plan.order_cost or plan.owned * costs.base_price or 1
    if costs.stepped:
        price = Control("list_percent", "Prices, in % of the list", 100, 100, reach=10)
    else:
        price = _price("per_example", f"Price of one {singular(unit_of(plan))}", costs.base_price)
    spending = [
        _price("per_order", "Fee for an order", costs.per_order, outlay / 10),
        Control("budget", "Budget", budget, budget or outlay),
    ]
    if plan.goal is not None:
        is_rate = plan.curve is not None and plan.curve.is_rate
        goal = float(f"{plan.goal.error * (100 if is_rate else 1):.15g}")
        return [
            Control("goal", "Goal, in %" if is_rate else "Goal", goal, goal or 1, reach=2),
            price,
            *spending,
        ]
    errors = [
        _price("per_error", f"Cost of one {error_unit(plan)}", costs.per_error or 0),
        _price("predictions", "Predictions to be made", costs.predictions or 0),
    ]
    cpu = [
        _price("per_gpu_hour", "Price of a GPU hour", costs.per_gpu_hour)
        if costs.per_gpu_hour
        else _price("per_cpu_second", "Price of a CPU second", costs.per_cpu_second)
    ]
    return [price, *errors, *spending, *(cpu if costs.per_cpu_second else [])]


def error_unit(plan: Plan) -> str:
    """What `per_error` is the price of."""
    metric = plan.curve.metric if plan.curve else "error"
    return {"error": "wrong prediction", "cost": "unit of a mistake's own cost"}.get(
        metric, f"unit of {metric}"
    )


def _price(name: str, label: str, value: float, if_free: float = 1) -> Control:
    return Control(name, label, value, value or if_free)
