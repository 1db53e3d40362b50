"""Warnings that come with a result."""

import re
from dataclasses import KW_ONLY, dataclass

from dataworth.model.wording import loss

BETTER_LEARNER, THRESHOLD = "better-learner", "threshold"
# Curve files and ledgers store only the code and the text of a notice, so its figures are parsed from the
# text. The phrases in these patterns are therefore part of those file formats.
_NUMBER = r"(\d[\d,]*(?:\.\d+)?(?:e[-+]\d+)?)%?"
_LOSSES = re.compile(f"it has a loss of {_NUMBER} against {_NUMBER}")
_RIVAL = re.compile(r"built-in learner (\S+) does")
_THRESHOLD = re.compile(rf"from {_NUMBER} to {_NUMBER}, with no new data\..*? so (have .*)\.", re.DOTALL)


@dataclass(frozen=True)
class Notice:
    """A warning that comes with a result.

    Attributes:
        code: A short name for the kind of warning. It does not change between versions, so programs can
            test for it.
        message: What was found, and what to do about it.
        serious: Whether the warning makes a plan not confident.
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
    """The share of the loss that the better learner removes, or None for any other notice."""
    if notice.code != BETTER_LEARNER or not (found := _LOSSES.search(notice.message)):
        return None
    rival, own = (float(each.replace(",", "")) for each in found.groups())
    return 1 - rival / own if own > rival else None


def free_step(notice: Notice, current_loss: float | None) -> tuple[str, float] | None:
    """What the notice says to do without new data, and how much that should lower the loss."""
    if notice.code == THRESHOLD and (found := _THRESHOLD.search(notice.message)):
        before, after = (float(each.replace(",", "")) for each in found.groups()[:2])
        return found[3], before - after
    share, rival = share_saved_by_switching(notice), _RIVAL.search(notice.message)
    if share is None or rival is None or current_loss is None:
        return None
    return f"switch to the built-in learner {rival[1]}", share * current_loss
