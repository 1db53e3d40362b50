import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, make_scorer, pairwise_distances
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

import dataworth as dw
from support.measuring import QUICK, blobs, customers, needing_pandas_output

X, Y = blobs(240)
GROUPS = np.arange(240) // 5
WEIGHTS = np.where(Y == 0, 6.0, 1.0)
FOLDS = list(GroupKFold(3).split(X, Y, GROUPS))
WHOLE = {"cv": FOLDS, "sizes": [1.0]}


def errors(model, X=X, y=Y, **options):
    return pytest.approx(1 - cross_val_score(model, X, y, cv=FOLDS, error_score="raise", **options))


@pytest.fixture
def routing():
    with sklearn.config_context(enable_metadata_routing=True):
        yield


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_scikit_learns_settings_reach_local_workers(backend):
    model, frame, y = needing_pandas_output()
    with sklearn.config_context(transform_output="pandas"):
        with joblib.parallel_config(backend=backend):
            curve = dw.measure(model, frame, y, cv=list(KFold(3).split(y)), sizes=[1.0], n_jobs=2)
        assert curve.error == pytest.approx(1 - cross_val_score(model, frame, y, cv=KFold(3)))


@pytest.mark.parametrize("learner", ["boosting", "tree", "logistic"])
def test_built_in_learners_ignore_those_settings(learner):
    options = QUICK | {"sample_weight": WEIGHTS[:200], "groups": GROUPS[:200], "sizes": [1.0]}
    plain = dw.measure(learner, customers(), "label", **options)
    with sklearn.config_context(transform_output="pandas", enable_metadata_routing=True):
        assert dw.measure(learner, customers(), "label", **options).error.tolist() == plain.error.tolist()


@pytest.mark.usefixtures("routing")
@pytest.mark.parametrize(
    ("scaler", "last", "scored"),
    [
        (False, True, True),
        (True, False, True),
        (False, "own_name", True),
        (False, False, True),
        (True, True, False),
    ],
)
def test_routed_weights_go_where_they_are_requested(scaler, last, scored):
    model = make_pipeline(
        StandardScaler().set_fit_request(sample_weight=scaler),
        LogisticRegression(C=0.01).set_fit_request(sample_weight=last),
    )
    scorer = make_scorer(accuracy_score).set_score_request(sample_weight=scored)
    params = {"sample_weight": WEIGHTS} | ({last: WEIGHTS} if isinstance(last, str) else {})
    curve = dw.measure(model, X, Y, sample_weight=WEIGHTS, metric=scorer, **WHOLE)
    assert curve.error == errors(model, scoring=scorer, params=params)


@pytest.mark.usefixtures("routing")
def test_a_step_that_has_not_said_whether_it_wants_weights_is_named():
    with pytest.raises(dw.InputError, match="StandardScaler"):
        dw.measure(make_pipeline(StandardScaler(), SVC()), X, Y, sample_weight=WEIGHTS, **WHOLE)


def test_without_routing_weights_reach_the_last_step_inside_a_search():
    model = GridSearchCV(make_pipeline(StandardScaler(), SVC()), {"svc__C": [1]}, cv=2)
    expected = []
    for train, test in FOLDS:
        model.fit(X[train], Y[train], svc__sample_weight=WEIGHTS[train])
        expected.append(1 - accuracy_score(Y[test], model.predict(X[test]), sample_weight=WEIGHTS[test]))
    assert dw.measure(model, X, Y, sample_weight=WEIGHTS, **WHOLE).error == pytest.approx(expected)


def grouped_search():
    return GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3, 9, 27]}, cv=GroupKFold(3))


@pytest.mark.parametrize("routed", [False, True])
@pytest.mark.parametrize("in_pipeline", [False, True])
def test_an_inner_splitter_gets_the_groups(routed, in_pipeline):
    model = make_pipeline(StandardScaler(), grouped_search()) if in_pipeline else grouped_search()
    keyword = "gridsearchcv__groups" if in_pipeline and not routed else "groups"
    with sklearn.config_context(enable_metadata_routing=routed):
        curve = dw.measure(model, X, Y, groups=GROUPS, **WHOLE)
        assert curve.error == errors(model, params={keyword: GROUPS})


@pytest.mark.usefixtures("routing")
def test_routed_groups_reach_any_estimator_with_a_splitter():
    model = CalibratedClassifierCV(SVC(), cv=GroupKFold(2))
    assert dw.measure(model, X, Y, groups=GROUPS, **WHOLE).error == errors(model, params={"groups": GROUPS})


def test_groups_reach_an_inner_splitter_through_the_encoding():
    curve = dw.measure(grouped_search(), customers(240), "label", groups=GROUPS, **WHOLE)
    assert (curve.failures, curve.mean_error < 0.25) == ((), True)


@pytest.mark.parametrize(
    "model",
    [
        GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 2, 3, 9]}, cv=KFold(2, shuffle=True)),
        make_pipeline(CalibratedClassifierCV(SVC(), cv=ShuffleSplit(1, test_size=0.5))),
        GridSearchCV(Pipeline([("last", SVC())]), [{"last": [ExtraTreeClassifier()]}], cv=2),
    ],
)
def test_inner_splitters_and_candidates_are_seeded(model):
    before = repr(model)
    first, second = (dw.measure(model, X, Y, **QUICK) for _ in range(2))
    assert first.error.tolist() == second.error.tolist()
    assert repr(model) == before


@pytest.mark.parametrize(
    ("model", "matrix"),
    [
        (SVC(kernel="precomputed"), X @ X.T),
        (make_pipeline(SVC(kernel="precomputed")), pd.DataFrame(X @ X.T)),
        (GridSearchCV(SVC(kernel="precomputed"), {"C": [1]}, cv=2), X @ X.T),
        (KNeighborsClassifier(metric="precomputed"), pairwise_distances(X)),
        (KNeighborsClassifier(metric="precomputed"), sparse.csr_matrix(pairwise_distances(X) + 1)),
    ],
)
@pytest.mark.filterwarnings("ignore:Precomputed sparse input")
def test_a_precomputed_kernel_is_cut_by_rows_and_columns(model, matrix):
    dense = matrix.to_numpy() if isinstance(matrix, pd.DataFrame) else matrix
    assert dw.measure(model, matrix, Y, **WHOLE).error == errors(model, dense)


def test_a_kernel_equals_its_features_with_unlabelled_rows_and_a_fixed_test_set():
    y, options = np.where(np.arange(180) % 7, Y[:180], np.nan), {"sizes": [20, 100], "repeats": 2}
    kernel = X @ X[:180].T
    given = dw.measure(SVC(kernel="precomputed"), kernel[:180], y, test=(kernel[180:], Y[180:]), **options)
    computed = dw.measure(SVC(kernel="linear"), X[:180], y, test=(X[180:], Y[180:]), **options)
    assert given.error == pytest.approx(computed.error)
    assert given.train_error == pytest.approx(computed.train_error)


def test_a_kernel_must_be_square():
    with pytest.raises(dw.InputError, match="must be square"):
        dw.measure(SVC(kernel="precomputed"), X, Y)
