"""Replays in words."""

from itertools import product

from dataworth.model.comparison import Comparison
from dataworth.model.replay import Replay
from dataworth.model.wording import counted, loss, money
from dataworth.report.columns import aligned


def replay_text(replay: Replay) -> str:
    headline = (
        f"The {replay.schedule} schedule ends with {counted(replay.size, 'examples')} after "
        f"{counted(replay.orders, 'orders')}. It costs {money(replay.total_cost)} in all, "
        f"{_share(replay.excess)} above the optimum."
    )
    rows = [
        (f"{step.size:,}", loss(step.error, replay.metric), money(step.spent), money(step.total_cost))
        for step in replay.steps
    ]
    return (
        f"{headline}\n\n{aligned([('size', replay.metric, 'spent', 'total cost'), *rows], '>>>>', indent=2)}"
    )


def comparison_text(comparison: Comparison) -> str:
    """A block of schedules for each price, and then each one's mean."""
    metric = comparison.curve.metric
    rows: list[tuple[str, ...]] = [
        ("cost ratio", "CPU factor", "schedule", "size", metric, "total cost", "excess", "orders")
    ]
    for factor, ratio in product(comparison.cpu_factors, comparison.cost_ratios):
        rows.append(("",) * len(rows[0]))
        for place, name in enumerate(comparison.schedules):
            each = comparison.replay(name, ratio, factor)
            prices = ("", "") if place else (money(ratio), money(factor))
            figures = (
                f"{each.size:,}",
                loss(each.error, metric),
                money(each.total_cost),
                _share(each.excess),
            )
            rows.append((*prices, name, *figures, f"{each.orders:,}"))
    means = [("Over all prices", "mean excess", "worst excess", "mean orders")] + [
        (name, _share(excess.mean()), _share(excess.max()), f"{orders.mean():.1f}")
        for name, excess, orders in zip(
            comparison.schedules, comparison.excess, comparison.orders, strict=True
        )
    ]
    fee = f", an order {money(comparison.per_order)}" if comparison.per_order else ""
    heading = (
        f"An example costs 1{fee}, an error the cost ratio, and a CPU second the CPU factor. "
        f"The model makes {money(comparison.predictions)} predictions."
    )
    return "\n\n".join([heading, aligned(rows, ">><>>>>>"), aligned(means, "<>>>")])


def _share(excess: float) -> str:
    return f"{excess:,.1%}"
