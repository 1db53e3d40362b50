import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import BSpline

from dataworth._core import splines_at, vector_paths

RNG = np.random.default_rng(0)
COEFFICIENTS, FIRST_KNOT = RNG.random((3, 20)), 3.0
SIZES = np.sort(np.r_[2 ** RNG.uniform(-3, 30, 1001), 2.0 ** np.arange(30)])


@pytest.mark.parametrize("path", vector_paths())
def test_agrees_with_scipy_and_is_level_beyond_its_knots(path, monkeypatch):
    monkeypatch.setenv("DATAWORTH_SIMD", path)
    padded = np.pad(COEFFICIENTS.T, ((40, 40), (0, 0)), mode="edge")
    expected = BSpline(FIRST_KNOT + np.arange(-42, 62), padded, 3)(np.log2(SIZES))
    assert_allclose(splines_at(FIRST_KNOT, COEFFICIENTS, SIZES), expected.ravel(), rtol=0, atol=1e-14)


@pytest.mark.parametrize("picks", [RNG.permutation(SIZES.size), [500], np.arange(3, 40)])
def test_no_bit_depends_on_the_other_sizes(picks):
    together = splines_at(FIRST_KNOT, COEFFICIENTS, SIZES).reshape(-1, 3)
    assert_array_equal(splines_at(FIRST_KNOT, COEFFICIENTS, SIZES[picks]), together[picks].ravel())
