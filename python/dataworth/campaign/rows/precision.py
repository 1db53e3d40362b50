"""How finely a column of numbers was saved, worked out from its values."""

from typing import NamedTuple

import numpy as np

from dataworth.model.checks import Floats

# A spreadsheet keeps this many significant digits, and cuts off the rest.
_SPREADSHEET_DIGITS = 15
# Values such as 100 and 2,000 are usually exact, and not the result of rounding.
_LEAST_DIGITS = 3
_FLOAT32_STEP = float(np.finfo(np.float32).eps)
_SAMPLE_SIZE = 500


class Precision(NamedTuple):
    """Saving may have rounded a value to a fixed `step`, to `digits` significant digits, or to float32."""

    step: float
    digits: float = np.inf
    is_float32: bool = False

    def coarser(self, other: "Precision") -> "Precision":
        return Precision(
            max(self.step, other.step), min(self.digits, other.digits), self.is_float32 or other.is_float32
        )

    def tolerance(self, values: Floats) -> Floats:
        """How far saving may have moved each value."""
        return 0.5 * self._steps(values) * (1 + 1e-9) + self.is_float32 * _FLOAT32_STEP * np.abs(values)

    def rounded(self, values: Floats) -> Floats:
        steps = self._steps(values)
        # Adding zero turns -0.0 into 0.0.
        rounded: Floats = np.round(values / steps) * steps + 0.0
        return _as_float32(rounded) if self.is_float32 else rounded

    def scaled(self, values: Floats) -> Floats:
        """The values on a scale where two that are within the tolerance differ by less than 1."""
        relative = 5 * 10.0**-self.digits + self.is_float32 * _FLOAT32_STEP + 1e-12
        scaled: Floats = np.arcsinh(values * relative / (0.5 * self.step)) / (1.5 * relative)
        return scaled

    def _steps(self, values: Floats) -> Floats:
        return np.maximum(self.step, 10.0 ** (_exponents(values) + 1 - self.digits))


def precision_of(values: Floats) -> Precision:
    """The coarsest rounding that could have given these finite values."""
    values = values[values != 0]
    values = values[:: len(values) // _SAMPLE_SIZE + 1]
    if not values.size:
        return Precision(1.0)
    is_whole = bool((values == np.round(values)).all())
    if not is_whole and (values == _as_float32(values)).all():
        # 0.1 as a float32 has 27 digits, but it was rounded to one.
        values = values.astype(np.float32).astype(str).astype(np.float64)
    exponents, choices = _exponents(values), np.arange(1, _SPREADSHEET_DIGITS)
    shifted = values / 10.0**exponents * 10.0 ** (choices[:, None] - 1)
    fits = np.abs(shifted - np.round(shifted)) <= 1e-15 * np.abs(shifted)
    digits = np.where(fits.any(axis=0), fits.argmax(axis=0) + 1, _SPREADSHEET_DIGITS)
    step = 10.0 ** np.clip((exponents + 1 - digits).min(), -100, 0)
    found = Precision(float(step), max(int(digits.max()), _LEAST_DIGITS))
    # Long whole numbers are serial numbers, and neighbouring ones must not match.
    may_be_float32 = not is_whole or (np.abs(values - _as_float32(values)) <= found.tolerance(values)).all()
    return found._replace(is_float32=bool(may_be_float32))


def time_precision_of(microseconds: Floats) -> Precision:
    """Times are often truncated and not rounded, so they may be off by almost a whole unit."""
    unit = next((unit for unit in (60e6, 1e6, 1e3) if not (microseconds % unit).any()), 1.0)
    return Precision(2 * unit - 1)


def _exponents(values: Floats) -> Floats:
    return np.floor(np.log10(np.maximum(np.abs(values), 1e-100)))


def _as_float32(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(np.float64)
