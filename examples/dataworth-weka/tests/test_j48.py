import os
import pickle
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from dataworth_weka import jvm
from dataworth_weka.installation import WekaError
from dataworth_weka.j48 import J48

import dataworth as dw
from dataworth.testing import check_learner

pytestmark = pytest.mark.usefixtures("weka")
COLOURS = ["blue", "green", "red, dark"]


def mixed_table(rows, seed=0):
    rng = np.random.default_rng(seed)
    colour, size = rng.choice(COLOURS, rows), rng.normal(size=rows).round(3)
    label = np.where((colour == "green") ^ (size > 0.3) ^ (rng.random(rows) < 0.1), "yes", "no")
    frame = pl.DataFrame({"colour": colour, "size": size, "ripe": rng.random(rows) < 0.5})
    gaps = [pl.when(pl.Series(rng.random(rows) > 0.1)).then(pl.col(name)) for name in frame.columns]
    return frame.with_columns(gaps), label


def write_arff(path, frame, labels):
    header = f"@relation r\n@attribute colour {{{','.join(map(repr, COLOURS))}}}\n@attribute size numeric\n"
    header += "@attribute ripe {False,True}\n@attribute label {no,yes}\n@data\n"
    rows = frame.with_columns(label=labels).rows()
    path.write_text(header + "\n".join(",".join("?" if v is None else repr(v) for v in row) for row in rows))
    return str(path)


def test_it_predicts_what_wekas_own_command_does(weka, tmp_path):
    train, test = mixed_table(400), mixed_table(150, seed=1)
    files = ["-t", write_arff(tmp_path / "a.arff", *train), "-T", write_arff(tmp_path / "b.arff", *test)]
    command = [weka[0], "-cp", weka[-2], "weka.classifiers.trees.J48", *files, "-M", "4", "-p", "0"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    labels, chances = zip(*re.findall(r"\d:\w+ +\d:(\w+) +\+? +([\d.]+)", printed), strict=True)

    model = J48(options="-M 4").fit(*train)

    assert model.predict(test[0]).tolist() == list(labels)
    assert model.predict_proba(test[0]).max(axis=1) == pytest.approx(np.array(chances, float), abs=6e-4)


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.to_pandas(),
        lambda frame: frame.to_pandas().convert_dtypes().astype({"colour": "category"}),
        lambda frame: np.array(frame.rows(), dtype=object),
        lambda frame: frame.rows(),
    ],
)
def test_every_container_gives_the_same_tree(convert):
    frame, labels = mixed_table(200)
    expected = J48().fit(frame, labels).predict_proba(frame)
    assert J48().fit(convert(frame), pd.Series(labels)).predict_proba(convert(frame)) == pytest.approx(
        expected
    )


def test_it_passes_the_checks_for_plugin_authors():
    check_learner("j48")


def test_kept_fits_are_reused(tmp_path):
    options = {"sizes": [20, 40], "test_size": 0.5, "repeats": 1, "keep_fits": tmp_path / "fits"}
    first, again = (dw.measure("j48", *mixed_table(100), **options) for _ in range(2))
    assert again.fit_seconds.tolist() == first.fit_seconds.tolist()


def test_a_new_category_counts_as_missing():
    model = J48().fit(*mixed_table(200))
    chances = model.predict_proba([["pink", 1.0, True], [None, 1.0, True], ["green", 1.0, True]])
    assert chances[0].tolist() == chances[1].tolist() != chances[2].tolist()


def test_one_class_and_an_empty_column_are_enough():
    model = J48().fit([[None, 1.0], [None, 2.0]], [7, 7])
    assert model.predict([["text", 3.0]]).tolist() == [7]


def test_weights_count_in_any_unit():
    X, y = np.zeros((10, 1)), [0] * 7 + [1] * 3
    model = J48().fit(X, y, sample_weight=np.where(y, 7e-3, 1e-3))
    assert model.predict_proba(X[:1])[0] == pytest.approx([0.25, 0.75])


def test_a_bad_option_is_named_and_costs_no_jvm():
    with pytest.raises(WekaError, match="-Z"):
        J48(options="-Z").fit(*mixed_table(20))
    assert jvm._server.process.poll() is None


def test_a_tree_outlives_its_jvm_whose_start_is_no_fit_time():
    frame, labels = mixed_table(100)
    first = J48().fit(frame, labels)
    saved, expected = pickle.dumps(first), first.predict(frame)
    jvm._server.process.kill()
    with pytest.raises(WekaError, match="Java ended"):
        first.predict(frame)

    before = os.times()
    second = J48().fit(frame, labels)
    assert pickle.loads(saved).predict(frame).tolist() == expected.tolist()
    jvm.stop()
    whole_jvm = os.times().children_user - before.children_user

    assert 0 < second.fit_seconds_ < whole_jvm / 10


@pytest.mark.parametrize(
    ("table", "percent", "splits"),
    # On the small tables, one split's error varies by more than two points.
    [("german", 28.0, 30), ("soybean-large", 9.4, 30), ("hypothyroid", 0.8, 3), ("kr-vs-kp", 0.8, 3)],
)
def test_errors_on_real_tables_are_c45s(lacking, table, percent, splits):
    path = Path(os.environ.get("DATAWORTH_DATA", ""), "datasets", f"{table}.csv.gz")
    if not path.is_file():
        lacking("needs real data: set DATAWORTH_DATA to a folder with datasets/")
    frame = dw.read_table(path).frame
    curve = dw.measure("j48", frame, frame.columns[-1], test_size=0.25, repeats=splits, sizes=[1.0])
    assert 100 * curve.mean_error[0] == pytest.approx(percent, abs=2)
