"""What a family's fitted function may say about itself."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import ndtri

import dataworth as dw

SIZES = np.array([10_000, 100_000, 1_000_000, 10_000_000])
CURVE = dw.Curve(SIZES, 0.1 + 20 / np.sqrt(SIZES))


def family(**attributes):
    asked = []

    def loss(n):
        asked.append(n.size)
        return 0.1 + 20 / np.sqrt(n)

    vars(loss).update(attributes)
    return SimpleNamespace(name="own", fit=lambda curve: loss, asked=asked)


def test_its_parameters_are_shown():
    forecast = dw.forecast(CURVE, family=family(parameters={"floor": np.float32(0.5), "scale": 20}))
    assert forecast.parameters == {"floor": 0.5, "scale": 20}
    assert "floor = 0.5, scale = 20" in str(forecast)


def test_its_quantiles_give_the_interval():
    own = family(quantiles=lambda n, q: (0.1 + 20 / np.sqrt(n))[:, None] + 0.001 * ndtri(q))
    assert dw.forecast(CURVE, family=own).interval(4e8) == pytest.approx(0.101 + 0.001 * ndtri([0.05, 0.95]))


def test_a_smooth_fit_has_the_closed_form_optimum_without_trying_every_size():
    # n + 1e10 * 20 / sqrt(n) is least at 1e11^(2/3).
    costs, own = dw.Costs(per_example=1, per_error=1, predictions=1e10), family(smooth=True)
    for each in own, dw.LinearizedFamily("root", x=lambda n: n**-0.5, smooth=True):
        plan = dw.plan(dw.forecast(CURVE, family=each), costs)
        assert plan.forecast.smooth
        assert plan.best_size == pytest.approx(1e11 ** (2 / 3), rel=1e-6)
    assert sum(own.asked) < 20_000


@pytest.mark.parametrize("attributes", [{"parameters": {"a": "high"}}, {"quantiles": lambda n, q: n}])
def test_a_broken_attribute_names_the_family(attributes):
    with pytest.raises(dw.PluginError, match="family 'own'"):
        dw.forecast(CURVE, family=family(**attributes)).interval(1e8)
