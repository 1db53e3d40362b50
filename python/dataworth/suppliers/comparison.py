"""The result of `compare_suppliers`."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from dataworth.model.costs import Costs
from dataworth.model.curve import Curve
from dataworth.model.notice import Notice
from dataworth.model.plan import LearnerComparison, Plan
from dataworth.model.value import Shown

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from dataworth.report.text.summary import Summary


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """How well a supplier's labels agree with the trusted labels.

    Attributes:
        rows: The number of rows that have both labels.
        share: The fraction of those rows on which the labels agree. It is None for regression.
        mean_difference: The mean absolute difference between the labels. It is None for classification.
        interval: The 90% interval of `share` or of `mean_difference`.
        pattern: A description of the supplier's systematic errors, or None if none were found.
    """

    rows: int
    share: float | None
    mean_difference: float | None
    interval: tuple[float, float]
    pattern: str | None


@dataclass(frozen=True, kw_only=True)
class SupplierOption:
    """The result for one supplier at one number of votes per row.

    Attributes:
        supplier: The supplier's name.
        votes: The number of votes per row.
        costs: The supplier's prices as they were given, which count labels.
        agreement: How well the combined votes agree with the trusted labels.
        curve: The learning curve from training on these labels alone, and testing on the trusted ones.
        plan: The plan for this option. It counts rows, and the price of a row includes all its votes.
    """

    supplier: str
    votes: int
    costs: Costs
    agreement: Agreement
    curve: Curve
    plan: Plan


@dataclass(frozen=True, kw_only=True, repr=False)
class SupplierComparison(Shown, LearnerComparison):
    """A ranking of suppliers by total cost, as `compare_suppliers` returns it.

    It has the fields of a `LearnerComparison`, with suppliers in place of learners. `plans` holds each
    supplier's plan at its best number of votes.

    Attributes:
        votes: The best number of votes per row for each supplier.
        options: The results for every supplier at every number of votes that was compared.
        trusted_rows_needed: About how many rows to add to the pilot to settle the choice. Each needs a
            trusted label and a label from every supplier. It is 0 if the pilot is large enough, or if more
            rows would not help.
        warnings: What you should know about any of the suppliers before you act.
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
        """The agreement of each supplier's single labels. For several votes, see `options`."""
        return {option.supplier: option.agreement for option in self.options if option.votes == 1}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Plot each supplier's total cost against the training size, or its forecast if there is a goal.

        Args:
            ax: The matplotlib axes to draw on. By default, a new figure is made.
        """
        from dataworth.report.plots.suppliers import plot_suppliers

        return plot_suppliers(self, ax)

    def to_dict(self) -> dict[str, Any]:
        """Return the leading plan and the comparison as plain JSON types, as `--json` prints them."""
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
