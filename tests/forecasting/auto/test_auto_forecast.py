from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dataworth as dw
from support.curves import SIZES, falling_curve

AHEAD = np.geomspace(800, 8e8, 200)


def auto(curve):
    return dw.forecast(curve, families=[])


@st.composite
def any_curve(draw):
    """Also rising, erratic, zero, tiny and huge ones."""
    sizes = draw(
        st.lists(st.integers(1, 10 ** draw(st.integers(1, 12))), min_size=3, max_size=30, unique=True)
    )
    losses = st.floats(0, 1, allow_subnormal=False) | st.sampled_from([0.0, 1.0])
    errors = np.array(draw(st.lists(losses, min_size=len(sizes), max_size=len(sizes))))
    unit = draw(st.sampled_from([None, None, 1e-9, 1e12]))
    rows = draw(st.none() | st.integers(1, 10**9))
    return dw.Curve(sizes, errors * (unit or 1), eval_rows=rows, metric="mse" if unit else "error")


@given(any_curve())
def test_any_curve_gives_ordered_quantiles_within_bounds_and_a_mean_that_never_rises(curve):
    forecast, n = auto(curve), np.geomspace(0.5, 1e15, 80)
    table = np.array([forecast.quantile(n, q) for q in (0.001, 0.05, 0.5, 0.95, 0.999)])
    values = np.vstack([table, forecast.error(n), forecast.futures(n)])
    assert np.isfinite(values).all()
    assert values.min() >= 0
    assert values.max() <= (1 if curve.is_rate else np.inf)
    assert (np.diff(table, axis=0) >= -1e-12 * table.max()).all()
    ahead = forecast.error(n[n >= curve.n.max()])
    assert (np.diff(ahead) <= 1e-12 * ahead.max()).all()


@given(any_curve(), st.integers(0, 2**32))
def test_the_order_of_the_points_is_immaterial(curve, seed):
    thrice = dw.Curve(np.tile(curve.n, 3), np.outer([1, 0.7, 0.3], curve.error).ravel(), metric=curve.metric)
    ordered, shuffled = (
        auto(thrice),
        auto(thrice.select(np.random.default_rng(seed).permutation(len(thrice)))),
    )
    assert np.array_equal(shuffled.futures(AHEAD), ordered.futures(AHEAD))
    assert np.array_equal(shuffled.error(AHEAD), ordered.error(AHEAD))


def test_it_follows_the_measured_points():
    curve = falling_curve(eval_rows=5000)
    assert auto(curve).error(SIZES) == pytest.approx(curve.error, rel=0.025)


def test_fewer_scoring_rows_and_a_longer_reach_widen_the_interval():
    def width(rows, n):
        low, high = auto(falling_curve(eval_rows=rows)).interval(n)
        return high - low

    assert width(10_000, 800) < width(1000, 800) < width(100, 800)
    assert width(1000, 800) < width(1000, 3200) < width(1000, 51_200)


def test_the_prior_is_small_and_credits_its_source():
    folder = files("dataworth") / "forecasting/auto"
    assert len((folder / "prior.npz").read_bytes()) < 1_000_000
    notice = (folder / "NOTICE.txt").read_text()
    assert all(name in notice for name in ("LCDB", "Fine-tuning-Scaling-Law", "geo-bench", "Banking77"))
    assert "MIT License" in notice


@pytest.mark.parametrize("family", ["auto", "power", "floored-power"])
class TestEveryFamilyHasIntervals:
    @pytest.fixture
    def forecast(self, family):
        return dw.forecast(falling_curve(eval_rows=2000), family=family)

    def test_chance_of_inverts_quantile(self, forecast):
        for q in (0.02, 0.3, 0.5, 0.9):
            assert forecast.chance_of(forecast.quantile(5000, q), 5000) == pytest.approx(q)

    def test_futures_have_the_forecasts_quantiles(self, forecast):
        n = [800, 3000, 50_000]
        for q in (0.1, 0.5, 0.9):
            assert (forecast.futures(n) <= forecast.quantile(n, q)).mean(axis=0) == pytest.approx(
                q, abs=0.035
            )

    @pytest.mark.parametrize("confidence", [0.2, 0.5, 0.9])
    def test_size_for_equals_brute_force(self, forecast, confidence):
        n = np.arange(50, 40_000)
        goal = forecast.quantile(2345.5, confidence)
        assert forecast.size_for(goal, confidence) == n[forecast.quantile(n, confidence) <= goal][0]

    def test_an_impossible_goal_is_out_of_reach(self, forecast):
        assert forecast.size_for(0.001) is None

    def test_numbers_give_numbers_and_arrays_keep_their_shape(self, forecast):
        assert all(isinstance(each, float) for each in (forecast.error(900), *forecast.interval(900)))
        assert forecast.quantile(np.full((2, 3), 900), 0.3).shape == (2, 3)
        assert forecast.interval([])[0].shape == (0,)

    def test_bad_arguments_are_refused(self, forecast):
        for call in (
            lambda: forecast.error(0),
            lambda: forecast.error([10, np.nan]),
            lambda: forecast.quantile(10, 1),
            lambda: forecast.interval(10, level=90),
            lambda: forecast.size_for(5),
        ):
            with pytest.raises(dw.InputError):
                call()


def test_a_named_family_is_centred_on_its_fit_and_its_interval_takes_in_the_automatic_one():
    curve = falling_curve(eval_rows=2000)
    named = dw.forecast(curve, family="exponential")
    assert named.quantile(AHEAD, 0.5) == pytest.approx(named.error(AHEAD), abs=1e-12)
    (low, high), (auto_low, auto_high) = named.interval(AHEAD), auto(curve).interval(AHEAD)
    assert (low <= auto_low + 1e-12).all()
    assert (high >= auto_high - 1e-12).all()


class TestFamiliesJoin:
    N = np.geomspace(50, 3200, 13).round()
    BELL = dw.LinearizedFamily("bell", x=np.square, y=np.log, y_inverse=np.exp)
    CURVE = dw.Curve(N, 0.4 * np.exp(-((N / 2500) ** 2)), eval_rows=20_000)

    def test_one_that_predicts_the_held_back_sizes_joins(self):
        forecast = dw.forecast(self.CURVE, families=[self.BELL, "log"])
        (notice,) = [each for each in forecast.warnings if each.code == "family-joined"]
        assert "'bell'" in notice.message
        assert forecast.error(12_800) < 0.1 * auto(self.CURVE).error(12_800)

    def test_one_that_does_not_changes_nothing(self):
        curve = falling_curve(self.N, eval_rows=20_000)
        assert dw.forecast(curve, families=[self.BELL]) == auto(curve)

    def test_a_registered_one_joins_only_when_asked_for_and_a_broken_one_is_named(self):
        class Plugin:
            @dw.hookimpl
            def dataworth_curve_families(self):
                return [TestFamiliesJoin.BELL, dw.LinearizedFamily("broken", x=lambda n: 1 / 0)]

        before = dw.forecast(self.CURVE)
        dw.register(plugin := Plugin())
        try:
            assert dw.forecast(self.CURVE) == before
            with pytest.warns(dw.PluginWarning, match="'broken'"):
                forecast = dw.forecast(self.CURVE, families=["bell", "broken"])
        finally:
            dw.unregister(plugin)
        assert forecast.error(12_800) < 0.2 * auto(self.CURVE).error(12_800)
