"""The built-ins pass the checks for plugin authors, and each check fails on a plugin that has its fault."""

import itertools
import os
import pickle
import re
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import dataworth as dw
from dataworth.testing import CheckFailed, check_family, check_learner, check_schedule
from support.commands import run_json
from support.measuring import messages


def built_in(kind):
    offers = run_json("plugins")["offers"]
    return [each["name"] for each in offers if (each["kind"], each["from"]) == (kind, "dataworth")]


@pytest.mark.parametrize("name", [name for name in built_in("learner") if name != "embeddings"])
def test_built_in_learners_pass(name):
    check_learner(name)


@pytest.mark.parametrize("name", built_in("family"))
def test_built_in_families_pass(name):
    check_family(name)


# The optimal schedule is a yardstick that replays work out themselves.
@pytest.mark.parametrize("name", sorted(set(built_in("schedule")) - {"optimal"}))
def test_built_in_schedules_pass(name):
    check_schedule(name)


def test_a_learner_of_texts_alone_passes_on_sample_data():
    texts, y = messages()
    learner = classifier(lambda: make_pipeline(CountVectorizer(), LogisticRegression()))
    with pytest.raises(CheckFailed):
        check_learner(learner)
    check_learner(learner, texts, y)
    with pytest.raises(CheckFailed, match="learns_an_easy_task"):
        check_learner(learner, texts, np.random.default_rng(0).permutation(y))


def classifier(make):
    def for_classes(task, random_state):
        if task != "classification":
            raise dw.InputError("Classes only.")
        return make()

    return dw.Learner("broken", for_classes)


def refuse(*arguments):
    raise dw.InputError("Not this.")


class NumbersOnly(LogisticRegression):
    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags


class Unseeded(BaseEstimator):
    fits = itertools.count()

    def fit(self, X, y):
        self.threshold_ = 0.3 + 0.1 * (next(self.fits) % 5)

    def predict(self, X):
        return np.where(X[:, 0] > self.threshold_, "high", "low")


def tied_to_this_process():
    home = os.getpid()

    class Tied(LogisticRegression):
        def fit(self, X, y):
            if os.getpid() != home:
                raise ConnectionError("the connection belongs to another process")
            return super().fit(X, y)

    return Tied()


BROKEN_LEARNERS = [
    ("makes_estimators", classifier(lambda: LogisticRegression), "object with fit and predict"),
    ("makes_estimators", dw.Learner("broken", refuse), "supports neither"),
    ("learns_an_easy_task", classifier(DummyClassifier), "ignoring the features"),
    ("takes_categories_and_gaps", classifier(NumbersOnly), "Every fit of broken failed"),
    ("is_repeatable", classifier(Unseeded), "same seed"),
    ("trains_in_other_processes", classifier(tied_to_this_process), "another process"),
]


def family(fit):
    return SimpleNamespace(name="broken", fit=fit)


def sound_fit(curve):
    slope, level = np.polyfit(curve.sizes**-0.5, curve.mean_error, 1)
    return lambda n: level + slope * n**-0.5


class SharedParameters:
    name = "broken"

    def fit(self, curve):
        self.function = sound_fit(curve)
        return lambda n: self.function(n)


def drifting_fit(curve, fits=itertools.count()):  # noqa: B008
    shift = 1e-6 * next(fits)
    return lambda n: sound_fit(curve)(n) + shift


def sound_fit_that_says(digits=15, **attributes):
    def fit(curve):
        def loss(n):
            return sound_fit(curve)(n).round(digits)

        vars(loss).update(attributes)
        return loss

    return fit


BROKEN_FAMILIES = [
    (
        "gives_a_loss_at_every_size",
        dw.LinearizedFamily("broken", x=lambda n: np.log(n - 10)),
        "returned nan for 1",
    ),
    ("follows_a_falling_curve", family(lambda curve: lambda n: 1 - sound_fit(curve)(n)), "not a score"),
    ("inverts_its_y", dw.LinearizedFamily("broken", x=np.log, y=np.log2, y_inverse=np.exp), "does not undo"),
    ("copes_with_odd_curves", family(lambda curve: curve.sizes[3] and sound_fit(curve)), "of three sizes"),
    ("treats_each_size_alone", dw.LinearizedFamily("broken", x=lambda n: np.log(n / n.max())), "other sizes"),
    ("keeps_fits_apart", SharedParameters(), "changed an earlier one"),
    ("is_repeatable", family(drifting_fit), "two different fits"),
    ("ignores_the_order_of_fits", family(lambda curve: lambda n: curve.error[-1] + 2 / n), "order"),
    (
        "ignores_the_unit_of_loss",
        family(lambda curve: lambda n: sound_fit(curve)(n).clip(0, 1)),
        "1,000 times",
    ),
    (
        "gives_quantiles_around_its_fit",
        family(sound_fit_that_says(quantiles=lambda n, q: np.outer(1 / n, q))),
        "outside",
    ),
    ("is_smooth_if_it_says_so", family(sound_fit_that_says(smooth=True, digits=2)), "has a jump"),
    ("survives_pickling", family(sound_fit), "functools.partial"),
]


def schedule(next_size):
    return SimpleNamespace(name="broken", next_size=next_size)


BROKEN_SCHEDULES = [
    ("buys_where_it_clearly_pays", schedule(lambda state: None), "It stopped"),
    ("buys_where_it_clearly_pays", schedule(lambda state: 500), "below the 1,600 owned"),
    ("buys_where_it_clearly_pays", schedule(lambda state: float("nan")), "returned nan"),
    ("answers_without_a_forecast", schedule(lambda state: 2 * state.curve.owned), "no curve yet"),
    (
        "copes_with_odd_curves",
        schedule(lambda state: 1 / float(np.ptp(state.curve.error)) + 1e9),
        "flat curve",
    ),
    ("copes_with_any_limits", schedule(lambda state: state.limits.available - 0), "available is None"),
    ("copes_with_any_prices", schedule(lambda state: 5000 / state.costs.per_example), "free examples"),
    ("keeps_no_memory", schedule(lambda state, asked=itertools.count(5000): next(asked)), "same state"),  # noqa: B008
    ("ends_a_campaign", schedule(lambda state: state.owned + 1), "still buying"),
]
KINDS = [
    (check_learner, BROKEN_LEARNERS),
    (check_family, BROKEN_FAMILIES),
    (check_schedule, BROKEN_SCHEDULES),
]


@pytest.mark.parametrize(
    ("check", "name", "plugin", "complaint"),
    [pytest.param(check, *case, id=case[0]) for check, cases in KINDS for case in cases],
)
def test_a_check_fails_on_a_plugin_with_its_fault(check, name, plugin, complaint):
    with pytest.raises(CheckFailed, match=f"'broken' failed these checks:(\n.*)*\n- {name}: .*{complaint}"):
        check(plugin)


@pytest.mark.parametrize(
    ("check", "cases", "make"),
    [
        (*kind, make)
        for kind, make in zip(KINDS, [partial(dw.Learner, "broken"), family, schedule], strict=True)
    ],
    ids=["learners", "families", "schedules"],
)
def test_every_check_has_a_broken_plugin(check, cases, make):
    """A plugin that always raises fails every check that calls it, and so lists them."""
    with pytest.raises(CheckFailed) as failed:
        check(make(lambda *_: 1 / 0))
    assert {*re.findall(r"^- (\w+):", str(failed.value), re.M), "inverts_its_y"} == {
        *(case[0] for case in cases),
        "inverts_its_y",
    }


def test_a_failure_is_an_assertion_and_survives_pickling():
    with pytest.raises(AssertionError) as caught:
        check_family(family(refuse))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert isinstance(caught.value, dw.DataworthError)


class StopsAfter:
    name = "stops-after"

    def __init__(self, calls):
        self.calls_left = calls

    def next_size(self, state):
        self.calls_left -= 1
        return None if self.calls_left < 0 else max(100, 2 * state.owned)


class RemembersItsPilot:
    name = "remembers-its-pilot"
    pilot = None

    def next_size(self, state):
        self.pilot = self.pilot or state.owned
        return state.owned + self.pilot


@pytest.mark.parametrize("stateful", [StopsAfter(3), StopsAfter(100), RemembersItsPilot()])
def test_a_schedule_that_keeps_state_fails(stateful):
    with pytest.raises(CheckFailed, match="keeps_no_memory: The same state gave different answers"):
        check_schedule(stateful)
