import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold, TimeSeriesSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import dataworth as dw
from support.measuring import QUICK, blobs, codes, notice, subsets_of

RNG = np.random.default_rng(0)
Y = RNG.integers(3, size=300)
GROUPS = RNG.integers(30, size=300)
DAYS = RNG.integers(40, size=300)


@pytest.mark.parametrize("options", [{}, {"test_size": 0.3}, {"cv": GroupKFold(3)}, {"unit": "groups"}])
def test_no_group_is_on_both_sides_and_every_class_is_in_each_subset(options):
    _, seen = subsets_of(Y, groups=[f"patient {each}" for each in GROUPS], **options)
    assert all(not set(GROUPS[train]) & set(GROUPS[test]) for train, test in seen)
    assert all(len(set(Y[train])) == 3 for train, _ in seen)


def test_the_curve_says_whether_it_counts_rows_or_groups():
    by_rows, seen = subsets_of(Y, groups=GROUPS, repeats=1)
    assert (by_rows.unit, by_rows.owned) == ("rows", 300)
    assert sorted(by_rows.n) == sorted(len(train) for train, _ in seen)
    by_groups, seen = subsets_of(Y, groups=GROUPS, unit="groups", repeats=1)
    assert (by_groups.unit, by_groups.owned) == ("groups", 30)
    assert sorted(by_groups.n) == sorted(len(set(GROUPS[train])) for train, _ in seen)
    assert all(len(train) == np.isin(GROUPS, GROUPS[train]).sum() for train, _ in seen)


def test_rows_are_added_a_group_at_a_time():
    groups = np.arange(300) // 10
    _, seen = subsets_of(Y, groups=groups, sizes=[50], repeats=1)
    assert all(len(set(groups[train])) <= 7 for train, _ in seen)


def test_groups_of_a_rare_class_are_spread_over_the_folds():
    groups = np.arange(300) // 6
    y = groups < 5
    _, seen = subsets_of(y, groups=groups, sizes=[1.0])
    assert all(y[test].sum() == 6 for _, test in seen)


def test_groups_take_away_the_credit_for_recognising_them():
    rng = np.random.default_rng(1)
    groups = np.arange(400) // 5
    X, y = rng.normal(size=(80, 4))[groups] + rng.normal(0, 0.01, (400, 4)), rng.integers(2, size=80)[groups]
    options = {"sizes": [1.0], "repeats": 1}
    assert dw.measure(KNeighborsClassifier(1), X, y, **options).mean_error < 0.02
    assert dw.measure(KNeighborsClassifier(1), X, y, groups=groups, **options).mean_error > 0.35


def test_a_class_that_lives_in_one_group_is_reported():
    y = np.where(GROUPS == 0, 2, Y % 2)
    assert "'2'" in notice(subsets_of(y, groups=GROUPS)[0], "untrained-classes").message


@pytest.mark.parametrize(
    "spelt",
    [
        DAYS,
        np.datetime64("2024-01-01") + DAYS,
        [datetime.date(2024, 1, 1) + datetime.timedelta(int(day)) for day in DAYS],
        [str(np.datetime64("2024-01-01") + day) for day in DAYS],
        [f"{np.datetime64('2024-01-01') + day}T08:00+02:00" for day in DAYS],
        [f"{2015 + day // 12}{1 + day % 12:02}28" for day in DAYS],
        [str(1_700_000_000 + 86_400 * day) for day in DAYS],
        pd.Series(pd.Timestamp("2024-01-01", tz="Europe/Paris") + pd.to_timedelta(DAYS, "D")),
    ],
)
@pytest.mark.filterwarnings("error")
def test_training_lies_strictly_before_testing_and_spans_the_history(spelt):
    curve, seen = subsets_of(Y, time=spelt, repeats=2, sizes=[30, 200])
    assert set(curve.split) == {0}
    assert 50 <= curve.eval_rows[0] <= 70
    for train, test in seen:
        assert DAYS[train].max() < DAYS[test].min()
        assert np.ptp(DAYS[train]) > 24


@pytest.mark.parametrize("groups", [GROUPS, DAYS // 2, np.arange(300) % 2])
def test_groups_and_time_work_together(groups):
    _, seen = subsets_of(Y, groups=groups, time=DAYS, repeats=1)
    for train, test in seen:
        assert DAYS[train].max() < DAYS[test].min()
        assert not set(groups[train]) & set(groups[test])


def test_drift_is_warned_of_and_a_steady_history_is_not():
    X, y = blobs(600)
    time = np.arange(600)
    options = {"time": time, "repeats": 1, "sizes": [1.0]}
    assert codes(dw.measure("logistic", X, y, **options)) == []
    assert notice(dw.measure("logistic", X, np.where(time < 480, y, 1 - y), **options), "drift").serious
    X, y = blobs(900)
    kept = np.flatnonzero((np.arange(900) < 480) | (y == 1))[:600]
    assert "drift" in codes(dw.measure("logistic", X[kept], y[kept], **options))


def test_a_splitter_gives_scikit_learns_own_errors():
    X, y = blobs()
    cv = StratifiedKFold(4, shuffle=True, random_state=3)
    expected = 1 - cross_val_score(LogisticRegression(), X, y, cv=cv)
    for splits in (cv, cv.split(X, y)):
        assert dw.measure(LogisticRegression(), X, y, cv=splits, sizes=[1.0]).error == pytest.approx(expected)


def test_the_sizes_of_a_growing_history_reach_its_last_split():
    curve, seen = subsets_of(Y, cv=TimeSeriesSplit(5))
    assert curve.sizes[-1] == 250
    assert sorted(curve.n) == sorted(len(train) for train, _ in seen)
    assert all(train.max() < test.min() for train, test in seen)


def test_a_test_set_whose_labels_are_spelt_otherwise_is_a_serious_warning():
    X, y = blobs()
    labels = np.where(y, "yes", "no")
    curve = dw.measure("tree", X, labels, test=(X + 1, np.char.add(labels, ".")), repeats=1, sizes=[1.0])
    assert notice(curve, "untrained-classes").serious


def test_given_splits_count_the_unlabelled_rows():
    y = np.r_[[np.nan] * 5, np.arange(20) % 2]
    _, [(train, test)] = subsets_of(y, cv=[(range(15), range(15, 25))], sizes=[1.0])
    assert (sorted(train), sorted(test)) == (list(range(5, 15)), list(range(15, 25)))


def test_a_fixed_test_set_scores_every_fit_and_is_not_owned():
    (X, y), (X_test, y_test) = blobs(), blobs(70, seed=1)
    curve = dw.measure(LogisticRegression(), X, y, test=(X_test, y_test), sizes=[0.5, 1.0])
    assert (curve.owned, curve.sizes[-1], set(curve.split), set(curve.eval_rows)) == (120, 120, {0}, {70})
    assert dict(curve.class_counts) == {"0": 60, "1": 60}
    assert curve.mean_error[-1] == pytest.approx(1 - LogisticRegression().fit(X, y).score(X_test, y_test))


def test_a_test_set_does_not_turn_a_column_of_numbers_into_categories():
    rows = pl.DataFrame({"x": np.arange(200) / 7, "other": np.arange(200) % 3, "y": np.arange(200) >= 100})

    def measured(other):
        model = make_pipeline(
            FunctionTransformer(lambda frame: frame.select(pl.all().abs())), DummyClassifier()
        )
        return dw.measure(
            model, rows[::2], "y", test=(rows[1::2].with_columns(other=other), "y"), sizes=[1.0]
        )

    assert not measured(pl.lit(None, pl.String)).failures
    with pytest.raises(dw.InputError, match="'other' holds numbers, but in the test set"):
        measured(pl.lit("n.d."))
    with pytest.raises(dw.InputError, match="columns differ in type"):
        measured(pl.concat_list("x", "x"))


@pytest.mark.parametrize("container", [pd.DataFrame, np.array, list])
def test_a_word_in_the_test_set_is_refused_in_any_container_and_a_missing_value_is_not(container):
    X, y = blobs()

    def measured(cell):
        test = container([[cell, 0.0, 0.0], *(X[1:] + 0.01).tolist()])
        return dw.measure("logistic", container(X.tolist()), y, test=(test, y), sizes=[1.0], repeats=1)

    assert measured(None).error < 0.25
    with pytest.raises(dw.InputError, match="holds numbers, but in the test set"):
        measured("n.d.")


def test_a_fixed_test_set_is_scored_with_its_own_column_of_weights():
    rare = np.arange(200) % 4 == 0
    rows = pd.DataFrame({"x": np.arange(200) / 7, "y": rare.astype(int), "weight": np.where(rare, 9, 1)})
    never = DummyClassifier(strategy="constant", constant=0)
    curve = dw.measure(never, rows[:100], "y", sample_weight="weight", test=(rows[100:], "y"), sizes=[1.0])
    assert curve.error == pytest.approx(9 / (9 + 3))


def test_weights_reach_both_training_and_scoring_through_a_pipeline():
    X, y = blobs()
    weights, (train, test) = np.where(y, 9.0, 1.0), (np.arange(80), np.arange(80, 120))
    model = make_pipeline(StandardScaler(), LogisticRegression())
    curve = dw.measure(model, X, y, sample_weight=weights, cv=[(train, test)], sizes=[1.0])
    model.fit(X[train], y[train], logisticregression__sample_weight=weights[train])
    assert curve.error == pytest.approx(1 - model.score(X[test], y[test], sample_weight=weights[test]))
    with pytest.raises(dw.InputError, match="at least 0"):
        dw.measure(model, X, y, sample_weight=-weights)
    with pytest.raises(dw.InputError, match="takes no sample_weight"):
        dw.measure(KNeighborsClassifier(), X, y, sample_weight=weights, **QUICK)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"groups": GROUPS, "cv": [(range(200), range(200, 300))]}, "a group on both sides"),
        ({"time": DAYS, "cv": TimeSeriesSplit()}, "not strictly before"),
        ({"cv": [(range(200), range(100, 300))]}, "a row on both sides"),
        ({"cv": KFold(400)}, "could not split"),
        ({"cv": GroupKFold()}, "could not split"),
        ({"cv": iter([])}, "no split"),
        ({"cv": 1}, "from 2"),
        ({"cv": 5, "test_size": 0.2}, "only one"),
        ({"test_size": 20}, "between 0 and 1"),
        ({"repeats": 10**9}, "the limit"),
        ({"groups": np.zeros(300)}, "one group"),
        ({"groups": GROUPS[:-1]}, "299 entries for 300 rows"),
        ({"unit": "groups"}, "together with the groups"),
        ({"time": np.zeros(300)}, "the same time"),
        ({"time": np.where(DAYS, DAYS, np.nan)}, "have no time"),
        ({"time": ["2024-01-01", "2024-01-02", ""] * 100}, "100 rows have no time"),
        ({"time": ["may", "june"] * 150}, "cannot be put in order"),
        ({"time": ["31012024", "01022024"] * 150}, "not written as year-month-day"),
        ({"time": ["2024-01-31", "20240201"] * 150}, "not written as year-month-day"),
        ({"sample_weight": np.ones(300)}, "inside the function"),
        ({"n_jobs": 0}, "-1 for all cores"),
        ({"random_state": -1}, "whole number"),
    ],
)
def test_unsound_splits_are_refused(options, cause):
    with pytest.raises(dw.InputError, match=cause):
        subsets_of(Y, **options)
