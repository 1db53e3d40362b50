"""The key figures that are shown below the verdict."""

from typing import NamedTuple

from dataworth.model.plan import GoalOutlook, Plan
from dataworth.model.wording import bill, chance, counted, estimate
from dataworth.report.text.basis import loss_text, unit_of
from dataworth.report.text.choices import payback_text
from dataworth.report.text.plan import outcomes_text, outlay_text


class Tile(NamedTuple):
    label: str
    figure: str
    note: str = ""


def loss_title(metric: str) -> str:
    return {"error": "Error rate", "cost": "Cost of mistakes per prediction"}.get(metric, f"Loss ({metric})")


def tiles_of(plan: Plan) -> list[Tile]:
    outlook = _saving(plan) if plan.goal is None else _goal(plan, plan.goal)
    return [_order(plan), *outlook, *_choosing(plan), *_loss(plan)]


def _order(plan: Plan) -> Tile:
    if not plan.buy:
        return Tile("Spend now", "Nothing", f"Use the {counted(plan.owned, unit_of(plan))} that you own.")
    what = f"For {counted(plan.buy, unit_of(plan))}, in addition to the {plan.owned:,} that you own."
    return Tile("Spend now", bill(plan.order_cost, plan.costs.currency), what)


def _saving(plan: Plan) -> list[Tile]:
    if plan.saving is None or plan.order_saving is None:
        return [Tile("Saving and risk", "Unknown", f"The {plan.schedule} schedule makes no forecast.")]
    currency = plan.costs.currency
    if not plan.buy:
        note, price = f"More {unit_of(plan)} pay only if each costs less than this.", plan.break_even_price
        return [Tile("Break-even price", f"about {estimate(price, currency)}", note)] if price else []
    amount = f"about {estimate(abs(plan.order_saving), currency, plan.order_saving_interval)}"
    if plan.is_probe:
        note = f"This is a probe. By itself it should lose {amount}."
        tiles = [Tile("Expected saving", "None", note)]
    else:
        tiles = [Tile("Expected saving", amount, "From this order alone, after paying for it.")]
    if plan.order_saving_interval is not None and plan.order_loss_chance is not None:
        spread = f"This order should {outcomes_text(plan, plan.order_saving_interval)} (90% interval)."
        tiles.append(Tile("Chance of losing money", chance(plan.order_loss_chance), spread))
    if plan.costs.lifetime_years is not None:
        time = payback_text(plan.order_payback_years).capitalize()
        tiles.append(Tile("Payback time", time, "Counted from the first use of the new model."))
    return tiles


def _choosing(plan: Plan) -> list[Tile]:
    if not plan.buy or (choosing := plan.choosing) is None or not choosing.saving or choosing.saving < 0:
        return []
    note = "Over all orders, compared with the best plan that labels random rows."
    return [
        Tile("Saved by choosing the rows", f"about {estimate(choosing.saving, plan.costs.currency)}", note)
    ]


def _goal(plan: Plan, goal: GoalOutlook) -> list[Tile]:
    currency = plan.costs.currency
    asked = f"The required confidence is {100 * goal.confidence:g}%."
    if not plan.buy:
        tiles = [Tile("Chance that the goal is met", chance(goal.chance_now), asked)]
    else:
        best = f"With further orders, up to {chance(goal.chance)}. " * (
            goal.chance_after_order < goal.confidence
        )
        tiles = [Tile("Chance after this order", chance(goal.chance_after_order), best + asked)]
    if goal.success_chance is not None:
        tiles += [
            Tile(
                label,
                f"about {outlay_text(plan, cost)}",
                f"The chance of that is {chance(likelihood)}. This order is included.",
            )
            for label, likelihood, cost in [
                ("Total spent if the goal is reached", goal.success_chance, goal.success_cost),
                ("Total spent if you give up", 1 - goal.success_chance, goal.give_up_cost),
            ]
            if cost is not None
        ]
    elif goal.cost_needed and goal.size_needed != plan.owned + plan.buy:
        total = f"For a total of {goal.size_needed:,} {unit_of(plan)}."
        tiles.append(Tile("Cost of reaching the goal", bill(goal.cost_needed, currency), total))
    if goal.proof is not None and goal.proof_cost is not None:
        labels = f"For {counted(goal.proof.labels, 'test labels')}, once the model is final."
        tiles.append(Tile("Proving the goal", bill(goal.proof_cost, currency), labels))
    return tiles


def _loss(plan: Plan) -> list[Tile]:
    if (curve := plan.curve) is None:
        return []
    title = loss_title(curve.metric)
    if plan.forecast is None or plan.best_size is None:
        measured = loss_text(plan, float(curve.mean_error[-1]))
        return [Tile(title, measured, f"Measured after training on {curve.sizes[-1]:,} {unit_of(plan)}.")]
    end = plan.owned + plan.buy
    now, then = (loss_text(plan, plan.forecast.error(max(n, 1))) for n in (plan.owned, end))
    if end == plan.owned:
        return [Tile(title, now, "Expected with the data that you own.")]
    return [Tile(title, f"{now} → {then}", "Now, and expected after this order.")]
