import numpy as np
import pytest

import dataworth as dw
from support.commands import refusal, run

LABELS = np.arange(2_000) % 20


def measured(labels=LABELS, **options):
    """The curve, and the (train, test) rows of every fit."""
    fits = []
    curve = dw.measure(lambda *rows: fits.append(rows) or 0.5, np.zeros((len(labels), 1)), labels, **options)
    return curve, fits


def test_weiss_and_tian_hold_out_a_new_quarter_for_fifty_even_sizes_and_five_small_ones():
    curve, fits = measured(protocol="weiss-tian", repeats=3)
    assert curve.sizes.tolist() == sorted({10, 50, 100, 500, 1_000, *range(30, 1_501, 30)})
    assert set(curve.eval_rows) == {500}
    assert len({frozenset(test) for _, test in fits}) == 3
    assert not any(set(train) & set(test) for train, test in fits)


@pytest.mark.parametrize(("rows", "runs"), [(1_000, 100), (50_000, 20), (500_000, 5)])
def test_weiss_and_tian_run_less_often_on_large_tables(rows, runs):
    curve, _ = measured(np.arange(rows) % 2, protocol="weiss-tian", sizes=[10])
    assert len(curve) == runs


def test_last_scores_ten_partitions_on_one_test_set():
    curve, fits = measured(protocol="last", test_size=0.5)
    assert curve.sizes.tolist() == list(range(10, 1_001, 10))
    assert len(curve) == 1_000
    assert len({frozenset(test) for _, test in fits}) == 1
    first = [train for train, _ in fits if len(train) == 10]
    assert len({frozenset(train) for train in first}) == 10
    # Stratified subsets never repeat one of twenty classes within ten rows.
    assert any(len(set(LABELS[train])) < 10 for train in first)


def test_folds_replace_the_held_out_share_and_the_runs():
    curve, _ = measured(protocol="last", cv=2, repeats=1)
    assert (len(curve), curve.sizes[-1]) == (200, 1_000)


def test_an_unknown_protocol_is_refused():
    with pytest.raises(dw.InputError, match="Did you mean 'weiss-tian'"):
        measured(protocol="weiss")


def test_the_command_takes_a_protocol_and_draws_the_curve(tmp_path):
    table, saved = tmp_path / "table.csv", tmp_path / "curve.csv"
    table.write_text("x,label\n" + "".join(f"{row % 7},{'ab'[row % 2]}\n" for row in range(24)))
    flags = ["measure", table, "--target", "label", "--learner", "sklearn.dummy.DummyClassifier", "-o", saved]
    assert run(*flags, "--protocol", "last", "--repeats", 1, "--plot", tmp_path / "c.svg").exit_code == 0
    assert "Learning curve" in (tmp_path / "c.svg").read_text()
    assert dw.read_curve(saved).sizes.tolist() == list(range(1, 19))
    assert "weiss-tian" in refusal(*flags, "--protocol", "first")
