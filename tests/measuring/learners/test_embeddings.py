"""The learner `embeddings`, with a real sentence encoder."""

import logging
import re
import shutil
import sys
from pathlib import Path

import huggingface_hub
import numpy as np
import polars as pl
import pytest

import dataworth as dw
from support.measuring import ONCE, blobs

MODEL = "Xenova/all-MiniLM-L6-v2"
ANIMALS = "cat dog horse sheep goat rabbit tiger lion wolf fox bear deer pig cow monkey zebra".split()  # noqa: SIM905
VEHICLES = "car bus truck van tram train taxi ferry boat tractor scooter jeep plane ship bike yacht".split()  # noqa: SIM905


def sightings(opening):
    """Each noun occurs once, so only its meaning can tell its class."""
    texts = [f"{opening} a {noun}" for noun in ANIMALS + VEHICLES]
    return pl.DataFrame({"text": texts, "kind": ["animal"] * 16 + ["vehicle"] * 16})


@pytest.fixture(scope="module")
def folder():
    graph = huggingface_hub.try_to_load_from_cache(MODEL, "onnx/model.onnx")
    if not isinstance(graph, str):
        pytest.skip(f"needs a sentence encoder: run `hf download {MODEL} tokenizer.json onnx/model.onnx`")
    return Path(graph).parents[1]


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)


def test_it_knows_words_that_it_was_not_trained_on_and_uses_other_columns(folder):
    table = sightings("I saw")
    assert dw.measure("embeddings", table, "kind", **ONCE).error[0] < 0.1
    table = pl.concat([table.with_columns(hour=hour) for hour in (9, 21)])
    assert dw.measure("embeddings", table, table["hour"], metric="mae", **ONCE).error[0] < 3


def test_the_vectors_have_the_similarities_that_sentence_transformers_gives(folder):
    texts = ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    scored = []

    def scorer(model, X, y):
        scored.append(X.vectors)
        return 0.5

    test = pl.DataFrame({"text": texts}), ["animal", "vehicle", "vehicle"]
    dw.measure("embeddings", sightings("I saw"), "kind", test=test, metric=scorer, sizes=[32], repeats=1)
    similarities = (scored[0] @ scored[0].T)[np.triu_indices(3, 1)]
    assert similarities == pytest.approx([0.6660, 0.1046, 0.1411], abs=1e-3)


def test_each_text_is_embedded_once_across_fits_measurements_and_the_pool(folder, caplog):
    caplog.set_level(logging.INFO, logger="dataworth")
    table, pool = sightings("Here comes"), sightings("There goes")
    options = {"cv": 2, "repeats": 1, "sizes": [0.25, 0.5, 1.0]}
    dw.forecast_pool("embeddings", pl.concat([table, table]), "kind", pool.drop("kind"), **options).choose(5)
    dw.measure("embeddings(C=3)", pl.concat([table, pool]), "kind", **options)
    assert re.findall(r"Embedding (\d+) texts", caplog.text) == ["32", "32"]


def test_the_model_may_be_a_folder(folder, tmp_path):
    for file in (folder / "tokenizer.json", folder / "onnx" / "model.onnx"):
        shutil.copy(file, tmp_path)
    table = sightings("I saw").with_columns(pl.col("text").replace("I saw a cat", None))
    own, usual = (
        dw.measure(learner, table, "kind", metric="log-loss", **ONCE).error
        for learner in (f"embeddings(model={str(tmp_path)!r})", "embeddings")
    )
    assert own == pytest.approx(usual, rel=1e-4)


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    table = sightings("I saw")
    with pytest.raises(dw.InputError, match="needs a column of text"):
        dw.measure("embeddings", *blobs())
    with pytest.raises(dw.InputError, match=r"must have the files tokenizer\.json and onnx/model\.onnx"):
        dw.measure(f"embeddings(model={str(tmp_path)!r})", table, "kind")
    with pytest.raises(dw.InputError, match="is not a folder, and could not be downloaded"):
        dw.measure("embeddings(model='no/such-model')", table, "kind")
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(dw.InputError, match=r'pip install ".\[embeddings\]"'):
        dw.measure("embeddings(model='no/such-model')", table, "kind")
