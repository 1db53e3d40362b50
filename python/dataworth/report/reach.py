"""How far pictures and tables look ahead."""

import numpy as np

from dataworth.model.checks import LARGEST_SIZE, Ints
from dataworth.model.curve import Curve
from dataworth.model.plan import Plan


def doublings(curve: Curve) -> Ints:
    """What is owned, and each doubling up to 32 times that."""
    return np.unique(np.minimum(curve.owned * 2 ** np.arange(6, dtype=np.int64), LARGEST_SIZE))


def reach_of(plan: Plan) -> int:
    """Far enough to show the cost rising again."""
    return max(4 * plan.owned, 2 * (plan.owned + plan.buy), 3 * (plan.best_size or 0))
