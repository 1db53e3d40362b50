from collections.abc import Sequence
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "GapSearch",
    "__version__",
    "first_order_values",
    "fit_floored",
    "fit_lines",
    "losses_at_scores",
    "network_output",
    "power_law",
    "scores_of_loss",
    "search_grid",
    "splines_at",
    "vector_paths",
]

_Floats: TypeAlias = NDArray[np.float64]
_Ints: TypeAlias = NDArray[np.int64]
_Table: TypeAlias = NDArray[np.floating[Any]]
_Batch: TypeAlias = tuple[_Table, _Table, _Table | None]  # n, errors, weights
_Terms: TypeAlias = tuple[_Floats, _Floats, _Floats]  # sizes, CPU seconds, errors
_Prices: TypeAlias = tuple[_Floats, _Floats, _Floats, _Floats]  # per example, per CPU second, stake, fixed
_Best: TypeAlias = tuple[_Ints, _Floats]  # size and cost, improved in place

__version__: str

def vector_paths() -> list[str]: ...
def network_output(
    widths: Sequence[int], weights: NDArray[np.float32], features: NDArray[np.float32]
) -> _Floats: ...
def splines_at(first_knot: float, coefficients: _Floats, sizes: _Floats) -> _Floats: ...
def losses_at_scores(quantiles: _Floats, scores: _Floats) -> _Floats: ...
def scores_of_loss(quantiles: _Floats, loss: float) -> _Floats: ...
def first_order_values(
    error_costs: _Floats, revision: _Floats, moves: _Floats, later_orders: int | None
) -> _Floats: ...
def fit_floored(batch: _Batch, family: str, bounded: bool, out: _Floats, n_jobs: int | None) -> None: ...
def fit_lines(
    batch: _Batch,
    families: Sequence[str | tuple[_Table, _Table | None]],
    out: tuple[_Floats, _Floats, _Floats, _Ints],
    n_jobs: int | None,
) -> None: ...
def power_law(sizes: _Floats, scale: float, exponent: float, out: _Floats) -> None: ...
def search_grid(terms: _Terms, prices: _Prices, best: _Best, n_jobs: int | None) -> None: ...

@final
class GapSearch:
    @staticmethod
    def start(terms: _Terms, prices: _Prices, best: _Best, n_jobs: int | None) -> GapSearch | None: ...
    def wanted(self) -> _Floats: ...
    def tell(self, terms: _Terms, best: _Best, n_jobs: int | None) -> None: ...
