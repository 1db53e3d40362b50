"""Results files as trackers, pandas and people save them."""

import json
from pathlib import Path

import pandas as pd
import pytest

import dataworth as dw

SIZES, ERRORS = [250, 500, 1000, 2000], [0.3, 0.24, 0.19, 0.15]
POINTS = [(n, round(1 - error, 2)) for n, error in zip(SIZES, ERRORS, strict=True)]
# Written by `mlflow experiments csv` of MLflow 3.19: two learning rates, two seeds, two unfinished runs.
MLFLOW = (Path(__file__).parent / "exports" / "mlflow_runs.csv").read_text()
FITS = pd.DataFrame([(n, a + gap) for n, a in POINTS for gap in (-0.01, 0.01)], columns=["n", "accuracy"])


def rows(header, form):
    return (
        "\n".join([header, *(form.format(n=n, a=a, p=round(100 * a), k=n // 10) for n, a in POINTS)]) + "\n"
    )


def runs(column, levels, gap):
    lines = [f"{n},{level},{a - gap * at:.3f}" for at, level in enumerate(levels) for n, a in POINTS]
    return "\n".join([f"n,{column},accuracy", *lines])


def is_the_curve(curve):
    return curve.sizes.tolist() == SIZES and curve.mean_error.tolist() == pytest.approx(ERRORS)


@pytest.mark.parametrize("options", [{"where": {"params.learning_rate": 0.1}}, {"best_per_size": True}])
def test_a_real_export_of_mlflow(curve_of, options):
    with pytest.raises(dw.InputError, match=r"--where params.learning_rate=0.1\b.*--best-per-size"):
        curve_of(MLFLOW)
    curve, warnings = curve_of(MLFLOW, **options)
    assert is_the_curve(curve)
    assert sorted(curve.fit_seconds) == [2.5, 2.5, 5, 5, 10, 10, 20, 20]
    assert "left out 2 runs that did not finish" in warnings[0]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (rows("n,accuracy", "{n},{p} ± 1.3"), {}),
        (rows("n,accuracy", "{n},**{a}** (0.02)"), {}),
        (rows("n,seed_0,seed_1", "{n},{a},{a}"), {}),
        (rows("n,a,b", "{n},{a},{a}"), {"score_column": ["a", "b"]}),
        (rows("n_per_class,n_classes,acc", "{k},10,{a}"), {}),
        ("train size (thousands),acc\n0.25,0.7\n0.5,0.76\n1,0.81\n2.000,0.85\n", {}),
        ("tokens_in_millions,acc\n0.00025,0.7\n0.0005,0.76\n0.001,0.81\n0.002,0.85\n", {}),
        ("examples (thousands),acc\n250,0.7\n500,0.76\n1k,0.81\n2k,0.85\n", {}),
        (rows("shots (k),acc", "{k},{a}"), {"classes": 10}),
        (rows("shots,acc", "{k},{a}"), {"classes": 10}),
        ("fraction,acc\n0.125,0.7\n0.25,0.76\n0.5,0.81\n1.0,0.85\n", {"full_size": 2000}),
        ("n,acc\n0,0.5\n250,0.7\n500,0.76\n1000,0.81\nall,0.85\n", {"full_size": 2000}),
        (rows("n,acc,test_size", "{n},{a},0.2"), {}),
        (
            rows("Name,State,train_size,eval/accuracy", "run-{k},finished,{n},{a}") + "x,crashed,2000,0.4\n",
            {},
        ),
        ("model,250,500,1000,2000\nsmall,.6,.6,.7,.7\nlarge,.7,.76,.81,.85\n", {"where": {"model": "large"}}),
        ("n,250,500,1000,2000\naccuracy,.7,.76,.81,.85\n", {}),
        (FITS.groupby("n").agg(["mean", "std"]).to_csv(), {}),
        (FITS.assign(model="svm").pivot_table(["accuracy"], "model", "n").to_csv(), {}),
        (FITS.assign(seed=[0, 1] * 4).pivot_table(["accuracy"], "n", "seed").to_csv(), {}),
        (FITS.groupby("n").mean().to_parquet(), {}),
        (json.dumps({n: {"accuracy": a} for n, a in POINTS}), {}),
        (json.dumps({model: FITS.to_dict("list") for model in ("svm", "tree")}), {"where": {"key": "svm"}}),
        (rows("n,seed_0 - accuracy,seed_1 - accuracy", "{n},{a},{a}"), {}),
        (rows("n,Run 1 - acc", "{n},{a}"), {}),
        (rows("n,top_1-acc", "{n},{a}"), {}),
        ("n,test 1-acc\n250,.3\n500,.24\n1000,.19\n2000,.15\n", {}),
        ("n,fold (1 - acc)\n250,.3\n500,.24\n1000,.19\n2000,.15\n", {}),
        (rows("n,acc,owned", "{n},{a},NA"), {}),
        (rows("n,acc", "{n},{a} ± nan"), {}),
        (rows("n,acc", "{n},tensor({a})"), {}),
        (rows("n,acc_1,acc_2", "{n},{a},{a}"), {}),
        (rows("n,fold,acc", "{n},0,{a}\n{n},Mean,{a}\n{n},SD,0.01"), {}),
        (rows("n,fold,acc", "{n},Mean,{a}\n{n},SD,0.01"), {}),
        (rows("n,seed,acc", "{n},0,{a}\n,1,{a}"), {}),
        (rows("n,status,acc", "{n},early_stopped,{a}") + "2000,finished,0.85\n", {}),
        (rows("n,positive,acc", "{n},failed,{a}"), {}),
        (rows("n,in_sample_error,out_of_sample_r2", "{n},0.01,{a}"), {}),
        (rows("n,f1,margin_of_error", "{n},{a},0.01"), {}),
        (rows("n,metrics/mAP50(B),val/box_loss", "{n},{a},1.2"), {}),
        (rows("n,seed,train/learning_rate,acc", "{n},0,{k}e-9,{a}\n{n},1,{k}e-8,{a}"), {}),
        (rows("n,mAP", "{n},{p}"), {}),
        (rows("n,val_mIoU", "{n},{a}"), {}),
        (rows("n,NDCG@10", "{n},{a}"), {}),
        ("n,WER\n250,30\n500,24\n1000,19\n2000,15\n", {}),
    ],
    ids=lambda each: "" if isinstance(each, dict) else repr(each[:28]),
)
def test_each_layout_gives_the_same_curve(curve_of, content, options):
    assert is_the_curve(curve_of(content, **options)[0])


@pytest.mark.parametrize(
    ("column", "levels"),
    [
        ("max_depth", (3, 8)),
        ("lr", (0.1, 10)),
        ("params", ("1e6", "5e6")),
        ("inputs", ("2d", "3d")),
        ("step", (100, 900)),
        ("k", (1, 2)),
        ("loss", ("hinge", "log")),
        ("precision", (16, 32)),
        ("bootstrap", (True, False)),
        ("split", ("id", "ood")),
    ],
)
def test_runs_of_different_settings_are_not_averaged(curve_of, column, levels):
    with pytest.raises(dw.InputError, match=f"--where {column}={levels[0]}"):
        curve_of(runs(column, levels, gap=0.1))
    assert is_the_curve(curve_of(runs(column, levels, gap=0.1), where={column: levels[0]})[0])
    assert is_the_curve(curve_of(runs(column, levels, gap=0.1), best_per_size=True)[0])


@pytest.mark.parametrize(
    ("column", "levels"), [("seed", (1, 42)), ("Resample", ("Fold1", "Fold2")), ("k", (1, 2))]
)
def test_seeds_and_folds_are_repeats(curve_of, column, levels):
    assert len(curve_of(runs(column, levels, gap=0.004))[0]) == 8


def test_settings_that_were_run_at_different_sizes_are_not_one_curve(curve_of):
    lines = [f"{n},bigrams,{a}\n{n + 7},words,{a - 0.15:.2f}" for n, a in POINTS]
    with pytest.raises(dw.InputError, match="--where features=bigrams"):
        curve_of("\n".join(["n,features,accuracy", *lines]))
    assert is_the_curve(curve_of("n,lr,acc\n250,.1,.7\n500,.2,.76\n1000,.1,.81\n2000,.2,.85\n")[0])


@pytest.mark.parametrize("names", ["acc_1,acc_5", "f1_0,f1_1", "acc_model_1,acc_model_2"])
def test_numbered_columns_of_different_results_are_not_averaged(curve_of, names):
    with pytest.raises(dw.InputError, match="--score-column"):
        curve_of("\n".join([f"n,{names}", *(f"{n},{a},{a + 0.1:.2f}" for n, a in POINTS)]))


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("outcome", "ok", "OOM"),
        ("sys/state", "Inactive", "Failed"),
        ("success", 1, 0),
        ("error", "", "CUDA out of memory"),
    ],
)
def test_a_crashed_run_is_left_out_however_it_is_marked(curve_of, column, good, bad):
    curve, warnings = curve_of(rows(f"n,{column},acc", f"{{n}},{good},{{a}}") + f"2000,{bad},0.3\n")
    assert is_the_curve(curve)
    assert "left out 1 run that did not finish (line 6" in warnings[0]


def test_a_label_that_is_written_once_applies_to_the_rows_below(curve_of):
    content = "model,n,acc\n" + "".join(
        f"{model * (n == 250)},{n},{a - gap}\n"
        for model, gap in (("svm", 0.1), ("tree", 0))
        for n, a in POINTS
    )
    assert is_the_curve(curve_of(content, where={"model": "tree"})[0])


@pytest.mark.parametrize(
    ("header", "form", "train_error"),
    [
        ("n,test_acc,train_acc", "{n},{p},0.99", [0.01] * 4),
        ("n,test_acc,train_acc", "{n},{a},99", [0.01] * 4),
        ("n,test_acc,train_acc", "{n},{p}%,99", [0.01] * 4),
        ("n,test_error,train_error", "{n},{p},0.5", [0.005] * 4),
        ("n,test_score,train_score", "{n},-0.{k},0.5", None),
    ],
)
def test_the_training_results_have_their_own_scale(curve_of, header, form, train_error):
    found = curve_of(rows(header, form), metric="mse" if train_error is None else "error")[0].train_error
    assert (None if found is None else found.tolist()) == train_error


def test_a_model_in_another_letter_case_is_the_same_model(curve_of):
    assert len(curve_of(runs("model", ("forest", "Forest."), gap=0.004))[0]) == 8


def test_the_training_score_is_never_suggested_and_metrics_are_never_pooled(curve_of):
    with pytest.raises(dw.InputError, match="--where Data=Testing") as refusal:
        curve_of(runs("Data", ("Training", "Testing"), gap=0.1))
    assert "Training" not in str(refusal.value)
    with pytest.raises(dw.InputError, match="--where metric=f1") as refusal:
        curve_of(runs("metric", ("f1", "auc"), gap=0.1).replace("accuracy", "value"), best_per_size=True)
    assert "best-per-size" not in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "fix"),
    [(rows("n_per_class,acc", "{k},{a}"), "--classes"), ("share,acc\n0.5,0.7\n1,0.8\n", "--full-size")],
)
def test_sizes_that_are_not_totals_are_refused(curve_of, content, fix):
    with pytest.raises(dw.InputError, match=fix):
        curve_of(content)


@pytest.mark.parametrize(
    ("name", "cell", "seconds"),
    [
        ("train_minutes", 2, 120),
        ("train_hrs", 2, 7200),
        ("fit_time_ms", 500, 0.5),
        ("Duration", "1h 5min", 3900),
    ],
)
def test_times_are_converted_to_seconds(curve_of, name, cell, seconds):
    assert curve_of(rows(f"n,acc,{name}", f"{{n}},{{a}},{cell}"))[0].fit_seconds.tolist() == [seconds] * 4


@pytest.mark.parametrize("name", ["test_poisson_deviance", "dice_loss"])
def test_a_loss_is_not_called_an_error_rate(curve_of, name):
    curve = curve_of(f"n,{name}\n100,0.4\n200,0.38\n")[0]
    assert (curve.is_rate, curve.error.tolist()) == (False, [0.4, 0.38])


def test_a_point_in_a_size_is_doubted(curve_of):
    curve = curve_of("n,accuracy\n1.000,0.71\n2.000,0.78\n4.000,0.82\n")[0]
    assert curve.sizes.tolist() == [1000, 2000, 4000]
    assert [(each.code, each.serious) for each in curve.warnings] == [("assumed-thousands", True)]


def test_percentages_of_the_data_that_look_like_fractions_are_doubted(curve_of):
    content = "train_pct,acc\n0.25,0.7\n0.5,0.8\n1.0,0.85\n"
    curve = curve_of(content, full_size=2000)[0]
    assert [(each.code, each.serious) for each in curve.warnings] == [("assumed-percent", True)]
    for clear, largest in ((content.replace("pct", "fraction"), 2000), (content.replace(",0.", "%,0."), 20)):
        curve, warnings = curve_of(clear, full_size=2000)
        assert (curve.owned, warnings) == (largest, [])


def test_the_index_that_a_filter_leaves_is_doubted_as_sizes():
    frame = pd.DataFrame([(m, n, a) for n, a in POINTS for m in "abc"], columns=["model", "budget", "acc"])
    filtered = frame[frame["model"] == "b"]
    with pytest.warns(dw.DataworthWarning, match="If column 'budget' has the sizes"):
        assert [each.serious for each in dw.read_curve(filtered).warnings] == [True]
    for curve in (
        dw.read_curve(filtered, size_column="budget"),
        dw.read_curve(filtered[["acc"]].set_axis(SIZES)),
    ):
        assert is_the_curve(curve)
        assert not curve.warnings


@pytest.mark.parametrize(
    ("name", "multiple", "doubts"), [("tokens (B)", 10**9, 0), ("examples (k)", 1000, 1)]
)
@pytest.mark.filterwarnings("ignore::dataworth.DataworthWarning")
def test_a_letter_in_the_name_multiplies_the_sizes(name, multiple, doubts):
    frame = pd.DataFrame({name: [1, 2, 4], "error": [0.3, 0.25, 0.22], "model": "a"})
    for curve in (dw.read_curve(frame), *dw.read_curves(frame, by="model").values()):
        assert curve.sizes.tolist() == [multiple, 2 * multiple, 4 * multiple]
        assert sum(each.serious for each in curve.warnings) == doubts
