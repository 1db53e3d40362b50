from collections.abc import Sequence
from typing import Any, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = ["GapSearch", "Grid", "__version__", "fit_floored", "fit_lines", "vector_paths"]

_Floats: TypeAlias = NDArray[np.float64]
_Ints: TypeAlias = NDArray[np.int64]
_Table: TypeAlias = NDArray[np.floating[Any]]
_Batch: TypeAlias = tuple[_Table, _Table, _Table | None]  # n, errors, weights
_Terms: TypeAlias = tuple[_Floats, _Floats, _Floats]  # sizes, CPU seconds, errors
_Prices: TypeAlias = tuple[_Floats, _Floats, _Floats, _Floats]  # per example, per CPU second, stake, fixed
_Best: TypeAlias = tuple[_Ints, _Floats]  # size and cost, improved in place

__version__: str

def vector_paths() -> list[str]: ...
def fit_floored(batch: _Batch, family: str, bounded: bool, out: _Floats, n_jobs: int | None) -> None: ...
def fit_lines(
    batch: _Batch,
    families: Sequence[str | tuple[_Table, _Table | None]],
    out: tuple[_Floats, _Floats, _Floats, _Ints],
    n_jobs: int | None,
) -> None: ...

@final
class Grid:
    def __new__(cls, terms: _Terms, n_jobs: int | None) -> Self: ...
    def improve(self, prices: _Prices, best: _Best, n_jobs: int | None) -> None: ...

@final
class GapSearch:
    def __new__(cls, terms: _Terms, prices: _Prices, best: _Best, n_jobs: int | None) -> Self: ...
    def wanted(self) -> _Floats: ...
    def tell(self, terms: _Terms, best: _Best, n_jobs: int | None) -> None: ...
