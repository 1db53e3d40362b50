import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_iris

import dataworth as dw
from support.measuring import QUICK, blobs, codes, notice, subsets_of


def test_iris_in_file_order_has_a_sound_error_at_every_size():
    curve = dw.measure("tree", *load_iris(return_X_y=True), repeats=1)
    assert len(curve.sizes) >= 7
    assert curve.mean_error.max() < 0.3
    assert curve.mean_error[-1] < 0.1
    assert (curve.owned, curve.metric, curve.learner) == (150, "error", "tree")
    assert curve.baseline_error == pytest.approx(2 / 3)
    assert curve.class_counts == (("0", 50), ("1", 50), ("2", 50))
    assert curve.warnings == curve.failures == ()


def test_five_folds_on_2000_rows_end_at_1600_and_score_every_row_once():
    curve, seen = subsets_of(np.arange(2000) % 2, repeats=1)
    assert curve.sizes.tolist() == [25, 50, 100, 200, 283, 400, 566, 800, 1131, 1600]
    assert curve.owned == 2000
    assert set(curve.eval_rows) == {400}
    assert np.bincount(curve.split).tolist() == [10] * 5
    assert sorted(np.concatenate([test for train, test in seen if len(train) == 1600])) == list(range(2000))


def test_subsets_are_nested_stratified_and_apart_from_their_scoring_rows():
    y = np.repeat([0, 1, 2], [600, 300, 100])
    _, seen = subsets_of(y, repeats=1)
    largest = {test.tobytes(): train for train, test in seen if len(train) == 800}
    for train, test in seen:
        assert np.array_equal(train, largest[test.tobytes()][: len(train)])
        assert len(set(train)) == len(train)
        assert not set(train) & set(test)
        assert np.abs(np.bincount(y[train]) - len(train) * np.array([0.6, 0.3, 0.1])).max() < 2


@pytest.mark.parametrize("counts", [(980, 20), (3, 3, 2), (50, 50, 1), (30, 2, 2, 2, 2)])
@pytest.mark.parametrize("options", [{}, {"test_size": 0.3}])
def test_every_subset_of_a_sorted_file_has_every_class(counts, options):
    y = np.repeat(np.arange(len(counts)), counts)
    curve, seen = subsets_of(y, **options)
    assert len(curve.sizes) >= 3
    assert all(len(set(y[train])) == len(counts) for train, _ in seen)


@settings(max_examples=25)
@given(st.lists(st.integers(1, 40), min_size=2, max_size=6), st.integers(2, 7), st.integers(0, 99))
def test_any_mix_of_classes_gives_whole_subsets_at_the_same_sizes_in_every_fold(counts, folds, seed):
    y = np.repeat(np.arange(len(counts) + 1), [8, *counts])
    curve, seen = subsets_of(y, cv=folds, repeats=1, random_state=seed)
    assert len(curve) == folds * len(curve.sizes)
    assert all(set(y[train]) == set(y) and not set(train) & set(test) for train, test in seen)


def test_amounts_in_sorted_order_are_spread_over_each_subset():
    y = np.linspace(0, 1, 500) ** 2
    _, seen = subsets_of(y, metric="mae", sizes=[20], repeats=1)
    assert all(abs(train.mean() - 250) < 30 for train, _ in seen)


def test_few_rows_get_repeats_each_with_split_numbers_of_its_own():
    curve, _ = subsets_of(np.arange(200) % 2, cv=5)
    assert len(set(curve.split)) == 15
    assert len(set(subsets_of(np.arange(5000) % 2)[0].split)) == 5


def test_a_hold_out_share_with_runs_and_given_sizes():
    curve, seen = subsets_of(np.arange(400) % 2, test_size=0.25, repeats=7, sizes=[10, 50, 300])
    assert curve.n.tolist() == [10, 50, 300] * 7
    assert set(curve.eval_rows) == {100}
    assert len({test.tobytes() for _, test in seen}) == len(set(curve.split)) == 7


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([0.25, 0.5, 1.0], [20, 40, 80]),
        ([1.0], [80]),
        (np.array([40.0, 10.0]), [10, 40]),
        (range(5, 8), [5, 6, 7]),
    ],
)
def test_sizes_are_counts_or_shares(sizes, expected):
    assert subsets_of(np.arange(100) % 2, sizes=sizes)[0].sizes.tolist() == expected


def test_a_size_too_small_for_every_class_is_raised_with_a_note():
    curve, _ = subsets_of(np.arange(100) % 4, sizes=[1, 10, 20])
    assert curve.sizes.tolist() == [4, 10, 20]
    assert "from 1 to 4 rows" in notice(curve, "size-raised").message


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [
        ([0.1, 0.5, 1], "mixes a share"),
        ([1.0, 10, 50], "mixes a share"),
        ([10, 81], "only 80 rows"),
        ([1.5, 2.5], "whole numbers"),
        ([0, 10], "whole numbers"),
        ([np.nan], "whole numbers"),
        ([], "a list"),
        (5, "a list"),
    ],
)
def test_unclear_sizes_are_refused(sizes, cause):
    with pytest.raises(dw.InputError, match=cause):
        subsets_of(np.arange(100) % 2, sizes=sizes)


def test_the_seed_decides_the_errors_and_the_number_of_jobs_does_not():
    X, y = blobs()
    learner = "sklearn.tree.ExtraTreeClassifier"
    first = dw.measure(learner, X, y, **QUICK)
    assert np.array_equal(first.error, dw.measure(learner, X, y, n_jobs=2, **QUICK).error)
    assert not np.array_equal(first.error, dw.measure(learner, X, y, random_state=1, **QUICK).error)


def test_rows_with_no_label_are_left_out_and_reported():
    y = ["a", None, "b", float("nan"), "a", "", "b"] * 10
    curve, seen = subsets_of(y)
    assert curve.owned == 40
    assert "30 of 70" in notice(curve, "unlabelled-rows").message
    assert {y[row] for train, test in seen for row in [*train, *test]} == {"a", "b"}


def test_a_class_of_one_row_is_reported():
    curve, _ = subsets_of(["a"] * 60 + ["b"] * 60 + ["typo"])
    assert codes(curve) == ["single-row-classes"]
    assert "'typo'" in curve.warnings[0].message
    assert not curve.warnings[0].serious
    assert subsets_of(["a"] * 20 + ["b"] * 20 + list("cdefg"))[0].warnings[0].serious


def test_progress_counts_the_fits():
    reports = []
    subsets_of(np.arange(40) % 2, progress=lambda *counts: reports.append(counts), **QUICK)
    assert reports == [(done, 6) for done in range(7)]


def test_a_spent_time_budget_trims_whole_runs():
    y = np.arange(200) % 2
    whole, whole_seen = subsets_of(y, time_budget=1e6)
    trimmed, seen = subsets_of(y, time_budget=0)
    assert codes(whole) == []
    assert trimmed.n.tolist() == whole.sizes.tolist()
    assert np.array_equal(seen[0][0], whole_seen[0][0])
    assert "1 of 15 runs" in notice(trimmed, "time-budget").message
