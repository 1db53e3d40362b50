"""Decodes the network's outputs for training, as `rust/core/src/forecast/bands.rs` does for a forecast.

They describe the true loss at each doubling from the largest measured size on, relative to the reference:
a median, the gaps from it to each other quantile, and the gain expected from each doubling.
"""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from dataworth.model.forecast import SCORES

Real = TypeVar("Real", np.float32, np.float64)

KNOTS = 10
_SIDE = SCORES.size // 2
_GAPS = 2 * _SIDE * KNOTS
_GAIN_TERMS = 4
WIDTH = KNOTS + _GAPS + _GAIN_TERMS
# A gain is the fall from one knot to the next, starting with the one that ends at the largest size.
GAINS = KNOTS - 1


class AffineMap(NamedTuple):
    matrix: NDArray[np.float32]
    offset: NDArray[np.float32]


def _height_map() -> NDArray[np.float32]:
    """Maps [median's steps, gaps] to heights. Steps add up along the knots, and gaps away from the median."""
    matrix = np.zeros((1 + 2 * _SIDE, KNOTS, SCORES.size, KNOTS), dtype=np.float32)
    matrix[0] = np.triu(np.ones((KNOTS, KNOTS)))[:, None, :]
    for gap in range(1, _SIDE + 1):
        matrix[gap, :, _SIDE + gap :] = np.eye(KNOTS)[:, None, :]
        matrix[_SIDE + gap, :, : _SIDE - gap + 1] = -np.eye(KNOTS)[:, None, :]
    return matrix.reshape(KNOTS + _GAPS, -1)


def _log_gain_map() -> AffineMap:
    """Only four smooth terms, because any noise in the gains would move the best size."""
    along = np.linspace(0, 1, GAINS)
    terms = [np.ones(GAINS), 2 * along - 1, 0.7 * np.cos(2 * np.pi * along), 0.4 * np.cos(3 * np.pi * along)]
    return AffineMap(
        0.6 * np.array(terms, dtype=np.float32), (-2.3 - 0.2 * np.arange(GAINS)).astype(np.float32)
    )


# The offsets describe a typical curve, so that training starts near one.
HEIGHTS = _height_map()
LOG_GAINS = _log_gain_map()
GAP_SCALE = 0.5
_TYPICAL_LOG_GAPS = np.tile(np.log(0.035 + 0.02 * np.arange(KNOTS)), 2 * _SIDE).astype(np.float32)


_STEP_SCALES = np.array([0.15] + [0.08] * GAINS, dtype=np.float32)
_STEP_POWERS = np.array([1] + [0.5] * GAINS, dtype=np.float32)
_TYPICAL_STEPS = np.array([0] + [-0.06] * GAINS, dtype=np.float32)
_TREND_STEPS = np.array([[1] + [0] * GAINS, [0, *-(0.85 ** np.arange(0.5, GAINS))]], dtype=np.float32)


def step_scales(anchor: NDArray[np.float32]) -> NDArray[np.float32]:
    """How far one unit of output moves the median. The smoother the curve, the finer the correction."""
    scales: NDArray[np.float32] = _STEP_SCALES * anchor[:, 2:] ** _STEP_POWERS
    return scales


def decode(
    outputs: NDArray[Real], anchor: NDArray[np.float32]
) -> tuple[NDArray[Real], NDArray[Real], NDArray[Real]]:
    """Heights, ln(loss / reference + OFFSET), as (curves, scores, knots); the gaps in them; and the gains."""
    gaps = np.exp(np.minimum(GAP_SCALE * outputs[:, KNOTS:-_GAIN_TERMS] + _TYPICAL_LOG_GAPS, 1))
    # The outputs correct a first guess: the curve's own trend if it is smooth, and otherwise a typical one.
    uncertainty = anchor[:, 2:]
    guess = uncertainty * _TYPICAL_STEPS + (1 - uncertainty) * (anchor[:, :2] @ _TREND_STEPS)
    heights = np.concatenate([guess + step_scales(anchor) * outputs[:, :KNOTS], gaps], axis=1) @ HEIGHTS
    log_gains = outputs[:, -_GAIN_TERMS:] @ LOG_GAINS.matrix + LOG_GAINS.offset
    gains = np.exp(np.minimum(log_gains + (1 - uncertainty) * np.log(10 * anchor[:, 1:2] + 0.03), 1))
    return heights.reshape(-1, SCORES.size, KNOTS), gaps, gains
