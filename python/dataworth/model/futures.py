"""How a forecast's uncertainties at different sizes hang together."""

from functools import cache
from statistics import NormalDist

import numpy as np

from dataworth.model.arrays import Floats, read_only

FUTURES = 256
# A rank-1 lattice: each of the three draws takes every one of its strata once, and none is random.
_LATTICE = (1, 75, 55)
# Chosen so that 90% intervals of the gain from a purchase hold on real curves.
_DRIFT_PER_DOUBLING = 0.3
_TURN_PER_DOUBLING = 0.12


@cache
def _draws() -> Floats:
    strata = np.array([NormalDist().inv_cdf((at + 0.5) / FUTURES) for at in range(FUTURES)])
    places = (np.outer(_LATTICE, np.arange(FUTURES)) + np.array([[0], [37], [101]])) % FUTURES
    return read_only(strata[places] / strata.std())


def future_scores(doublings: Floats, spread: Floats, spread_now: float) -> Floats:
    """Standard normal scores, (sizes, futures), at sizes so many doublings beyond the largest measured.

    Each future mixes three draws: today's level, the early gain, and the late gain. Whatever `spread`
    there is beyond today's belongs to the gains.
    """
    ahead = np.maximum(doublings, 0)
    level = np.minimum(spread_now / np.maximum(spread, 1e-300), 1) / np.hypot(1, _DRIFT_PER_DOUBLING * ahead)
    level = np.where(ahead > 0, level, 1.0)
    gain, turn = np.sqrt(1 - level**2), np.pi / 2 * np.tanh(_TURN_PER_DOUBLING * ahead)
    scores: Floats = np.stack([level, gain * np.cos(turn), gain * np.sin(turn)], axis=1) @ _draws()
    return scores
