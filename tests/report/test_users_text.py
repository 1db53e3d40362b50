"""Columns, classes and learners with awkward names stay text, wherever they are shown."""

import csv
import re
from xml.etree import ElementTree

import polars as pl
import pytest
from bs4 import BeautifulSoup

import dataworth as dw
from support.campaigns import table
from support.commands import run
from support.curves import PRICE_FLAGS, PRICES, repeated_curve
from support.pages import markup, svg_of, words

ESCAPES = "a\x1b[2J\x1b]0;title\x07\x9b31m\x08z"
SPELT = {ESCAPES: r"a\x1b[2J\x1b]0;title\x07\x9b31m\x08z"}
NAMES = ["</script><b>x", "[red]", "$x$", "=1+1", ESCAPES]
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
each_name = pytest.mark.parametrize("name", NAMES, ids=ascii)


def in_a_terminal(*arguments, status=0):
    """With `color`, click leaves escape sequences in, as it does for a terminal."""
    result = run(*arguments, color=True)
    assert result.exit_code == status, result.output
    assert not CONTROL.search(result.output), result.output
    return result.output


def formulas_in(path):
    with path.open(newline="", encoding="utf-8") as file:
        return [cell for row in csv.reader(file) for cell in row if re.match(r"\s*[=+@]", cell)]


def test_columns_and_classes_from_a_table_to_the_page(tmp_path):
    rows = table(150)
    columns = {name: rows["height"] * place for place, name in enumerate(NAMES[:-1])}
    classes = [*NAMES[:-1] * 37, ESCAPES, ESCAPES]
    pl.DataFrame(columns | {f"copy {ESCAPES}": classes, ESCAPES: classes}).write_csv(
        data := tmp_path / "data.csv"
    )
    training = [
        data,
        "--target",
        ESCAPES,
        "--learner",
        "naive-bayes",
        "--folds",
        2,
        "--repeats",
        1,
        "--jobs",
        1,
    ]
    curve, page = tmp_path / "curve.csv", tmp_path / "page.html"

    assert SPELT[ESCAPES] in in_a_terminal("measure", *training, "-o", curve)
    assert formulas_in(curve) == []
    assert dict(dw.read_curve(curve).class_counts).keys() == set(NAMES)
    in_a_terminal("plan", "--curve", curve, *PRICE_FLAGS, "--report", page)
    assert markup(page).b is None
    assert all(SPELT.get(name, name) in words(markup(page).select_one("#assumptions")) for name in NAMES)

    refused = in_a_terminal("measure", data, "--target", "absent", status=2)
    assert all(SPELT.get(name, name) in refused for name in NAMES)


@each_name
def test_a_learner_and_its_loss_in_the_terminal_and_the_notebook(name):
    curve = repeated_curve(learner=name, metric=name, warnings=[dw.Notice("odd", f"See {name}.")])
    other = repeated_curve(1, learner="other", metric=name)
    plan = dw.plan(curve, PRICES)
    sweep = dw.sweep(curve, per_example=1, per_error=5, predictions=100)
    for result in (curve, plan.forecast, plan, sweep, dw.compare_learners([curve, other], PRICES)):
        assert SPELT.get(name, name) in str(result)
        assert not CONTROL.search(str(result) + repr(result))
    for result in (curve, plan.forecast, plan, sweep):
        soup = BeautifulSoup(result._repr_html_(), "html.parser")
        assert SPELT.get(name, name) in soup.get_text()
        assert soup.b is None


@each_name
def test_a_learner_in_a_plot(name):
    image = ElementTree.fromstring(svg_of(repeated_curve(learner=name)))
    labels = [each.text for each in image.iter("{http://www.w3.org/2000/svg}text")]
    assert CONTROL.sub(" ", name) in labels


@each_name
def test_a_learner_in_every_command_and_export(name, tmp_path):
    repeated_curve(learner=name, metric=name).save(curve := tmp_path / "curve.csv")
    ledger, table_file = tmp_path / "ledger.db", tmp_path / "table.csv"
    in_a_terminal("forecast", "--curve", curve)
    in_a_terminal("plan", "--curve", curve, *PRICE_FLAGS)
    in_a_terminal("compare", "--curve", curve, "--cost-ratios", 100, "--schedule", "geometric")
    in_a_terminal("campaign", "start", ledger, "--curve", curve, "--example-cost", 1, "--goal-error", 0.15)
    for step in (["next"], ["status"], ["change", "--budget", 5000], ["history"]):
        in_a_terminal("campaign", step[0], ledger, *step[1:])
    in_a_terminal("analyse", "learning-curves", "--curve", curve)
    in_a_terminal("analyse", "learning-curves", "--curve", curve, "-o", table_file)
    assert name in table_file.read_text(encoding="utf-8")
    assert formulas_in(table_file) == formulas_in(curve) == []
