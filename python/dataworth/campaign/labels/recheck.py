"""The `Recheck` class: advice on checking doubtful labels."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from dataworth.campaign.records import plain
from dataworth.model.checks import Floats, Ints
from dataworth.model.costs import Costs
from dataworth.model.notice import Notice
from dataworth.model.wording import Interval

SURE = 0.9


@dataclass(frozen=True, kw_only=True, eq=False)
class Recheck:
    """The most doubtful labels and whether to check them, as `Campaign.recheck` returns it.

    The figures assume that you check all of `rows`.

    Attributes:
        beats_buying: Whether checking is expected to gain more than it costs, and more than spending the same
            money on new rows.
        chance: The probability that checking beats buying.
        rows: The positions in `Campaign.data()` of the labels to check, most doubtful first. They are listed
            even if checking does not beat buying.
        pool_rows: For each row, its position in the pool, or -1.
        labels: The present label of each row.
        suggested: For each row, the other class that the model finds most likely.
        chances: For each row, the probability that its label is wrong.
        cost: The cost of the checks.
        wrong: The expected number of wrong labels among the rows.
        wrong_interval: The 90% interval of `wrong`.
        gain: The expected fall in the loss once those labels are corrected.
        gain_interval: The 90% interval of `gain`.
        saving: The value of the gain minus `cost`, or None if errors have no price.
        saving_interval: The 90% interval of `saving`, or None.
        new_rows: The number of new examples that `cost` would buy instead, ignoring the order fee.
        buying_gain: The expected fall in the loss from those new examples.
        checked: The number of earlier checks that the estimate is based on.
        metric: The name of the loss.
        unit: What `new_rows` counts, such as "examples".
        costs: The current prices.
        warnings: What you should know before you act.
    """

    beats_buying: bool
    chance: float
    rows: Ints = field(repr=False)
    pool_rows: Ints = field(repr=False)
    labels: tuple[Any, ...] = field(repr=False)
    suggested: tuple[Any, ...] = field(repr=False)
    chances: Floats = field(repr=False)
    cost: float
    wrong: float
    wrong_interval: Interval
    gain: float
    gain_interval: Interval
    saving: float | None
    saving_interval: Interval | None
    new_rows: int
    buying_gain: float
    checked: int
    metric: str
    unit: str
    costs: Costs = field(repr=False)
    warnings: tuple[Notice, ...] = ()

    @property
    def confident(self) -> bool:
        """Whether the answer is at least 90% likely to be right, and no warning is serious."""
        is_sure = (self.chance if self.beats_buying else 1 - self.chance) >= SURE
        return is_sure and not any(each.serious for each in self.warnings)

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain JSON types, as `--json` prints it."""
        return dict(plain(self)) | {"rows": self.rows.tolist(), "confident": self.confident}

    def __str__(self) -> str:
        from dataworth.report.text.recheck import recheck_text

        return recheck_text(self)
