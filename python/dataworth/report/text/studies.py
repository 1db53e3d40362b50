"""Replays, comparisons and analyses in words."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from dataworth.analyses.analysis import Analysis, Row
from dataworth.model.wording import counted, loss, number
from dataworth.replays.compare import Comparison
from dataworth.replays.replay import Replay
from dataworth.report.text.summary import aligned


def replay_text(replay: Replay) -> str:
    headline = (
        f"The {replay.schedule} schedule ends with {counted(replay.size, 'examples')} after "
        f"{counted(replay.orders, 'orders')}. It costs {number(replay.total_cost)} in all, "
        f"{_share(replay.excess)} above the optimum."
    )
    rows = [
        (f"{step.size:,}", loss(step.error, replay.metric), number(step.spent), number(step.total_cost))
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
            prices = ("", "") if place else (number(ratio), number(factor))
            figures = (
                f"{each.size:,}",
                loss(each.error, metric),
                number(each.total_cost),
                _share(each.excess),
            )
            rows.append((*prices, name, *figures, f"{each.orders:,}"))
    means = [("Over all prices", "mean excess", "worst excess", "mean orders")] + [
        (name, _share(excess.mean()), _share(excess.max()), f"{orders.mean():.1f}")
        for name, excess, orders in zip(
            comparison.schedules, comparison.excess, comparison.orders, strict=True
        )
    ]
    fee = f" An order costs {number(comparison.per_order)}." if comparison.per_order else ""
    heading = (
        "An example costs 1. The cost ratio is the cost of an error, and the CPU factor is the price of a "
        f"CPU second.{fee} The model makes {number(comparison.predictions)} predictions."
    )
    return "\n\n".join([heading, aligned(rows, ">><>>>>>"), aligned(means, "<>>>")])


def _share(excess: float) -> str:
    return f"{excess:,.1%}"


_LOSSES = ("error", "projected_error", "standard_deviation")
_SHARES = ("normalised_cost", "excess", "mean_excess", "most_excess")


def analysis_text(analysis: Analysis) -> str:
    """The summary comes last, where a terminal shows it."""
    return f"{_table(analysis.rows, analysis.metric)}\n\n{_table(analysis.summary, analysis.metric)}"


def _table(rows: Sequence[Row], metric: str) -> str:
    names = list(dict.fromkeys(name for row in rows for name in row))
    if len({row["curve"] for row in rows}) == 1:
        names.remove("curve")
    heading = [name.replace("_", " ") for name in names]
    cells = [[_cell(name, row.get(name), metric) for name in names] for row in rows]
    sides = "".join("<" if isinstance(rows[0].get(name), str) else ">" for name in names)
    return aligned([heading, *cells], sides)


def _cell(name: str, value: Any, metric: str) -> str:
    if value is None or isinstance(value, str):
        return "-" if value is None else value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if name in _LOSSES:
        return loss(value, metric)
    if name in _SHARES:
        return f"{value:.1%}"
    # The base of an exponential differs from 1 only in its later digits.
    return f"{value:.7g}" if name == "b" and abs(value - 1) < 0.01 else number(value)
