"""Forecasters from plugins, against the closed form of the one that is tried."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from shutil import copy
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import ndtri

import dataworth as dw
from dataworth.testing import CheckFailed, check_forecaster
from support.commands import run, run_json

SIZES = np.array([100, 200, 400, 800, 1600])
CURVE = dw.Curve(SIZES, 2 / np.sqrt(SIZES), eval_rows=5000)
COSTS = dw.Costs(per_example=1, per_error=1, predictions=1e6)
PRICES = ["--example-cost", 1, "--error-cost", 1, "--predictions", 10**6]
# n + 2e6 / sqrt(n) is least here.
BEST_SIZE = 10_000


@dataclass(frozen=True)
class Root:
    exponent: float = 0.5
    name = "root"

    def quantiles(self, curves, n, q):
        scale = np.array([curve.mean_error[-1] * curve.sizes[-1] ** self.exponent for curve in curves])
        return (scale[:, None] * n**-self.exponent)[:, :, None] * (1 + 0.1 * ndtri(q))


@pytest.fixture(autouse=True)
def installed():
    plugin = SimpleNamespace(dataworth_forecasters=dw.hookimpl(lambda: [Root()]))
    dw.register(plugin)
    yield
    dw.unregister(plugin)


def changed(change):
    def quantiles(curves, n, q):
        return change(Root().quantiles(curves, n, q))

    return SimpleNamespace(name="changed", quantiles=quantiles)


def test_the_forecast_has_the_forecasters_quantiles_and_their_mean():
    forecast, n = dw.forecast(CURVE, forecaster="root"), np.geomspace(30, 1e11, 77)
    assert forecast.error(n) == pytest.approx(2 / np.sqrt(n), rel=1e-5)
    assert forecast.quantile(n, 0.9) == pytest.approx(2 / np.sqrt(n) * (1 + 0.1 * ndtri(0.9)), rel=1e-5)
    assert (forecast.family, forecast.forecaster) == ("root", "root")
    assert pickle.loads(pickle.dumps(forecast)) == forecast


def test_plans_and_sweeps_find_the_closed_form_optimum():
    forecast = dw.forecast(CURVE, forecaster=Root())
    best = dw.plan(forecast, COSTS, rounds=1).best_size
    assert best == pytest.approx(BEST_SIZE, rel=1e-3)
    assert dw.sweep(forecast, per_example=[1], per_error=1, predictions=1e6).best_size[0] == best


@pytest.mark.parametrize("name", ["auto", "pearson"])
def test_built_in_forecasters_are_the_released_choices(name):
    assert dw.forecast(CURVE, forecaster=name) == dw.forecast(CURVE, family=name)
    check_forecaster(name)


def test_options_change_the_forecast_and_show_in_its_name():
    forecast = dw.forecast(CURVE, forecaster="root( exponent = 1 )")
    assert forecast.error(3200) == pytest.approx(0.025, rel=1e-4)
    assert forecast.forecaster == "root(exponent=1)"
    assert dw.forecast(CURVE, forecaster="root").forecaster == "root"


def test_the_command_line_takes_a_forecaster(tmp_path):
    CURVE.save(path := tmp_path / "curve.csv")
    plan = run_json("plan", "--curve", path, *PRICES, "--forecaster", "root", "--schedule", "projective")
    assert plan["family"] == "root"
    assert "Did you mean 'root'?" in run("forecast", "--curve", path, "--forecaster", "roots").stderr


@pytest.mark.parametrize("forecaster", ["root(exponent=0.3)", Root(0.3)])
def test_a_ledger_keeps_the_name_and_options(tmp_path, forecaster):
    dw.Campaign(COSTS, CURVE, ledger=tmp_path / "ledger", forecasting={"forecaster": forecaster})
    assert dw.Campaign.open(tmp_path / "ledger").plan().forecast.forecaster == "root(exponent=0.3)"


def test_only_a_campaign_in_memory_takes_a_forecaster_that_is_not_installed(tmp_path):
    options = {"forecaster": changed(np.positive)}
    assert dw.Campaign(COSTS, CURVE, forecasting=options).plan().forecast.forecaster == "changed"
    with pytest.raises(dw.InputError, match="is not installed"):
        dw.Campaign(COSTS, CURVE, ledger=tmp_path / "ledger", forecasting=options)


def test_a_saved_prior_is_found_again_from_another_folder(tmp_path, monkeypatch):
    copy(next(Path(dw.__file__).parent.rglob("prior.npz")), tmp_path / "ours (1).npz")
    monkeypatch.chdir(tmp_path)
    dw.Campaign(COSTS, CURVE, ledger="ledger", forecasting={"forecaster": "ours (1).npz"})
    monkeypatch.chdir(tmp_path.parent)
    forecast = dw.Campaign.open(tmp_path / "ledger").plan().forecast
    assert forecast.forecaster.endswith("ours (1).npz")
    assert forecast.error(9000) == dw.forecast(CURVE).error(9000)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"forecaster": "root", "family": "power"}, "both given"),
        ({"forecaster": "root", "families": ["power"]}, "Candidate families work only with"),
        ({"forecaster": "power"}, "no forecaster 'power'"),
        ({"forecaster": "root(exponents=1)"}, "Did you mean 'exponent'"),
        ({"forecaster": "root(exponent=1, exponent=2)"}, "cannot be read"),
        ({"forecaster": "auto(prior=1)"}, "has no options"),
        ({"family": "power(x=1)"}, "has no options"),
        ({"forecaster": "missing.npz"}, "No such file"),
        ({"forecaster": "~no such user/ours.npz"}, "No such file"),
        ({"forecaster": __file__}, "prior"),
        ({"forecaster": Root}, "Give a name"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(dw.InputError, match=message):
        dw.forecast(CURVE, **options)


@pytest.mark.parametrize("family", ["auto", "power", "root"])
@pytest.mark.parametrize(
    ("options", "message"), [({"runtime": "cubic"}, "no run-time curve"), ({"n_jobs": 0}, "n_jobs is 0")]
)
def test_a_bad_option_is_refused_and_not_blamed_on_each_curve(family, options, message):
    with pytest.raises(dw.InputError, match=message):
        dw.forecast({"a": CURVE}, family=family, **options)


@pytest.mark.parametrize(("given", "message"), [({"a": CURVE}, "key 'a', but got Curve"), ([], "a dict")])
def test_only_a_dict_of_forecasts_can_be_combined(given, message):
    with pytest.raises(dw.InputError, match=message):
        dw.Forecasts.of(given)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table[0], "returned shape"),
        (lambda table: table * np.nan, "returned nan"),
        (lambda table: None, "returned None"),
        (lambda table: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_a_broken_forecaster_is_named(change, message):
    with pytest.raises(dw.PluginError, match=f"forecaster 'changed' {message}"):
        dw.forecast(CURVE, forecaster=changed(change))


@pytest.mark.parametrize(
    ("change", "check"),
    [
        (lambda table: 1 - table[..., ::-1], "follows_a_falling_curve"),
        (lambda table: table[..., ::-1], "admits_uncertainty"),
        (lambda table: table[..., 5:6] + 0 * table, "admits_uncertainty"),
        (lambda table: table[::-1], "forecasts_each_curve_of_a_batch_alone"),
        (lambda table: table + 0.1 * table.mean(), "treats_each_size_alone"),
        (lambda table: table * (1 + 1e-9 * np.random.default_rng().random()), "is_repeatable"),
        (lambda table: table + 0.01, "ignores_the_unit_of_loss"),
    ],
)
def test_the_checks_find_each_fault(change, check):
    check_forecaster(changed(np.positive))
    with pytest.raises(CheckFailed, match=check):
        check_forecaster(changed(change))
