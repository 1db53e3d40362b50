from inspect import Parameter, signature
from typing import get_args, get_type_hints

import pandas as pd
import pytest

import dataworth as dw
from support.measuring import ONCE, QUICK, blobs, customers

KEYWORDS = {
    name: each
    for name, each in signature(dw.measure).parameters.items()
    if each.kind is Parameter.KEYWORD_ONLY
}


def test_measure_learners_declares_the_keyword_arguments_of_measure():
    (options,) = get_args(get_type_hints(dw.measure_learners)["options"])
    assert get_type_hints(options) == {name: each.annotation for name, each in KEYWORDS.items()}


def test_measure_learners_has_the_defaults_of_measure():
    def loss(train, test):
        return (train.mean() + test.mean()) / 100

    one, (other,) = dw.measure(loss, *blobs(40)), dw.measure_learners([loss], *blobs(40))
    for field in ("n", "split", "error"):
        assert getattr(one, field).tolist() == getattr(other, field).tolist()


@pytest.mark.parametrize("name", ["folds", "learner"])
def test_an_unknown_option_is_a_type_error(name):
    with pytest.raises(TypeError, match=f"measure_learners.* unexpected keyword argument '{name}'"):
        dw.measure_learners(["tree"], customers(), "label", **{name: 3})


def test_no_learner_is_lost_to_another_of_the_same_name():
    curves = dw.measure_learners({1: "tree", "1": "tree", "1 (2)": "logistic"}, *blobs(), **ONCE)
    assert [curve.learner for curve in curves] == ["1", "1 (2)", "1 (2) (2)"]


def test_a_pandas_column_is_dropped_by_its_number():
    X, y = blobs()
    dropped = dw.measure("tree", pd.DataFrame(X), y, drop=0, **QUICK)
    assert dropped.error.tolist() == dw.measure("tree", X[:, 1:], y, **QUICK).error.tolist()


def test_a_target_whose_name_two_columns_have_is_refused():
    table = customers().to_pandas().rename(columns={"plan": "label"})
    with pytest.raises(dw.InputError, match="Several columns have the name 'label'"):
        dw.measure("tree", table, "label")


@pytest.mark.parametrize("name", ["collect", "get_columns"])
def test_a_pandas_column_may_have_the_name_of_a_polars_method(name):
    table = customers().to_pandas()
    renamed = dw.measure("tree", table.rename(columns={"plan": name}), "label", **QUICK)
    assert renamed.error.tolist() == dw.measure("tree", table, "label", **QUICK).error.tolist()
