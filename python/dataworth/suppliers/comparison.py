"""The answer: from whom to buy labels, how many, and with how many votes a row."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from dataworth.model.curve import Curve
from dataworth.model.notice import Notice
from dataworth.model.plan import LearnerComparison, Plan
from dataworth.model.value import Shown

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from dataworth.report.text.summary import Summary


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """How close a supplier's labels come to the trusted ones.

    Attributes:
        rows: How many rows have both labels.
        share: The share of them on which the two agree; None in regression.
        mean_difference: In regression, the mean absolute difference between the two; otherwise None.
        interval: The 90% interval of whichever of those two is given.
        pattern: What is systematic about its errors, in words; None if nothing was found.
    """

    rows: int
    share: float | None
    mean_difference: float | None
    interval: tuple[float, float]
    pattern: str | None


@dataclass(frozen=True, kw_only=True)
class SupplierOption:
    """One supplier at one number of votes a row.

    Attributes:
        curve: The measured loss of training on these labels alone, scored on the trusted ones.
        plan: It counts rows, and prices each with all its votes.
    """

    supplier: str
    votes: int
    agreement: Agreement
    curve: Curve
    plan: Plan


@dataclass(frozen=True, kw_only=True, repr=False)
class SupplierComparison(Shown, LearnerComparison):
    """Which supplier costs least in all. `plans` has each one's plan at its best number of votes.

    Attributes:
        votes: That number of votes a row, by supplier.
        options: Every supplier at every number of votes that was compared.
        trusted_rows_needed: About how many more rows need a trusted label, and each supplier's, to carry
            the choice. It is 0 if there are enough, or if more would not settle it.
        warnings: What to know before acting, about any supplier.
    """

    votes: dict[str, int]
    options: tuple[SupplierOption, ...]
    trusted_rows_needed: int
    warnings: tuple[Notice, ...]

    @property
    def plan(self) -> Plan:
        """The leading supplier's plan."""
        return next(iter(self.plans.values()))

    @property
    def agreement(self) -> dict[str, Agreement]:
        """Of each supplier's single labels. `options` has that of several votes."""
        return {option.supplier: option.agreement for option in self.options if option.votes == 1}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The total cost of each size with each supplier; for a goal, their forecasts."""
        from dataworth.report.plots.suppliers import plot_suppliers

        return plot_suppliers(self, ax)

    def to_dict(self) -> dict[str, Any]:
        """The leading plan's fields, and the comparison's, as `--json` prints them."""
        options = [
            {
                "supplier": each.supplier,
                "votes": each.votes,
                "agreement": asdict(each.agreement) | {"interval": list(each.agreement.interval)},
                **{name: getattr(each.plan, name) for name in _OF_EACH_OPTION},
            }
            for each in self.options
        ]
        return super().to_dict() | {
            "votes": dict(self.votes),
            "options": options,
            "trusted_rows_needed": self.trusted_rows_needed,
            "warnings": [asdict(each) for each in self.warnings],
        }

    def _summary(self) -> "Summary":
        from dataworth.report.text.suppliers import suppliers_summary

        return suppliers_summary(self)

    def __repr__(self) -> str:
        return (
            f"SupplierComparison(cheapest={self.cheapest!r}, buy={self.plan.buy}, votes={self.votes}, "
            f"too_close_to_call={self.too_close_to_call})"
        )


_OF_EACH_OPTION = ("buy", "order_cost", "best_size", "expected_error", "total_cost", "saving")
