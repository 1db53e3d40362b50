"""Converts the errors, accuracies or scores in a results file to losses."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dataworth.model.checks import Bools, Floats, Ints
from dataworth.model.curve import mean_by_size
from dataworth.readers.curves.column_names import EDIT_RATES, Quantity
from dataworth.readers.curves.groups import Groups
from dataworth.readers.log import ReadLog, quoted
from dataworth.readers.options import option

_MIN_SIGNIFICANT_CHANGE = 0.02
HIGHEST_EDIT_RATE = 3


def complement(scores: Floats) -> Floats:
    """Computes 1 - score in decimal, so that an accuracy of 0.82 gives exactly the float 0.18."""
    return _in_decimal(scores, lambda numbers: 1 - numbers)


def hundredths(percents: Floats) -> Floats:
    return _in_decimal(percents, lambda numbers: numbers / 100)


def _in_decimal(values: Floats, change: Callable[[Any], Any]) -> Floats:
    """Applies `change` in decimal arithmetic, or in floats for very large and very small values."""
    import polars as pl

    fits = (np.abs(values) >= 1e-11) & (np.abs(values) < 1e7)
    written = pl.Series(values[fits], dtype=pl.Float64).cast(pl.String).cast(pl.Decimal(38, 30))
    changed: Floats = change(values)
    changed[fits] = change(written).cast(pl.String).cast(pl.Float64).to_numpy()
    return changed


def trends(curves: Groups, n: Floats, values: Floats) -> Ints:
    """For each curve, 1 if its values clearly rise with the size, -1 if they clearly fall, and else 0."""
    by_size = curves.split(n)
    means, sizes = by_size.mean(values), Groups(by_size.first(curves.of_row), curves.count)
    place = np.arange(means.size) - (np.cumsum(sizes.lengths) - sizes.lengths)[sizes.of_row]
    count = sizes.lengths[sizes.of_row]
    side = (place >= count - count // 2) * 1.0 - (place < count // 2)
    rise = sizes.sum(side * means) / np.maximum(sizes.lengths // 2, 1)
    return np.where(abs(rise) > _MIN_SIGNIFICANT_CHANGE * sizes.max(abs(means)), np.sign(rise), 0).astype(int)


class Results:
    """One column's values, with the size of each. Those that had a percent sign are already fractions."""

    def __init__(self, name: str, n: Floats, values: Floats, has_percent: Bools, log: ReadLog) -> None:
        self.name, self.n, self.values, self.has_percent, self.log = quoted(name), n, values, has_percent, log

    def in_percent(self, quantity: Quantity, *, named_so: bool) -> bool:
        """Whether the values without a sign are percentages."""
        bare = self.values[~self.has_percent]
        if bare.size and quantity.metric in EDIT_RATES:
            return bool(
                named_so or self.has_percent.any() or bare.min() > 1 or bare.max() > HIGHEST_EDIT_RATE
            )
        if not bare.size or not (quantity.is_fraction or self.has_percent.any()):
            return False
        if bare.max() > 100 or (self.has_percent.any() and not quantity.is_fraction):
            raise self.log.refusal(
                f"column {self.name} contains {bare.max():g}, so its values cannot all be rates. If it is "
                f"another kind of loss, name it with {option('metric')}, as in --metric mse."
            )
        if self.has_percent.any():
            if ((bare > 0) & (bare <= 1)).any():
                raise self._mixed_units_error(
                    f"{100 * self.values[self.has_percent][0]:g}%", bare[(bare > 0) & (bare <= 1)][0]
                )
            return True
        if bare.max() <= 1:
            if named_so and quantity.is_score:
                raise self.log.refusal(
                    f"column {self.name} is named as a percentage, but has no value above 1. Give --percent "
                    "or --no-percent (percent= in Python)."
                )
            return named_so
        small = (bare > 0) & (bare <= 1)
        if small.any() and self._roughness(np.where(small, 100 * bare, bare), quantity) <= self._roughness(
            bare, quantity
        ):
            raise self._mixed_units_error(f"{bare.max():g}", bare[small][0])
        if quantity.is_generic and not named_so:
            self.log.warn(
                "assumed-percent",
                f"took column {self.name} to be in percent, since it reaches {bare.max():g}. If it is not a "
                f"rate, name the loss with {option('metric')}, as in --metric mae.",
            )
        return True

    def trend(self) -> int:
        return int(trends(Groups.one(self.n.size), self.n, self.values)[0])

    def quantity_by_trend(self) -> Quantity:
        """More data helps, so results that rise are scores, and results that fall are errors."""
        fix = f"Name them with {option('metric')}, as in --metric accuracy or --metric mae."
        if not (trend := self.trend()):
            raise self.log.refusal(f"it is unclear whether lower or higher results are better. {fix}")
        taken = "accuracies, since they rise" if trend > 0 else "error rates, since they fall"
        self.log.warn("assumed-metric", f"took the results to be {taken} as the size grows. {fix}")
        return Quantity("error", is_score=trend > 0, is_generic=True)

    def check_rises(self) -> None:
        """Some tools call a loss a score. A score that falls as the size grows is probably a loss."""
        if self.trend() < 0:
            raise self.log.refusal(
                f"column {self.name} falls as the size grows, so higher may not be better. Name it with "
                f"{option('error-column')} if lower is better, or {option('score-column')} if higher is "
                "better."
            )

    def _roughness(self, percents: Floats, quantity: Quantity) -> float:
        """The total movement of the curve on a log scale. A step the wrong way counts three times."""
        kept = percents > 0
        steps = np.diff(mean_by_size(self.n[kept].astype(np.int64), logs := np.log(percents[kept])))
        wrong = np.maximum(-steps if quantity.is_score else steps, 0)
        return float(np.abs(steps).sum() + 2 * wrong.sum() + np.ptp(logs))

    def _mixed_units_error(self, percent: str, fraction: float) -> Exception:
        return self.log.refusal(
            f"column {self.name} seems to mix percentages ({percent}) with fractions ({fraction:g}). Write "
            "them all the same way, or give --percent (percent=True in Python) if all are percentages."
        )
