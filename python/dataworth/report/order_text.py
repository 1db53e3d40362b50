"""What to put in an order, in words."""

import math

from dataworth.model.costs import Costs
from dataworth.model.price_list import OrderItem
from dataworth.model.wording import counted, money


def order_text(costs: Costs, examples: int) -> str:
    """Empty where there is no price list to choose from."""
    if not (costs.stepped and examples):
        return ""
    items = costs.order_items(examples)
    parts = [_item_text(item) for item in items]
    billed = math.fsum(item.quantity * item.price for item in items)
    if billed < costs.min_charge and not math.isclose(billed, costs.min_charge):
        parts.append(f"{money(costs.min_charge - billed)} up to the minimum charge")
    if costs.per_order:
        parts.append(f"the fee of {money(costs.per_order)}")
    listed = parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} and {parts[-1]}"
    return f"The order: {listed}."


def _item_text(item: OrderItem) -> str:
    what = (
        f"{item.quantity:,}"
        if item.pack_size == 1
        else f"{counted(item.quantity, 'packs')} of {item.pack_size:,}"
    )
    return f"{what} at {money(item.price)}{' each' if item.quantity > 1 else ''}"
