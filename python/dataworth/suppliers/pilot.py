"""What a pilot showed about each supplier. It does not depend on any price."""

from dataclasses import dataclass

from dataworth.model.curve import Curve
from dataworth.model.notice import Notice
from dataworth.suppliers.agreement import Sample

# On fewer rows, an agreement near 80% is uncertain by more than five points either way.
ENOUGH_TRUSTED_ROWS = 200


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One supplier at one number of votes per row.

    Attributes:
        curve: The loss of training on its labels alone, scored on the trusted ones.
        is_trusted: Whether its labels are the trusted ones.
        sample: Its labels beside the trusted ones.
        untrusted_rows: The rows owned that have no trusted label, and whose best label is this one.
    """

    supplier: str
    votes: int
    curve: Curve
    is_trusted: bool
    sample: Sample
    notices: tuple[Notice, ...]
    untrusted_rows: int = 0


@dataclass(frozen=True)
class Pilot:
    """`curve` is trained and scored on the trusted labels."""

    curve: Curve
    trials: tuple[Trial, ...]
