from inspect import Parameter, signature
from typing import get_args, get_type_hints

import pytest

import dataworth as dw
from support.measuring import QUICK, blobs, customers

KEYWORDS = {
    name: each
    for name, each in signature(dw.measure).parameters.items()
    if each.kind is Parameter.KEYWORD_ONLY
}


def test_measure_learners_declares_the_keyword_arguments_of_measure():
    (options,) = get_args(get_type_hints(dw.measure_learners)["options"])
    assert get_type_hints(options) == {name: each.annotation for name, each in KEYWORDS.items()}


def test_measure_learners_has_the_defaults_of_measure():
    one, (other,) = dw.measure("tree", *blobs(40)), dw.measure_learners(["tree"], *blobs(40))
    for field in ("n", "split", "error"):
        assert getattr(one, field).tolist() == getattr(other, field).tolist()


@pytest.mark.parametrize("name", ["folds", "learner"])
def test_an_unknown_option_is_a_type_error(name):
    with pytest.raises(TypeError, match=f"measure_learners.* unexpected keyword argument '{name}'"):
        dw.measure_learners(["tree"], customers(), "label", **{name: 3})


@pytest.mark.parametrize("name", ["collect", "get_columns"])
def test_a_pandas_column_may_have_the_name_of_a_polars_method(name):
    table = customers().to_pandas()
    renamed = dw.measure("tree", table.rename(columns={"plan": name}), "label", **QUICK)
    assert renamed.error.tolist() == dw.measure("tree", table, "label", **QUICK).error.tolist()
