"""The units of a plan's figures, and the prices that they assume."""

from dataworth.model.costs import Costs
from dataworth.model.plan import Plan
from dataworth.model.wording import bill, estimate, loss, singular, size_noun


def unit_of(plan: Plan) -> str:
    return size_noun(plan.curve.unit if plan.curve else "rows")


def metric_of(plan: Plan) -> str:
    return plan.curve.metric if plan.curve else "error"


def loss_is_money(plan: Plan) -> bool:
    return metric_of(plan) == "cost" and plan.costs.per_error in (None, 1)


def loss_text(plan: Plan, value: float, *, bare: bool = False) -> str:
    """A loss, with its currency if it is money. `bare` leaves out a currency that has no name."""
    if not loss_is_money(plan):
        return loss(value, metric_of(plan))
    return estimate(value, plan.costs.currency or ("" if bare else None), least=3)


def error_unit(plan: Plan) -> str:
    """What `per_error` is the price of."""
    return "wrong prediction" if metric_of(plan) == "error" else f"unit of {metric_of(plan)}"


def basis_text(plan: Plan) -> str:
    costs, one = plan.costs, singular(unit_of(plan))
    parts = [
        "the supplier's price list"
        if costs.stepped
        else f"{bill(costs.base_price, costs.currency)} for each {one}"
    ]
    if costs.per_order and not costs.stepped:
        parts.append(f"a fee of {bill(costs.per_order, costs.currency)} for each order")
    if costs.prices_errors:
        parts += [*_errors_texts(plan), predictions_text(costs)]
    return f"These figures assume {', '.join(parts[:-1])}{', and ' * (len(parts) > 1)}{parts[-1]}."


def error_prices(plan: Plan) -> dict[str, float]:
    """What each kind of mistake costs. Empty if the loss is money, and the curve does not say."""
    per_error = plan.costs.per_error
    if plan.curve is None or plan.curve.metric != "cost":
        return {} if per_error is None else {error_unit(plan): per_error}
    return {kind: cost * (1 if per_error is None else per_error) for kind, cost in plan.curve.mistake_costs}


def _errors_texts(plan: Plan) -> list[str]:
    if 0 < len(prices := error_prices(plan)) <= 2:
        return [f"{bill(price, plan.costs.currency)} for each {kind}" for kind, price in prices.items()]
    times = "" if plan.costs.per_error == 1 else f" times {plan.costs.per_error:g}"
    return [f"the costs of mistakes that the curve was measured with{times}"]


def predictions_text(costs: Costs) -> str:
    """The number of predictions, and the time over which they are made."""
    if (years := costs.lifetime_years) is None:
        return f"{_number(costs.predictions)} predictions"
    span = f"{years:g} year{'s' * (years != 1)}"
    discounted = f", discounted at {100 * costs.discount_rate:g}% a year" if costs.discount_rate else ""
    if costs.predictions_per_year is None:
        return f"{_number(costs.predictions)} predictions over {span}{discounted}"
    return f"{_number(costs.predictions_per_year)} predictions a year for {span}{discounted}"


def _number(count: float | None) -> str:
    return bill(count or 0, "")
