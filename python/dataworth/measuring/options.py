"""The keyword arguments of `measure`, for functions that pass them on. `measure` describes each."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any, Literal, TypedDict


class RunOptions(TypedDict, total=False):
    """Where and how the fits run. None of these changes a result, so no ledger stores them."""

    n_jobs: int | None
    progress: Callable[[int, int], object] | None
    keep_fits: str | PathLike[str] | None
    scheduler: Any


class MeasureOptions(RunOptions, total=False):
    groups: Any
    time: Any
    metric: Any
    random_state: Any
    protocol: Literal["weiss-tian", "last"] | None
    sizes: Any
    cv: Any
    test_size: float | None
    test: tuple[Any, Any] | None
    repeats: int | None
    unit: Literal["rows", "groups"]
    sample_weight: Any
    chosen: Any
    features: str | Sequence[str]
    drop: str | Sequence[str]
    positive: Any
    fp_cost: float | None
    fn_cost: float | None
    cost_matrix: Any
    time_budget: float | None
