"""The few figures that stand under the verdict."""

from typing import NamedTuple

from dataworth.model.plan import GoalOutlook, Plan
from dataworth.model.wording import chance, counted, loss, money, singular
from dataworth.report.page.controls import error_unit
from dataworth.report.text.plan import outcomes_text, unit_of


class Tile(NamedTuple):
    label: str
    figure: str
    note: str = ""


def loss_title(metric: str) -> str:
    return {"error": "Error rate", "cost": "Cost of mistakes per prediction"}.get(metric, f"Loss ({metric})")


def tiles_of(plan: Plan) -> list[Tile]:
    prospects = _prices(plan) if plan.goal is None else _goal(plan, plan.goal)
    return [_order(plan), *prospects, *_choosing(plan), *_loss(plan)]


def basis_text(plan: Plan) -> str:
    """The prices that the figures rest on."""
    costs, one = plan.costs, singular(unit_of(plan))
    parts = ["the supplier's price list" if costs.stepped else f"{money(costs.base_price)} for each {one}"]
    if costs.per_error is not None and costs.predictions is not None:
        parts.append(
            f"{money(costs.per_error)} for each {error_unit(plan)} in {money(costs.predictions)} predictions"
        )
    return f"This rests on {', and '.join(parts)}. All money is in the currency of those prices."


def _order(plan: Plan) -> Tile:
    if not plan.buy:
        return Tile("Spend now", "Nothing", f"Keep to the {counted(plan.owned, unit_of(plan))} in hand.")
    what = f"On {counted(plan.buy, unit_of(plan))}, added to the {plan.owned:,} in hand."
    return Tile("Spend now", money(plan.order_cost), what)


def _prices(plan: Plan) -> list[Tile]:
    if plan.saving is None or plan.order_saving is None:
        return [Tile("Saving and risk", "Unknown", f"The {plan.schedule} schedule makes no forecast.")]
    if not plan.buy:
        note = f"More {unit_of(plan)} pay only if each costs less than this."
        return [Tile("Break-even price", money(plan.break_even_price), note)] if plan.break_even_price else []
    if plan.is_probe:
        note = f"This is a probe. By itself it should lose {money(abs(plan.order_saving))}."
        tiles = [Tile("Expected saving", "None", note)]
    else:
        tiles = [
            Tile("Expected saving", money(plan.order_saving), "From this order alone, after paying for it.")
        ]
    if plan.order_saving_interval is not None and plan.order_loss_chance is not None:
        spread = f"Nine times in ten, this order ends {outcomes_text(*plan.order_saving_interval)}."
        tiles.append(Tile("Chance of losing money", chance(plan.order_loss_chance), spread))
    return tiles


def _choosing(plan: Plan) -> list[Tile]:
    if not plan.buy or (choosing := plan.choosing) is None or not choosing.saving or choosing.saving < 0:
        return []
    note = "Over all orders, against the best plan that labels random rows."
    return [Tile("Saved by choosing the rows", money(choosing.saving), note)]


def _goal(plan: Plan, goal: GoalOutlook) -> list[Tile]:
    asked = f"The confidence asked for is {100 * goal.confidence:g}%."
    if not plan.buy:
        tiles = [Tile("Chance that the goal is met", chance(goal.chance_now), asked)]
    else:
        best = f"With further orders, up to {chance(goal.chance)}. " * (
            goal.chance_after_order < goal.confidence
        )
        tiles = [Tile("Chance after this order", chance(goal.chance_after_order), best + asked)]
    if goal.success_chance is not None:
        tiles += [
            Tile(label, money(cost), f"The chance of that is {chance(likelihood)}. This order is included.")
            for label, likelihood, cost in [
                ("Spent in all, if the goal is reached", goal.success_chance, goal.success_cost),
                ("Spent in all, if it is given up", 1 - goal.success_chance, goal.give_up_cost),
            ]
            if cost is not None
        ]
    elif goal.cost_needed and goal.size_needed != plan.owned + plan.buy:
        tiles.append(
            Tile("The goal would take", money(goal.cost_needed), f"For a total of {goal.size_needed:,}.")
        )
    return tiles


def _loss(plan: Plan) -> list[Tile]:
    if (curve := plan.curve) is None:
        return []
    title = loss_title(curve.metric)
    if plan.forecast is None or plan.best_size is None:
        measured = loss(float(curve.mean_error[-1]), curve.metric)
        return [Tile(title, measured, f"Measured after training on {curve.sizes[-1]:,}.")]
    end = plan.owned + plan.buy
    now, then = (loss(plan.forecast.error(max(n, 1)), curve.metric) for n in (plan.owned, end))
    if end == plan.owned:
        return [Tile(title, now, "Expected with what is in hand.")]
    return [Tile(title, f"{now} → {then}", f"Now, and expected after this order, at {end:,}.")]
