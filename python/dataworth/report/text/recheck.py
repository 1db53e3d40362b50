"""Whether to check labels again, in words."""

from dataworth.campaign.labels.recheck import Recheck
from dataworth.model.losses import RATES
from dataworth.model.wording import bill, chance, counted, estimate, printable
from dataworth.report.text.summary import aligned

_MOST_SHOWN = 10


def recheck_text(recheck: Recheck) -> str:
    parts = [_answer(recheck), aligned(_figures(recheck), "<<", indent=2), _listing(recheck)]
    return printable("\n\n".join(parts))


def _answer(recheck: Recheck) -> str:
    labels, cost = (
        counted(recheck.rows.size, "most doubtful labels"),
        bill(recheck.cost, recheck.costs.currency),
    )
    if recheck.beats_buying:
        answer = f"Check the {labels} for {cost}. That should help more than buying new {recheck.unit}."
    elif any(each.code == "over-budget" for each in recheck.warnings):
        answer = f"Checking the {labels} would cost {cost}, which is more than the budget has left."
    elif recheck.gain < recheck.buying_gain and (recheck.saving is None or recheck.saving > 0):
        answer = f"Buying new {recheck.unit} should help more than checking the {labels} for {cost}."
    else:
        answer = f"Do not check the {labels} for {cost}. That is not expected to pay."
    if recheck.confident:
        return answer
    why = "" if recheck.checked else " A first batch of checks will show how many doubtful labels are wrong."
    return f"{answer}\nThis answer is not confident.{why}"


def _figures(recheck: Recheck) -> list[tuple[str, str]]:
    def fall(gain: float) -> str:
        return f"{100 * gain:.2f} points" if recheck.metric in RATES else f"{gain:.2g}"

    (fewest, most), (low, high), currency = (
        recheck.wrong_interval,
        recheck.gain_interval,
        recheck.costs.currency,
    )
    rows = [
        (
            "Wrong labels among them",
            f"about {recheck.wrong:,.0f} (90% interval: {fewest:,.0f} to {most:,.0f})",
        ),
        (f"Fall in {recheck.metric} by checking", f"{fall(recheck.gain)} ({fall(low)} to {fall(high)})"),
        (
            f"Fall in {recheck.metric} by buying",
            f"{fall(recheck.buying_gain)}, from {counted(recheck.new_rows, recheck.unit)} for the same money",
        ),
    ]
    if recheck.saving is not None and (interval := recheck.saving_interval) is not None:
        saving, least, best = (estimate(each, currency, interval) for each in (recheck.saving, *interval))
        rows.append(("Saving from checking", f"about {saving} ({least} to {best})"))
    return [*rows, ("Chance that checking is best", chance(recheck.chance))]


def _listing(recheck: Recheck) -> str:
    shown = zip(recheck.rows[:_MOST_SHOWN], recheck.labels, recheck.suggested, recheck.chances, strict=False)
    rows = [
        (f"{at + 1:,}", f"{label!s:.40}", f"{other!s:.40}", chance(wrong))
        for at, label, other, wrong in shown
    ]
    more = f"\n  and {recheck.rows.size - _MOST_SHOWN:,} more" * (recheck.rows.size > _MOST_SHOWN)
    return (
        aligned(
            [("row", "label", "suggested label", "chance that the label is wrong"), *rows], "><<>", indent=2
        )
        + more
    )
