"""Reading suppliers from a TOML file."""

import pytest

import dataworth as dw

SHARED = 'per_error = 5\npredictions = "100k"\nper_order = 10\n'
LAYOUTS = {
    "tables": ("[experts]", "[crowd]", "[crowd.tiers]"),
    "nested": ("[suppliers.experts]", "[suppliers.crowd]", "[suppliers.crowd.tiers]"),
    "list": ('[[supplier]]\nname = "experts"', '[[supplier]]\nname = "crowd"', "[supplier.tiers]"),
}


def read(tmp_path, text, **changes):
    (path := tmp_path / "suppliers.toml").write_text(text)
    return dw.read_suppliers(path, **changes)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_supplier_has_its_own_prices_and_the_shared_ones(tmp_path, layout):
    experts, crowd, tiers = LAYOUTS[layout]
    text = (
        f'{SHARED}{experts}\nlabels = "label"\nper_example = 2\n'
        f'{crowd}\nlabels = ["a", "b"]\nper_order = 0\ntiering = "graduated"\n{tiers}\n1 = 0.1\n1000 = 0.05\n'
    )
    shared = {"per_error": 7, "predictions": 100_000}
    assert [(each.name, each.labels, each.costs) for each in read(tmp_path, text, per_error=7)] == [
        ("experts", ["label"], dw.Costs(per_example=2, per_order=10, **shared)),
        ("crowd", ["a", "b"], dw.Costs(tiers={1: 0.1, 1000: 0.05}, tiering="graduated", **shared)),
    ]


def test_a_budget_is_not_dropped_in_silence(tmp_path):
    with pytest.warns(dw.DataworthWarning, match="budget of 500"):
        read(tmp_path, 'budget = 500\n[a]\nlabels = "a"\nper_example = 1')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no supplier"),
        (SHARED, "names no supplier"),
        ("[a]\nper_example = 1", "does not name the column"),
        ('[a]\nlabels = "a"', "'a': Examples have no price"),
        ('[a]\nlabels = "a"\nper_exmaple = 1', "under 'a'.*per_example"),
        ('[a]\nlabels = "a"\nper_example = 1\nbudget = 5', "Move it above"),
        ('[gpt-4.1]\nlabels = "a"\nper_example = 1', r'\["gpt-4.1"\]'),
        ('[[suppliers]]\nlabels = "a"', "no name"),
        ('[[a]]\nlabels = "a"\n[[a]]\nlabels = "b"', "two suppliers are named"),
        ('labels = "a"', "above the first supplier"),
        ("[a]\nlabels = a", "not TOML"),
    ],
)
def test_a_mistake_is_named_with_the_file(tmp_path, text, message):
    with pytest.raises(dw.InputError, match=rf"suppliers\.toml.*{message}"):
        read(tmp_path, text)
