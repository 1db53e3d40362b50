"""Options on a named learner, against the same parameters on a scikit-learn estimator."""

from types import SimpleNamespace

import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import dataworth as dw
from support.measuring import ONCE, blobs

X, Y = blobs()
BOOSTING = {
    "max_iter": 7, "min_samples_leaf": 5, "max_leaf_nodes": 3, "max_features": 1.0, "l2_regularization": 0.0,
}  # fmt: skip


def loss(learner):
    return dw.measure(learner, X, Y, metric="log-loss", **ONCE).error[0]


@pytest.mark.parametrize(
    ("name", "peer"),
    [
        ("forest(n_estimators=7, criterion='entropy')", RandomForestClassifier(7, criterion="entropy")),
        ("logistic(C=0.01)", make_pipeline(StandardScaler(), LogisticRegression(C=0.01))),
        (
            f"boosting({', '.join(f'{name}={value}' for name, value in BOOSTING.items())})",
            HistGradientBoostingClassifier(**BOOSTING),
        ),
    ],
)
def test_options_are_the_parameters_of_the_model(name, peer):
    assert loss(name) == pytest.approx(loss(peer))


def test_options_reach_a_plugin_and_the_step_that_prepares_its_rows(request):
    def learner(components, C):
        model = make_pipeline(StandardScaler(), LogisticRegression(C=C))
        return dw.Learner("reduced", lambda task, seed: model, prepare=PCA(components))

    class Plugin:
        @dw.hookimpl
        def dataworth_learners(self):
            return [installed]

    installed = learner(3, 1.0)
    dw.register(plugin := Plugin())
    request.addfinalizer(lambda: dw.unregister(plugin))
    assert loss("reduced(n_components=1, C=0.01)") == loss(learner(1, 0.01))
    assert loss("reduced") == loss(learner(3, 1.0))


def test_options_need_only_the_task_that_is_measured_and_a_fault_names_the_plugin(request):
    def make(task, seed):
        return {"classification": LogisticRegression()}[task]

    learners = [dw.Learner("classes-only", make), dw.Learner("broken", lambda task, seed: 1 / 0)]
    dw.register(plugin := SimpleNamespace(dataworth_learners=dw.hookimpl(lambda: learners)))
    request.addfinalizer(lambda: dw.unregister(plugin))
    assert loss("classes-only(C=0.01)") == loss(LogisticRegression(C=0.01))
    with pytest.raises(dw.PluginError, match="'broken' could not make a model"):
        loss("broken(C=0.01)")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("forest(n_estimator=3)", "no forest option 'n_estimator'. Did you mean 'n_estimators'"),
        ("boosting(learningrate=1)", "Did you mean 'learning_rate'"),
        ("lightgbm(num_leafs=3)", "Did you mean 'num_leaves'"),
        ("catboost(train_dir='here')", "no catboost option 'train_dir'"),
        ("forrest(n_estimators=3)", "Did you mean 'forest'"),
        ("logistic(alpha=3)", "no logistic classification option 'alpha'"),
        ("forest(3)", "cannot be read"),
        ("forest(n_estimators=int('3'))", "cannot be read"),
        ("forest(n_estimators=-3)", "Every fit of forest.*'n_estimators' parameter"),
    ],
)
def test_a_wrong_option_is_refused(name, message):
    with pytest.raises(dw.InputError, match=message):
        dw.measure(name, X, Y, **ONCE)
