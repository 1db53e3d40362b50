"""Whether checking the most doubtful labels beats buying new rows."""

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
    """What `Campaign.recheck` gives. The figures are for checking all of `rows`, and intervals are 90%.

    Attributes:
        beats_buying: Whether checking is expected to pay, and to gain more than its cost would in new rows.
        chance: The chance of that.
        rows: The positions in `Campaign.data()` of the labels to check, most doubtful first. If checking
            does not beat buying, they are still the most doubtful ones.
        pool_rows: Their positions in the pool, or -1.
        labels: Their present labels.
        suggested: The other class that the model finds likeliest for each.
        chances: The chance that each is wrong.
        cost: The price of checking them.
        wrong: How many are expected to be wrong.
        gain: The expected fall in the loss once those are corrected.
        saving: What that is worth, less `cost`. None where errors have no price.
        new_rows: How many new examples `cost` would buy instead, without the order's fee.
        buying_gain: The fall in the loss that those would bring.
        checked: How many earlier checks the estimate rests on.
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
        """Whether the answer has a chance of 90% or more, and no warning is serious."""
        is_sure = (self.chance if self.beats_buying else 1 - self.chance) >= SURE
        return is_sure and not any(each.serious for each in self.warnings)

    def to_dict(self) -> dict[str, Any]:
        """In JSON's types, as `--json` prints it."""
        return dict(plain(self)) | {"rows": self.rows.tolist(), "confident": self.confident}

    def __str__(self) -> str:
        from dataworth.report.text.recheck import recheck_text

        return recheck_text(self)
