"""The numbers behind the page's charts, in JSON's types. The page's scripts draw them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dataworth.campaign.payoff import Payoff
from dataworth.campaign.records import Order
from dataworth.model.curve import Curve
from dataworth.model.plan import Plan
from dataworth.model.wording import printable
from dataworth.report.page.offers import offers_of
from dataworth.report.reach import at_random

_POINTS = 120


def learner_data(name: str, curve: Curve, plan: Plan | None, reach: int, learners: int) -> dict[str, Any]:
    data: dict[str, Any] = {
        "name": printable(name),
        "sizes": curve.sizes.tolist(),
        "measured": curve.mean_error.tolist(),
    }
    if plan is None or (forecast := plan.forecast) is None:
        return data
    sizes = np.geomspace(curve.sizes[0], max(reach, curve.sizes[-1]), _POINTS)
    low, high = forecast.interval(sizes)
    lines = {"sizes": sizes, "expected": forecast.error(sizes), "low": low, "high": high}
    if plan.goal is not None:
        lines["chance"] = forecast.chance_of(plan.goal.error, sizes)
    if (random := at_random(forecast)) is not None:
        ahead = np.geomspace(curve.owned, max(reach, curve.owned), _POINTS)
        data["atRandom"] = {"sizes": ahead.tolist(), "expected": random.error(ahead).tolist()}
    return data | {
        "forecast": {key: line.tolist() for key, line in lines.items()},
        "offers": offers_of(plan, forecast, learners),
    }


def plan_data(plan: Plan) -> dict[str, Any]:
    return {
        "owned": plan.owned,
        "buy": plan.buy,
        "goal": plan.goal and {"loss": plan.goal.error, "confidence": plan.goal.confidence},
    }


def outcome_data(orders: Sequence[Order]) -> list[dict[str, Any]]:
    """The forecast and the measured loss of each order that has been measured."""
    return [
        {
            "number": order.number,
            "measured": each.measured,
            "expected": each.expected,
            "interval": each.interval,
        }
        for order in orders
        if (each := order.outcome) is not None
    ]


def payoff_data(payoff: Payoff) -> list[dict[str, Any]]:
    """The promised and the realised saving of each order whose saving is known."""
    return [
        {
            "number": each.order,
            "promised": each.promised,
            "promisedInterval": each.promised_interval,
            "saving": each.saving,
            "savingInterval": each.saving_interval,
        }
        for each in payoff.orders
        if each.order is not None and each.saving is not None
    ]
