"""Warnings that travel with a result."""

import re
from dataclasses import KW_ONLY, dataclass

from dataworth.model.wording import loss

BETTER_LEARNER = "better-learner"
_NUMBER = r"(\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?)%?"
_LOSSES = re.compile(f"it has a loss of {_NUMBER} against {_NUMBER}")


@dataclass(frozen=True)
class Notice:
    """Something to know before acting on a result. `code` is stable; `message` says what to do.

    A `serious` one makes a plan's `confident` false.
    """

    code: str
    message: str
    _: KW_ONLY
    serious: bool = False

    def __str__(self) -> str:
        return self.message


def better_learner(
    rival: str, rival_loss: float, own: str, own_loss: float, *, metric: str, rows: int
) -> Notice:
    message = (
        f"The built-in learner {rival} does clearly better than {own}: trained on the same {rows:,} rows, "
        f"it has a loss of {loss(rival_loss, metric)} against {loss(own_loss, metric)}. If you can use it, "
        "measure with it before you buy."
    )
    return Notice(BETTER_LEARNER, message)


def share_saved_by_switching(notice: Notice) -> float | None:
    """The share of the loss that the better learner removes.

    It is read from the message, because that is all that a curve file or a ledger keeps of a notice.
    """
    if notice.code != BETTER_LEARNER or not (found := _LOSSES.search(notice.message)):
        return None
    rival, own = (float(each.replace(",", "")) for each in found.groups())
    return 1 - rival / own if own > rival else None
