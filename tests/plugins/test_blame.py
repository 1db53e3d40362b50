"""A plugin that goes wrong in use is blamed by name, in one message and with no result."""

from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor

import dataworth as dw
from support.commands import run
from support.curves import PRICE_FLAGS, falling_curve


def blame(*arguments):
    result = run("plan", *arguments, *PRICE_FLAGS)
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr.splitlines()[-1]


def fail(*arguments):
    raise RuntimeError("boom")


class PredictsNan(DummyRegressor):
    def predict(self, X):
        return np.full(len(X), np.nan)


def own_fit(function):
    return SimpleNamespace(name="acme", fit=lambda curve: function)


def answering(size):
    return SimpleNamespace(name="acme", next_size=size if callable(size) else lambda state: size)


@pytest.fixture
def offer():
    plugin = SimpleNamespace()

    def offer(hook, item):
        setattr(plugin, hook, dw.hookimpl(lambda: [item]))
        dw.register(plugin)

    yield offer
    dw.unregister(plugin)


@pytest.fixture
def curve_file(tmp_path):
    falling_curve().save(path := tmp_path / "curve.csv")
    return path


@pytest.mark.parametrize(
    "family",
    [
        SimpleNamespace(name="acme", fit=fail),
        own_fit(fail),
        own_fit(None),
        own_fit(lambda n: n * np.nan),
        own_fit(lambda n: np.where(n > 5000, np.nan, 1 / n)),
        own_fit(lambda n: "text"),
        dw.LinearizedFamily("acme", x=fail),
        dw.LinearizedFamily("acme", x=lambda n: n * np.nan),
        dw.LinearizedFamily("acme", x=np.log, y=np.log, y_inverse=lambda y: y * np.nan),
    ],
)
def test_a_family(offer, curve_file, family):
    offer("dataworth_curve_families", family)
    assert "'acme'" in blame("--curve", curve_file, "--family", "acme")


@pytest.mark.parametrize("size", [fail, float("nan"), float("inf"), 10, -1, "more", True])
def test_a_schedule(offer, curve_file, size):
    offer("dataworth_schedules", answering(size))
    assert "'acme'" in blame("--curve", curve_file, "--schedule", "acme")


@pytest.mark.parametrize("make", [fail, lambda task, seed: None, lambda task, seed: PredictsNan()])
def test_a_learner(offer, tmp_path, make):
    offer("dataworth_learners", dw.Learner("acme", make))
    (table := tmp_path / "table.csv").write_text("x,y\n" + "".join(f"{n % 7},{n}.5\n" for n in range(80)))
    assert "acme" in blame(table, "--target", "y", "--learner", "acme")
