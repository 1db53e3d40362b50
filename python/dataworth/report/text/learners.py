"""A comparison of learners in words: the choice, a row for each, the crossings, and the leading plan."""

from collections import Counter

from dataworth.model.notice import Notice
from dataworth.model.plan import Crossing, LearnerComparison, Plan
from dataworth.model.wording import ANY_CURRENCY, estimate, loss, printable
from dataworth.report.text.choices import total_from_now
from dataworth.report.text.plan import advice_text
from dataworth.report.text.summary import aligned


def learners_text(comparison: LearnerComparison) -> str:
    """The comparison with its warnings."""
    warnings = (f"Warning: {printable(each.message)}" for each in learners_warnings(comparison))
    return "\n\n".join([learners_advice_text(comparison), *warnings])


def learners_advice_text(comparison: LearnerComparison) -> str:
    name, leading = next(iter(comparison.plans.items()))
    crossings = "\n".join(map(crossing_text, comparison.crossings))
    table = aligned(learner_rows(comparison), "<>>>>><", indent=2)
    advice = f"With {name}: {advice_text(leading, titled=False)}"
    parts = [
        leading.costs.title,
        choice_text(comparison),
        table,
        crossings,
        baseline_text(comparison),
        advice,
    ]
    return printable("\n\n".join(part for part in parts if part))


def learners_warnings(comparison: LearnerComparison) -> list[Notice]:
    """Each warning once. A warning that only some learners have names its learner."""
    counts = Counter(notice for plan in comparison.plans.values() for notice in set(plan.warnings))
    notices = (
        each
        if counts[each] == len(comparison.plans)
        else Notice(each.code, f"With {name}: {each.message}", serious=each.serious)
        for name, plan in comparison.plans.items()
        for each in plan.warnings
    )
    return list(dict.fromkeys(notices))


def choice_text(comparison: LearnerComparison) -> str:
    cheapest = comparison.cheapest
    if cheapest is None:
        if any(plan.goal for plan in comparison.plans.values()):
            return (
                "No learner reaches the goal with the required confidence. The best chance is listed first."
            )
        return "No learner's plan has a total cost, so the learners cannot be ranked."
    if comparison.too_close_to_call:
        return (
            f"It is too close to call: {cheapest} looks cheapest, but {' or '.join(comparison.rivals)} may "
            "cost as little."
        )
    (_, leader), (runner_up, second), *_ = comparison.plans.items()
    if second.goal and second.goal.status not in ("met", "reachable"):
        return f"Use {cheapest}: no other learner reaches the goal with the required confidence."
    margin = estimate((second.total_cost or 0) - (leader.total_cost or 0), leader.costs.currency)
    return (
        f"Use {cheapest}: its total cost should be about {margin} lower than that of {runner_up}, "
        "with each at its best size."
    )


def baseline_text(comparison: LearnerComparison) -> str:
    """Compares the order with the learner that is best without new data, if that is another learner."""
    leader, plan = next(iter(comparison.plans.items()))
    today = {
        name: each.current_cost_items.total
        for name, each in comparison.plans.items()
        if each.current_cost_items is not None
    }
    if not plan.buy or plan.order_saving is None or leader not in today:
        return ""
    if (name := min(today, key=today.__getitem__)) == leader:
        return ""
    currency, gap = plan.costs.currency, today[leader] - today[name]
    left = plan.order_saving - gap
    return (
        f"With no new data, {name} should cost about {estimate(gap, currency)} less than {leader}. "
        f"Compared with using {name} and buying nothing, this order should {'lose' if left < 0 else 'save'} "
        f"about {estimate(abs(left), currency)}. The other figures assume that you use {leader} either way."
    )


def learner_rows(comparison: LearnerComparison) -> list[tuple[str, ...]]:
    currency = next(iter(comparison.plans.values())).costs.currency
    cost = "cost from now on" if currency else f"cost from now on ({ANY_CURRENCY})"
    head = ("learner", "loss now", "number to buy", "best size", "loss at best size", cost, "")
    rows = [(name, *_cells(plan)) for name, plan in comparison.plans.items()]
    return [head, *rows]


def _cells(plan: Plan) -> tuple[str, ...]:
    def shown(value: float | None) -> str:
        return "-" if value is None or plan.curve is None else loss(value, plan.curve.metric)

    remarks = [
        f"goal {plan.goal.status.replace('-', ' ')}" if plan.goal else "",
        "" if plan.confident else "not confident",
    ]
    return (
        shown(plan.current_error),
        f"{plan.buy:,}",
        "-" if plan.best_size is None else f"{plan.best_size:,}",
        shown(plan.expected_error),
        "-" if (cost := total_from_now(plan)) is None else estimate(cost, plan.costs.currency or "", least=3),
        ", ".join(filter(None, remarks)),
    )


def crossing_text(crossing: Crossing) -> str:
    verb = "overtakes" if crossing.measured else "is forecast to overtake"
    rounded = round(crossing.n, 2 - len(str(crossing.n)))
    return f"The curves cross near a training size of {rounded:,}: {crossing.above} {verb} {crossing.below}."
