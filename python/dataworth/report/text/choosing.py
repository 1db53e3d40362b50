"""What a plan says about choosing its rows from a pool."""

from dataworth.model.plan import Plan
from dataworth.model.wording import counted, estimate, loss


def choosing_text(plan: Plan) -> str:
    """Empty where there is no pool, or nothing to order."""
    if (choosing := plan.choosing) is None or plan.curve is None or not plan.buy:
        return ""
    unit, metric = plan.curve.unit, plan.curve.metric
    pool = f"the pool's {counted(choosing.pool_size, unit)}"
    if choosing.selector == "random":
        return f"The new {unit} are drawn at random from {pool}."
    # Once the hard rows have gone, the rest are worth less than a random sample of the whole pool.
    worth = f", and should help as much as {choosing.order_equivalent:,} random ones"
    lines = [
        f"The new {unit} are chosen from {pool} by the {choosing.selector} selector"
        f"{worth if choosing.order_equivalent > plan.buy else ''}. The expected {metric} after this order is "
        f"{loss(choosing.error_after_order, metric)}, compared with "
        f"{loss(choosing.random_error_after_order, metric)} for random {unit}."
    ]
    if choosing.saving is not None and choosing.saving > 0:
        saving = estimate(choosing.saving, plan.costs.currency)
        lines.append(
            f"In all, choosing should cost about {saving} less than the best plan with random {unit}."
        )
    elif plan.goal is not None:
        size = choosing.random_best_size
        would = "not reach the goal" if size is None else f"need a total of {size:,} {unit} to reach the goal"
        lines.append(f"Random {unit} would {would} with the required confidence.")
    return " ".join(lines)
