"""Fits any mix of straight-line and floored families to many curves."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from dataworth.forecasting.families.fit import FlooredFamily
from dataworth.forecasting.families.lines import Batch, axes_of, regress
from dataworth.model.checks import Floats, Ints
from dataworth.model.protocols import LinearizedFamily
from dataworth.model.value import ArrayValue

if TYPE_CHECKING:
    import polars as pl

BatchFamily = LinearizedFamily | FlooredFamily


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CurveFits(ArrayValue):
    """The fitted parameters of many curves, as returned by `fit_curves`.

    The arrays `r` and `a` to `e` have one row for each curve and one column for each family. They are NaN
    where a family cannot be fitted to a curve.

    Attributes:
        families: The name of the family in each column.
        r: Pearson's correlation coefficient, on the axes that make the family a straight line. It is near -1
            for a good fit to a falling curve, and 0 for a flat curve. For a family with a floor, its square
            is the share of the variance of the losses that the fit explains.
        a: The first parameter of the family's formula. For a plugin's family, it is the intercept.
        b: The second parameter. For a plugin's family, it is the slope.
        c: The third parameter, or NaN if the family has fewer.
        d: The fourth parameter, or NaN if the family has fewer.
        e: The fifth parameter, which only "m4" has.
        best: For each curve, the column with the lowest r, or -1 if no r is negative.
    """

    families: tuple[str, ...]
    r: Floats
    a: Floats
    b: Floats
    c: Floats
    d: Floats
    e: Floats = field(default_factory=lambda: np.array(np.nan))
    best: Ints

    def __post_init__(self) -> None:
        self._store(**vars(self) | {"e": np.broadcast_to(self.e, self.r.shape)})

    def to_frame(self) -> "pl.DataFrame":
        """Return the fits as a polars DataFrame, with one row for each curve and family."""
        import polars as pl

        curve, family = (index.ravel() for index in np.indices(self.r.shape))
        names = pl.Series(self.families, dtype=pl.String).gather(family)
        values = {name: getattr(self, name).ravel() for name in "rabcde"}
        return pl.DataFrame({"curve": curve, "family": names, **values, "best": self.best[curve] == family})

    def __len__(self) -> int:
        return len(self.best)

    def __repr__(self) -> str:
        return f"CurveFits(curves={len(self)}, families={self.families})"


def bytes_needed(batch: Batch, families: Sequence[BatchFamily]) -> int:
    """A rough count: results, plugins' transformed copies of the input, and one thread's scratch."""
    curves, points = map(int, batch[1].shape)
    floored = any(isinstance(family, FlooredFamily) for family in families)
    plugins = sum(type(family) is LinearizedFamily for family in families)
    return 8 * (curves * (len(families) * (10 if floored else 3) + 1 + points * plugins) + 100 * points)


def fit_batch(
    batch: Batch, families: Sequence[BatchFamily], *, bounded: bool, n_jobs: int | None
) -> CurveFits:
    names, shape = tuple(family.name for family in families), (len(batch[1]), len(families))
    lines = {
        column: axes_of(family, *batch[:2])
        for column, family in enumerate(families)
        if isinstance(family, LinearizedFamily)
    }
    if len(lines) == len(families):
        r, a, b, best = regress(batch, list(lines.values()), n_jobs)
        absent = np.broadcast_to(np.nan, shape)
        return CurveFits(families=names, r=r, a=a, b=b, c=absent, d=absent, e=absent, best=best)

    results = np.full((6, *shape), np.nan)
    if lines:
        results[:3, :, list(lines)] = regress(batch, list(lines.values()), n_jobs)[:3]
    for column, family in enumerate(families):
        if isinstance(family, FlooredFamily):
            results[:, :, column] = family.fit_many(batch, bounded=bounded, n_jobs=n_jobs).T
    r, a, b, c, d, e = results
    best = np.where((r < 0).any(axis=1), np.fmin(r, 0).argmin(axis=1), -1)
    return CurveFits(families=names, r=r, a=a, b=b, c=c, d=d, e=e, best=best)
