"""How far a picture of a plan looks."""

from dataworth.model.plan import Plan


def reach_of(plan: Plan) -> int:
    """Far enough to show the cost rising again."""
    return max(4 * plan.owned, 2 * (plan.owned + plan.buy), 3 * (plan.best_size or 0))
