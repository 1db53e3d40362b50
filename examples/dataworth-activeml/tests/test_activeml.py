import numpy as np
import pytest
from dataworth_activeml import STRATEGIES

import dataworth as dw
from dataworth.testing import check_selector


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", STRATEGIES)
def test_each_strategy_passes_the_checks(name):
    check_selector(f"activeml-{name}")


def test_core_set_chooses_the_rows_farthest_from_the_labelled_ones():
    rng = np.random.default_rng(0)
    X, pool = rng.normal(size=(120, 2)), rng.normal(size=(200, 2))
    pool[[17, 90]] = [[30, 30], [-30, -30]]
    forecast = dw.forecast_pool("logistic", X, X[:, 0] > 0, pool, selector="activeml-core-set", repeats=1)
    assert set(forecast.choose(2).rows) == {17, 90}
