"""Errors that were measured elsewhere. They come with a total, so telling them twice adds nothing."""

from dataworth.campaign.books import Books
from dataworth.campaign.deliveries import Arrival, repeated
from dataworth.model.campaign_records import Measurement
from dataworth.model.curve import Curve
from dataworth.model.errors import InputError


def curve_arrival(books: Books, curve: Curve | None, total: int) -> tuple[Arrival, list[Measurement]]:
    if curve is not None and total <= books.owned and _was_told(books, curve, total):
        return repeated("These errors were added before."), []
    if total < books.owned:
        raise InputError(
            f"That is a total of {total:,} examples, and the campaign already has {books.owned:,}. Say how "
            "many you own in all, not how many came: owned=, or --owned. Nothing was added."
        )
    if total > books.owned and books.row_files:
        raise InputError(
            "This campaign keeps the rows themselves. Add the new rows, and then any errors that you "
            "measured on them. Nothing was added."
        )
    if curve is None:
        same = repeated(f"The campaign already has {total:,} examples.")
        return Arrival(examples=total - books.owned) if total > books.owned else same, []
    _check_comparable(books.curve, curve, total)
    return Arrival(examples=total - books.owned), [Measurement(curve=curve, owned=total, elsewhere=True)]


def _was_told(books: Books, curve: Curve, total: int) -> bool:
    return any(each.owned == total and each.curve == curve for each in books.measurements)


def _check_comparable(earlier: Curve | None, curve: Curve, total: int) -> None:
    if total < curve.n.max():
        raise InputError(
            f"owned is {total:,}, but the curve was trained on {curve.n.max():,}. Give the total that you "
            "own."
        )
    for name in ("metric", "unit"):
        if earlier is not None and getattr(curve, name) != getattr(earlier, name):
            raise InputError(
                f"The new curve's {name} is {getattr(curve, name)!r}, and the campaign's is "
                f"{getattr(earlier, name)!r}. Measure it as before. Nothing was added."
            )
