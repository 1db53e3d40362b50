"""A finished fit as it is kept for a later measurement."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol


class FitKey(NamedTuple):
    """Fingerprints of all that decides a fit's result."""

    data: str
    learner: str
    software: str
    split: str


class KeptFit(NamedTuple):
    """`name` is the learner's. The fields from `value` on are those of the fit's outcome."""

    key: FitKey
    name: str
    n: int
    value: float
    seconds: float
    train_value: float | None
    plain_value: float | None
    warning: str | None


class FitStore(Protocol):
    @property
    def name(self) -> str: ...

    def read(self) -> Iterable[KeptFit]: ...

    def keep(self, fit: KeptFit) -> None: ...
