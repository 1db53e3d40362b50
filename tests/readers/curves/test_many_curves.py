"""`read_curves` gives what `read_curve` gives for each curve alone."""

import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest

import dataworth as dw

pytestmark = pytest.mark.filterwarnings("ignore::dataworth.DataworthWarning")
SIZES = [100, 200, 400, 800]


def runs(count=5, seeds=2, seed=0):
    rng = np.random.default_rng(seed)
    task, n, run = (each.ravel() for each in np.meshgrid(range(count), SIZES, range(seeds), indexing="ij"))
    error = (0.05 + 0.2 * task / count + 2 / np.sqrt(n) + rng.normal(0, 0.005, n.size)).round(4)
    return pl.DataFrame({"task": task, "n": n, "seed": run, "error": error})


def in_task(task, new, name="error"):
    """Changes a column in one task's rows."""
    return pl.when(pl.col("task") == task).then(new).otherwise(pl.col(name)).alias(name)


def with_columns(*columns, drop=(), **named):
    return runs().with_columns(*columns, **named).drop(drop)


ERROR, N, SEED, TASK = map(pl.col, ("error", "n", "seed", "task"))
AT_400 = (TASK == 2) & (N == 400)
TABLES = {
    "plain": runs(),
    "shuffled": runs().sample(fraction=1, shuffle=True, seed=0),
    "percent": with_columns(accuracy=(100 - 100 * ERROR).round(2), drop="error"),
    "negated": with_columns(score=-ERROR, drop="error"),
    "loss like thousands": with_columns(loss=(10 * ERROR).round(3), drop="error"),
    "signs in one": with_columns(in_task(1, pl.format("{}%", (100 * ERROR).round(2)))),
    "a word": with_columns(error=pl.when(AT_400).then(pl.lit("oops")).otherwise(ERROR)),
    "gaps": with_columns(error=pl.when(~AT_400).then(ERROR)),
    "no results in one": with_columns(in_task(3, None)),
    "size 0": with_columns(n=pl.when(AT_400).then(0).otherwise(N)),
    "too few sizes": runs().filter((TASK != 1) | (N < 400)),
    "optional": with_columns(n_test=500, fit_minutes=N / 64, train_error=ERROR / 2, owned=1000 + TASK),
    "optional with a gap": with_columns(n_test=pl.when(~AT_400).then(500)),
    "named folds": with_columns(fold=pl.format("Fold{}", SEED + TASK), drop="seed"),
    "a column per seed": runs()
    .pivot("seed", values="error")
    .rename({"0": "error_seed0", "1": "error_seed1"}),
    "metrics": with_columns(metric=pl.when(TASK < 2).then(pl.lit("f1")).otherwise(pl.lit("mae"))).rename(
        {"error": "value"}
    ),
    "crashes": with_columns(state=pl.when(AT_400).then(pl.lit("crashed")).otherwise(pl.lit("finished"))),
    "two models in one": with_columns(model=pl.when(TASK == 2).then(SEED).otherwise(0)),
    "training results on two scales": with_columns(
        test_acc=100 - 100 * ERROR, train_acc=pl.when(TASK == 2).then(0.99).otherwise(99), drop="error"
    ),
    "a setting named as a result": with_columns(in_task(2, ERROR + SEED / 5), precision=SEED, drop="seed"),
    "a setting in words": with_columns(
        loss=pl.when((TASK == 2) & (SEED == 1)).then(pl.lit("hinge")).otherwise(pl.lit("log")), drop="seed"
    ),
    "settings at different sizes": with_columns(
        in_task(2, ERROR + SEED / 5), n=N + SEED, x=SEED, drop="seed"
    ),
    "numbered columns": with_columns(in_task(2, ERROR + SEED / 2))
    .pivot("seed", values="error")
    .rename({"0": "error_1", "1": "error_5"}),
    "a hidden setting": with_columns(in_task(2, ERROR + SEED / 5), x=SEED, drop="seed"),
    "thousands": with_columns(n=pl.format("{},000", N)),
}


def outcome(read):
    try:
        return read()
    except dw.InputError:
        return None


@pytest.mark.parametrize("as_text", [False, True], ids=["frame", "csv"])
@pytest.mark.parametrize("name", TABLES)
def test_each_curve_is_read_as_it_would_be_alone(name, as_text, tmp_path):
    source = table = TABLES[name]
    if as_text:
        table.write_csv(source := tmp_path / "runs.csv")
    curves = dw.read_curves(source, by="task")
    assert list(curves) == table["task"].unique(maintain_order=True).to_list()
    assert len(curves.problems) <= 1
    for key in curves:
        alone = outcome(lambda key=key: dw.read_curve(source, where={"task": key}))
        assert outcome(lambda key=key: curves[key]) == alone
        assert (key in curves.problems) == (alone is None or alone.sizes.size < 3)


def test_a_bad_curve_says_why():
    assert "'oops' in column 'error'" in dw.read_curves(TABLES["a word"], by="task").problems[2]
    assert "--by model" in dw.read_curves(TABLES["two models in one"], by="task").problems[2]


def test_small_percentages_are_not_taken_for_fractions():
    table = with_columns(error=pl.when(TASK == 2).then(ERROR).otherwise(100 * ERROR))
    assert "other curves look like percentages" in dw.read_curves(table, by="task").problems[2]
    assert dw.read_curves(table, by="task", percent=True)[2].error.max() < 0.01


def test_keys_of_several_columns_keep_their_spelling(tmp_path):
    table = with_columns(site=pl.format("00{}", TASK // 2), rate=(TASK % 2) / 10, drop="task")
    table.write_csv(tmp_path / "runs.csv")
    curves = dw.read_curves(tmp_path / "runs.csv", by=["Site", "rate"])
    assert curves.key_names == ("site", "rate")
    assert list(curves) == [("000", 0), ("000", 0.1), ("001", 0), ("001", 0.1), ("002", 0)]


def test_keys_that_differ_only_in_case_are_one_curve():
    table = runs(1).with_columns(task=pl.when(SEED == 0).then(pl.lit("Spam")).otherwise(pl.lit("spam")))
    with pytest.warns(dw.DataworthWarning, match="took 'Spam' and 'spam' to be one curve"):
        assert list(map(len, dw.read_curves(table, by="task").values())) == [8]


def test_rows_that_are_left_out_are_counted_once():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        dw.read_curves(with_columns(error=pl.when(N != 400).then(ERROR)), by="task")
    assert [str(each.message).count("left out 10 fits") for each in caught] == [1]


def test_sizes_across_the_top(tmp_path):
    (tmp_path / "wide.csv").write_text("model,100,200,400\nforest,0.7,0.8,0.85\ntree,0.6,0.7,0.75\n")
    curves = dw.read_curves(tmp_path / "wide.csv", by="model")
    assert curves["tree"] == dw.Curve([100, 200, 400], [0.4, 0.3, 0.25])


def test_pandas_frames_with_any_index():
    frame = pd.DataFrame(runs().to_dict(as_series=False))
    expected = dict(dw.read_curves(runs(), by="task"))
    for each in (frame, frame.set_index(["task", "n"]), frame.convert_dtypes(), runs().lazy()):
        assert dict(dw.read_curves(each, by="task")) == expected
    assert dw.read_curve(frame[frame["task"] == 3]) == expected[3]


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_long_parquet_file_is_read_in_parts(tmp_path, monkeypatch, shuffle):
    monkeypatch.setattr("dataworth.readers.curves.parquet_blocks._CELLS_IN_A_BLOCK", 2**13)
    table = runs(500).with_columns(half=TASK % 2).sample(fraction=1, shuffle=shuffle, seed=0)
    table.write_parquet(tmp_path / "runs.parquet")
    from_file, whole = (dw.read_curves(each, by="task") for each in (tmp_path / "runs.parquet", table))
    assert from_file.to_frame().equals(whole.to_frame())
    odd = dw.read_curves(tmp_path / "runs.parquet", by="task", where={"half": 1})
    assert odd.to_frame().equals(whole.to_frame().filter(TASK % 2 == 1))


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        (runs(), {"by": "tsak"}, "Did you mean 'task'"),
        (runs(), {"by": []}, "identify each curve"),
        (runs().drop("error"), {"by": "task"}, "error-column"),
        (runs().clear(), {"by": "task"}, "no rows"),
        (runs(), {"by": "task", "delimiter": ";"}, "For a data frame, leave it out"),
        ([1, 2], {"by": "task"}, "not a list"),
    ],
)
def test_refusals(source, options, words):
    with pytest.raises(dw.InputError, match=words):
        dw.read_curves(source, **options)
