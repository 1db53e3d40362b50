"""Many curves in flat arrays."""

import pickle

import numpy as np
import pytest

import dataworth as dw

N = np.array([50, 100, 200, 400, 800])
ERRORS = 0.1 + np.array([[1.0], [2.0], [3.0]]) / np.sqrt(N)


def test_arrays_give_the_curves_that_one_would_make_by_hand():
    errors = ERRORS.copy()
    errors[1, 2] = np.nan
    curves = dw.Curves.from_arrays(N, errors, eval_rows=2000, owned=[800, 900, 1000], metric="Log loss")
    kept = [0, 1, 3, 4]
    assert list(curves) == [0, 1, 2]
    assert curves[1] == dw.Curve(N[kept], errors[1, kept], eval_rows=2000, owned=900, metric="log-loss")
    assert pickle.loads(pickle.dumps(curves)) == curves
    assert curves.to_frame().height == 14


def test_a_dict_keeps_its_keys_and_curves():
    given = {
        ("a", 1): dw.Curve(N, ERRORS[0], class_counts={0: 9}),
        ("b", 2): dw.Curve(N, ERRORS[1], eval_rows=5),
    }
    curves = dw.Curves(given, key_names=["task", "seed"])
    assert dict(curves) == given
    assert curves.key_frame().to_dict(as_series=False) == {"task": ["a", "b"], "seed": [1, 2]}
    assert ("c", 1) not in curves
    assert curves.to_frame()["eval_rows"].null_count() == 5


def test_parts_hold_the_same_curves():
    curves = dw.Curves.from_columns(
        [0, 5, 9, 14], np.r_[N, N[1:], N], np.delete(ERRORS, 5), keys={"task": ["x", "y", "z"]}
    )
    assert [list(block) for block in curves.blocks(2)] == [["x", "y"], ["z"]]
    for picked, keys in [(slice(1, None), "yz"), ([2, 0], "zx"), ([False, True, False], "y"), ([], "")]:
        assert dict(curves.take(picked)) == {key: curves[key] for key in keys}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"errors": [0.5, 0.4, -0.1, 0.2, 0.1]}, "at least 0"),
        ({"errors": [50, 40, 30, 20, 10]}, "Divide percentages"),
        ({"errors": [0.5, np.inf, 0.3, 0.2, 0.1]}, "finite"),
        ({"errors": [0.5, 0.4, np.nan, np.nan, np.nan]}, "2 distinct sizes"),
        ({"errors": np.nan}, "no measurements"),
        ({"n": [50, 50, 100, 100, 100]}, "2 distinct sizes"),
        ({"n": [0.1, 0.2, 0.4, 0.8, 1]}, "whole numbers"),
        ({"eval_rows": [9, 9, 9, 9, np.nan]}, "whole numbers"),
        ({"owned": 10}, "owned is 10"),
    ],
)
def test_a_bad_curve_spoils_only_itself_and_says_why(change, words):
    arrays = {"n": np.tile(N, (3, 1)) * 1.0, "errors": ERRORS.copy(), "eval_rows": np.full((3, 5), 2000.0)}
    arrays["owned"] = np.full(3, 800)
    prices = {"per_example": 1, "per_error": [1, 5], "predictions": 1e5, "risk": True}
    clean = dw.sweep(dw.Curves.from_arrays(**arrays), **prices).to_frame()
    for name, value in change.items():
        arrays[name][1] = value
    curves = dw.Curves.from_arrays(**arrays)
    assert curves.usable.tolist() == [True, False, True]
    assert words in curves.problems[1]
    assert np.isnan(dw.forecast(curves).error(1000)).tolist() == [False, True, False]

    swept = dw.sweep(curves, **prices)
    table = swept.to_frame()
    assert table.filter(table["curve"] != 1).equals(clean.filter(clean["curve"] != 1))
    assert table.filter(curve=1)["best_size"].to_list() == [None, None]
    assert words in table["problem"][2]
    assert not swept.confident[1].any()
    assert not swept.buy[1].any()
    assert f"Curve 1: {curves.problems[1]}" in str(swept)
