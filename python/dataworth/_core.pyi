from collections.abc import Sequence
from typing import Any, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "GapSearch",
    "GoalPolicy",
    "Network",
    "Tariff",
    "__version__",
    "cheapest_sizes",
    "findings",
    "first_order_values",
    "fit_floored",
    "fit_lines",
    "fit_runtimes",
    "forecasts_at",
    "futures_at",
    "losses_at_scores",
    "order_costs",
    "pool",
    "power_law",
    "power_laws",
    "profile_inputs",
    "quantile_rows",
    "risks",
    "round_money",
    "run_under",
    "scores_of_loss",
    "search_grid",
    "splines_at",
    "vector_paths",
]

_Floats: TypeAlias = NDArray[np.float64]
_Ints: TypeAlias = NDArray[np.int64]
_Table: TypeAlias = NDArray[np.floating[Any]]

# Tuples, and the columns of tables, are passed by position. rust/bindings names their parts.
_Batch: TypeAlias = tuple[_Table, _Table, _Table | None]  # n, errors, weights
_Terms: TypeAlias = tuple[_Floats, _Floats, _Floats]  # sizes, CPU seconds, errors
_Prices: TypeAlias = tuple[_Floats, _Floats, _Floats, _Floats]  # per example, per CPU second, stake, fixed
_Best: TypeAlias = tuple[_Ints, _Floats]  # size and cost, improved in place
# `FitColumns` in forecasting/evidence.py. `wholes` has a `Whole` of that module in each row.
_Fits: TypeAlias = tuple[_Ints, _Floats, _Floats, _Floats | None, _Floats | None, _Floats | None]
# `BandRows` in forecasting/auto/bands.py.
_Bands: TypeAlias = tuple[_Floats, NDArray[np.float32], _Floats]
# `Market` in planning/search/splines.py. `cells` has a `Cell` of that module in each row.
_Market: TypeAlias = tuple[_Floats, _Floats, Sequence[Tariff | None], _Ints | None]
# sizes, futures, possible, noise, bills, overhead, (goal, confidence, hopeless chance, minimum step)
_Ladder: TypeAlias = tuple[_Floats, _Floats, _Floats, _Floats, _Floats, _Floats, Sequence[float]]

__version__: str

def vector_paths() -> list[str]: ...
def pool(fits: _Fits, wholes: _Floats) -> tuple[_Floats, int | None]: ...
def findings(fits: _Fits, wholes: _Floats, fitted: Sequence[float]) -> tuple[int, float]: ...
def profile_inputs(profiles: _Floats, features: NDArray[np.float32], frames: _Floats) -> None: ...
def fit_runtimes(times: _Fits, recent: bool, out: _Floats, n_jobs: int | None) -> None: ...
def forecasts_at(made: _Bands, curves: _Ints, sizes: _Floats, out: _Floats, n_jobs: int | None) -> None: ...
def quantile_rows(made: _Bands, curve: int) -> _Floats: ...
def futures_at(quantiles: _Floats, growths: _Floats, ceiling: float, draws: _Floats) -> _Floats: ...
def risks(quantiles: _Floats, purchases: _Floats, draws: _Floats, n_jobs: int | None) -> _Floats: ...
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
def power_laws(sizes: _Floats, laws: _Floats) -> _Floats: ...
def round_money(amounts: _Floats, like: float | None) -> _Floats: ...
def order_costs(tariffs: Sequence[Tariff | None], cells: _Floats, sizes: _Ints) -> _Floats: ...
def cheapest_sizes(market: _Market, cells: _Floats, best: _Best, n_jobs: int | None) -> None: ...
def run_under(market: _Market, cell: Sequence[float], size: float, ceiling: float) -> tuple[int, int]: ...
def search_grid(terms: _Terms, prices: _Prices, best: _Best, n_jobs: int | None) -> None: ...

@final
class Network:
    def __new__(cls, widths: Sequence[int], weights: NDArray[np.float32]) -> Self: ...
    def forecast(self, fits: _Fits, wholes: _Floats, out: _Bands, n_jobs: int | None) -> None: ...

@final
class Tariff:
    def __new__(
        cls,
        lines: Sequence[tuple[float, float, float, float, float]],
        packs: tuple[_Floats, float, float, float, float | None] | None,
        min_order: float,
        min_charge: float,
    ) -> Self: ...
    def order_cost(self, examples: float, per_example: float, per_order: float) -> float: ...
    def order_costs(self, examples: _Floats, per_example: float, per_order: float) -> _Floats: ...

@final
class GoalPolicy:
    def __new__(cls, ladder: _Ladder, rounds: int | None) -> Self: ...
    def cost_after(self) -> _Floats: ...
    def play(self, ladder: _Ladder, first: int, luck: _Floats) -> _Floats: ...

@final
class GapSearch:
    @staticmethod
    def start(terms: _Terms, prices: _Prices, best: _Best, n_jobs: int | None) -> GapSearch | None: ...
    def wanted(self) -> _Floats: ...
    def tell(self, terms: _Terms, best: _Best, n_jobs: int | None) -> None: ...
