import numpy as np
import pytest
from numpy.testing import assert_allclose

from dataworth._core import first_order_values
from support import twins


@pytest.mark.parametrize("later_orders", [None, 0, 1, 2, 50])
@pytest.mark.parametrize("count", [1, 2, 5, 9])
@pytest.mark.parametrize("seed", range(3))
def test_first_order_values_agree_with_their_twin(seed, count, later_orders):
    rng = np.random.default_rng([seed, count])
    sizes = np.cumsum(rng.lognormal(4, 1, count))
    error_costs = 20_000 * rng.lognormal(0, 0.05, count) / np.sqrt(sizes)
    revision = np.cumsum(rng.choice([0, 0.2, 1, 5], count))
    moves = sizes - sizes[:, None] + rng.uniform(0, 20, (count, count))
    moves[(sizes <= sizes[:, None]) | (rng.random(moves.shape) < 0.15)] = np.inf
    arguments = error_costs, revision, moves, later_orders
    assert_allclose(first_order_values(*arguments), twins.first_order_values(*arguments), rtol=1e-9)
