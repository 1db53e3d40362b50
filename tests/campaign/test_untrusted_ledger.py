"""A ledger from someone else runs nothing and reaches nothing, even with the right checksums."""

import hashlib
import io
import json
import shutil
import sqlite3
import struct
import sys
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import sparse

import dataworth as dw
from support.campaigns import FEE_PRICES, QUICK, table

ROWS = table(200)
X, Y = abs(ROWS.select("height", "age").to_numpy()), ROWS["label"].to_numpy()
NEIGHBOURS = "sklearn.neighbors.KNeighborsClassifier"
VERSION_1 = Path(__file__).with_name("ledgers") / "version-1.db"


def unmeasured(path, features=X):
    dw.Campaign(FEE_PRICES, features[:100], Y[:100], ledger=path, **QUICK).tell(features[100:], Y[100:])
    return path


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return unmeasured(tmp_path_factory.mktemp("original") / "ledger.db")


@pytest.fixture
def ledger(original, tmp_path, monkeypatch):
    """It is beside a module that leaves a file behind when it is imported."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("marker.py").write_text("open('imported', 'w').close()\ndef weigh(d):\n    return d * 0 + 1\n")
    yield Path(shutil.copy(original, tmp_path))
    sys.modules.pop("marker", None)
    assert sorted(each.name for each in tmp_path.iterdir()) == ["ledger.db", "marker.py"]


def entries_of(path):
    with closing(sqlite3.connect(path)) as sql:
        found = sql.execute("SELECT at, kind, body, rows FROM entries ORDER BY position").fetchall()
    return [
        {"at": at, "kind": kind, "body": json.loads(body), "rows": rows} for at, kind, body, rows in found
    ]


def rewrite(path, entries):
    with closing(sqlite3.connect(path)) as sql, sql:
        sql.execute("PRAGMA synchronous = OFF")
        sql.execute("DELETE FROM entries")
        checksum = ""
        for position, entry in enumerate(entries, 1):
            cells = entry["at"], entry["kind"], json.dumps(entry["body"])
            text = "\n".join([checksum, *cells, ""]).encode()
            checksum = hashlib.sha256(text + (entry["rows"] or b"")).hexdigest()
            sql.execute(
                "INSERT INTO entries VALUES (?,?,?,?,?,?)", [position, *cells, checksum, entry["rows"]]
            )


def change(path, kind, **fields):
    entries = entries_of(path)
    next(each for each in entries if each["kind"] == kind)["body"].update(fields)
    rewrite(path, entries)


@pytest.mark.parametrize(
    "learner",
    [
        f"{NEIGHBOURS}(weights=marker.weigh)",
        f"{NEIGHBOURS}(weights=\uff4d\uff41\uff52\uff4b\uff45\uff52.weigh)",
        f"{NEIGHBOURS}(weights=marker\\\n.weigh)",
        f"{NEIGHBOURS}(weights=marker #\n.weigh)",
        f"{NEIGHBOURS}(weights=[(marker).weigh])",
        f"{NEIGHBOURS}(marker.weigh(1))",
        f"{NEIGHBOURS}(**{{'weights': 'distance'}})",
        "marker:weigh",
        "marker.weigh()",
        "sklearn.datasets.get_data_home('made')",
        "sklearn.svm.l1_min_c(1, 2)",
        "sklearn.svm._base.np.save('made', 1)",
        "sklearn.pipeline.Pipeline([['last', 'passthrough']], memory='made')",
        "sklearn.cluster.AgglomerativeClustering(memory=made)",
        "sklearn.linear_model.QuantileRegressor(solver_options={'log_file': 'made'})",
        "sklearn.ensemble.BaggingClassifier('made')",
        "forest(n_estimators=marker.weigh())",
        "catboost(train_dir='made')",
        "lightgbm(objective='binary output_model=made')",
        "embeddings(model='made')",
    ],
)
def test_a_learner_outside_the_allow_list_is_not_built(ledger, learner):
    change(ledger, "setup", learner=learner)
    with pytest.raises(dw.InputError, match="give it again with --learner"):
        dw.Campaign.open(ledger).ask()


@pytest.mark.parametrize(
    "learner",
    [
        "sklearn.tree.DecisionTreeClassifier",
        "forest(n_estimators=3, max_features=0.5, criterion='entropy')",
        f"{NEIGHBOURS}(3, weights=distance)",
        "sklearn.svm:SVC(C=1e1, kernel='rbf', max_iter=-1, class_weight=None, shrinking=false)",
    ],
)
def test_one_estimator_with_plain_parameters_is_built(ledger, learner):
    change(ledger, "setup", learner=learner)
    direct = dw.measure(learner, X, Y, **QUICK["measuring"])
    assert dw.Campaign.open(ledger).measure().error.tolist() == direct.error.tolist()


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("setup", {"measuring": {"keep_fits": "made"}}),
        ("setup", {"measuring": {"scheduler": "made"}}),
        ("setup", {"measuring": {"n_jobs": 2}}),
        ("setup", {"measuring": {"test": ["made", "made"]}}),
        ("setup", {"measuring": {"sizes": [10, 20, 40]}}),
        ("setup", {"measuring": {"cv": "marker.weigh"}}),
        ("setup", {"forecasting": {"curve": "made"}}),
        ("setup", {"forecasting": {"forecaster": "./marker.py"}}),
        ("setup", {"forecasting": {"forecaster": {"name": "./marker.py"}}}),
        ("delivery", {"paid": -100}),
        ("delivery", {"paid": float("nan")}),
        ("delivery", {"order": 7}),
        ("delivery", {"at": "now"}),
        ("terms", {"budget": "1000"}),
        ("measurement", {"owned": 200}),
    ],
)
def test_what_no_campaign_would_write_is_refused_on_opening(ledger, kind, fields):
    change(ledger, kind, **fields)
    before = ledger.read_bytes()
    with pytest.raises(dw.InputError, match=r"is damaged \(entry \d"):
        dw.Campaign.open(ledger)
    assert ledger.read_bytes() == before


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("setup", {"measuring": {"metric": "marker.weigh"}}),
        ("setup", {"forecasting": {"family": "marker.weigh"}}),
        ("setup", {"forecasting": {"families": ["marker:weigh"]}}),
        ("terms", {"schedule": "marker.weigh()"}),
        ("terms", {"schedule": "geometric(ratio=marker.weigh(1))"}),
    ],
)
def test_no_other_stored_name_is_imported(ledger, kind, fields):
    change(ledger, kind, **fields)
    with pytest.raises(dw.InputError, match="marker"):
        dw.Campaign.open(ledger).ask()


def test_an_unknown_reading_option_is_refused_when_a_file_is_read(ledger):
    change(ledger, "setup", reading={"path": "marker.py"})
    campaign = dw.Campaign.open(ledger)
    with pytest.raises(dw.InputError, match="no reading option 'path'"):
        campaign.tell("delivery.csv")


def test_any_odd_field_or_missing_entry_is_refused_or_harmless(ledger):
    entries, rng, refused = entries_of(shutil.copy(VERSION_1, ledger)), np.random.default_rng(0), 0
    oddities = [None, -1, 0, 10**400, "", "\x1b[2J", [], [[]], {}, {"a": 1}, True]
    variants = [entries[:place] + entries[place + 1 :] for place in range(len(entries))]
    for place, entry in enumerate(entries):
        for name in entry["body"]:
            body = entry["body"] | {name: oddities[rng.integers(len(oddities))]}
            variants.append([*entries[:place], entry | {"body": body}, *entries[place + 1 :]])
    for variant in variants:
        rewrite(ledger, variant)
        refused += 1
        with suppress(dw.InputError):
            campaign = dw.Campaign.open(ledger)
            assert "\x1b" not in f"{campaign.status()}{campaign.history()}"
            json.dumps([campaign.status().to_dict(), campaign.history().to_dict()], allow_nan=False)
            refused -= 1
    assert refused > len(variants) / 2


def test_stored_text_cannot_steer_the_terminal(ledger):
    change(shutil.copy(VERSION_1, ledger), "plan", text="Buy\x1b[2J")
    assert "Plan: Buy\\x1b[2J" in str(dw.Campaign.open(ledger).history())


def with_rows(rows, edit=lambda frame: frame, **layout):
    stated = json.loads(pl.read_parquet_metadata(io.BytesIO(rows))["dataworth"]) | layout
    frame = edit(pl.read_parquet(io.BytesIO(rows)))
    frame.write_parquet(buffer := io.BytesIO(), metadata={"dataworth": json.dumps(stated)})
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("features", "spoil"),
    [
        (X, lambda rows: rows[:-9]),
        (X, lambda rows: with_rows(rows, target="other")),
        (X, lambda rows: with_rows(rows, container="pickle")),
        (X, lambda rows: with_rows(rows, shape=[3])),
        (X, lambda rows: with_rows(rows, lambda frame: frame[:50])),
        (sparse.csr_matrix(X), lambda rows: with_rows(rows, shape=[1])),
        (sparse.csr_matrix(X), lambda rows: with_rows(rows, lambda f: f.with_columns(pl.col("columns") - 1))),
    ],
)
def test_rows_that_are_not_what_they_claim_are_refused(tmp_path, features, spoil):
    entries = entries_of(path := unmeasured(tmp_path / "ledger.db", features))
    entries[2]["rows"] = spoil(entries[2]["rows"])
    rewrite(path, entries)
    with pytest.raises(dw.InputError, match="rows in the ledger are damaged"):
        dw.Campaign.open(path).measure()


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TRIGGER lose BEFORE INSERT ON entries BEGIN SELECT RAISE(IGNORE); END",
        "ALTER TABLE entries RENAME TO other; CREATE VIEW entries AS SELECT * FROM other",
    ],
)
def test_statements_stored_in_the_file_are_not_run(ledger, script):
    with closing(sqlite3.connect(ledger)) as sql:
        sql.executescript(script)
    with pytest.raises(dw.InputError, match="its tables were changed"):
        dw.Campaign.open(ledger)


def test_a_journal_that_names_another_file_is_not_followed(ledger):
    name, magic = bytes(ledger.with_name("marker.py")), bytes.fromhex("d9d505f920a163d7")
    journal = Path(f"{ledger}-journal")
    journal.write_bytes(magic.ljust(512, b"\0") + name + struct.pack(">II", len(name), sum(name)) + magic)
    with pytest.raises(dw.InputError, match="refers to another file"):
        dw.Campaign.open(ledger)
    journal.unlink()
