"""Families fitted to many curves."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from dataworth.model.arrays import Floats, Ints
from dataworth.model.value import ArrayValue

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class CurveFits(ArrayValue):
    """What `fit_curves` found. Arrays have a row for each curve and a column for each family.

    Attributes:
        families: The columns' names.
        r: Pearson's r on the family's straightened axes: near -1 for a good fit to a falling curve, 0 for
            a flat curve, and NaN, like the parameters, where the family cannot be fitted. For a family
            with a floor, r squared is the share of the errors' variance that it explains.
        a: The first parameter of the family's formula; a plugin's intercept.
        b: The second; a plugin's slope.
        c: The third, or NaN for a family with two.
        d: The fourth, or NaN for a family with fewer.
        best: For each curve, the column of lowest r, or -1 where no r is negative.
    """

    families: tuple[str, ...]
    r: Floats
    a: Floats
    b: Floats
    c: Floats
    d: Floats
    best: Ints

    def __post_init__(self) -> None:
        self._store(**vars(self))

    def to_frame(self) -> "pl.DataFrame":
        """A polars table with a row for each curve and family."""
        import polars as pl

        curve, family = (index.ravel() for index in np.indices(self.r.shape))
        names = pl.Series(self.families, dtype=pl.String).gather(family)
        values = {name: getattr(self, name).ravel() for name in "rabcd"}
        return pl.DataFrame({"curve": curve, "family": names, **values, "best": self.best[curve] == family})

    def __len__(self) -> int:
        return len(self.best)

    def __repr__(self) -> str:
        return f"CurveFits(curves={len(self)}, families={self.families})"
