"""What a caller asked to have measured."""

import numbers
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, Literal

import numpy as np

from dataworth.model.checks import as_amount, as_count
from dataworth.model.errors import Argument, InputError


@dataclass(kw_only=True)
class Request:
    """The arguments of `measure`, which documents them. Those that need no data are checked here."""

    X: Any
    y: Any = None
    groups: Any = None
    time: Any = None
    metric: Any = None
    random_state: Any = 0
    n_jobs: int | None = None
    protocol: str | None = None
    sizes: Any = None
    cv: Any = None
    test_size: float | None = None
    test: Any = None
    repeats: int | None = None
    unit: Literal["rows", "groups"] = "rows"
    sample_weight: Any = None
    chosen: Any = None
    features: Sequence[str] = ()
    drop: Sequence[str] = ()
    positive: Any = None
    fp_cost: float | None = None
    fn_cost: float | None = None
    cost_matrix: Any = None
    time_budget: float | None = None
    progress: Callable[[int, int], object] | None = None
    keep_fits: str | PathLike[str] | None = None
    scheduler: Any = None

    def __post_init__(self) -> None:
        self.features, self.drop = as_names(self.features), as_names(self.drop)
        self.random_state = _seed(self.random_state)
        if self.unit not in ("rows", "groups") or (self.unit == "groups" and self.groups is None):
            raise InputError(
                Argument("unit"), f" is {self.unit!r}. Give 'rows', or 'groups' together with the groups."
            )
        if self.n_jobs is not None and not (isinstance(self.n_jobs, numbers.Integral) and self.n_jobs):
            raise InputError(
                Argument("n_jobs"), f" is {self.n_jobs!r}. Give a number of workers, or -1 for all cores."
            )
        if self.progress is not None and not callable(self.progress):
            raise InputError(f"progress is {self.progress!r:.60}. Give a function that takes (done, total).")
        if self.time_budget is not None:
            self.time_budget = as_amount("time_budget", self.time_budget)

    @property
    def prices_mistakes(self) -> bool:
        return any(each is not None for each in (self.fp_cost, self.fn_cost, self.cost_matrix))


def as_names(columns: str | Sequence[str] | None) -> list[str]:
    if columns is None:
        return []
    return [str(columns)] if isinstance(columns, str) or not np.iterable(columns) else list(map(str, columns))


def _seed(random_state: Any) -> int:
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**31))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    return as_count("random_state", random_state, least=0)
