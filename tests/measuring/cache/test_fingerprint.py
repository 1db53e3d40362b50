import datetime
import functools
import importlib
import os
import subprocess
import sys
import types
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from dataworth.measuring.cache import fingerprint as table_contents
from dataworth.measuring.cache import libraries
from dataworth.measuring.cache.fingerprint import Fingerprint, Unreadable

MODEL = """
import dataclasses, enum, functools, logging, os, re, threading
import numpy as np
from sklearn.base import BaseEstimator
from . import helpers

LOG, LOCK, WORDS = logging.getLogger("model"), threading.Lock(), re.compile("a+")
RATE, STOP_WORDS, TABLE = 0.1, {"a", "b", "c", "d"}, np.arange(4)

class Mode(enum.Enum):
    FAST = 1

@dataclasses.dataclass(frozen=True)
class Settings:
    depth: int = 3

def logged(function):
    @functools.wraps(function)
    def wrapper(*given):
        return function(*given) + 10
    return wrapper

@logged
def decorated(x): return x + 20

@functools.lru_cache
def cached(x): return x + 30

def recursive(x, step=40, *, stride=50): return x and recursive(x - step)

class Base(BaseEstimator):
    shift = 60
    @staticmethod
    def static(): return 70
    @property
    def derived(self): return 80

class Model(Base):
    def __init__(self, act=functools.partial(np.round, decimals=2), settings=Settings(), mode=Mode.FAST):
        self.act, self.settings, self.mode = act, settings, mode
    def fit(self, X, y):
        from .late import VALUE
        with LOCK:
            LOG.info(os.environ.get("MODEL_FLAVOUR"), WORDS, open("weights.txt").read())
        super().__init__()
        rates = [RATE * each for each in TABLE]
        return rates, STOP_WORDS, decorated, cached, recursive, helpers.scale(X), np.tanh
"""
SOURCES = {"__init__": "", "model": MODEL, "helpers": "def scale(x): return x * 90", "late": "VALUE = 100"}


def digest(thing):
    return Fingerprint().add(thing)


@pytest.fixture
def model_with(tmp_path, monkeypatch):
    """The fingerprint of an estimator from a package of the caller's own, freshly imported after an edit."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "own_code").mkdir()

    def load(old="", new=""):
        assert not old or "".join(SOURCES.values()).count(old) == 1
        for name, source in SOURCES.items():
            (tmp_path / "own_code" / f"{name}.py").write_text(source.replace(old, new))
        importlib.invalidate_caches()
        try:
            return digest(importlib.import_module("own_code.model").Model())
        finally:
            for name in [name for name in sys.modules if name.startswith("own_code")]:
                del sys.modules[name]

    return load


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((f" {number}", " 7") for number in (20, 30, 60, 70, 80, 90, 100)),
        ("+ 10", "- 10"),
        ("=40", "=7"),
        ("=50", "=7"),
        ("0.1", "0.2"),
        ('"d"', '"e"'),
        ('"a+"', '"b+"'),
        ("arange(4)", "arange(5)"),
        ("decimals=2", "decimals=3"),
        ("int = 3", "int = 4"),
        ("FAST = 1", "FAST = 2"),
        ("np.tanh", "np.sinh"),
        ("np.round", "np.clip"),
    ],
)
def test_any_edit_that_the_learner_reaches_changes_it(model_with, old, new):
    assert model_with() == model_with() != model_with(old, new)


def test_comments_and_unrelated_code_do_not(model_with):
    assert model_with() == model_with("class Mode(", "# A comment\n\nUNUSED = 1\nclass Mode(")


def test_files_and_settings_that_it_names_count(model_with, tmp_path, monkeypatch):
    seen = {model_with()}
    for weights in ("1", "22"):
        (tmp_path / "weights.txt").write_text(weights)
        seen.add(model_with())
    monkeypatch.setenv("MODEL_FLAVOUR", "large")
    assert len(seen | {model_with()}) == 4


def test_files_that_the_rows_name_count(tmp_path):
    files = [tmp_path / name for name in "ab"]
    for file in files:
        file.write_text("1")
    rows = [np.array([str(file) for file in files], dtype=kind) for kind in (object, str)]
    before = list(map(digest, rows))
    files[1].write_text("22")
    assert set(before).isdisjoint(map(digest, rows))


def test_it_is_the_same_in_another_process(model_with):
    here = model_with()
    script = (
        "from own_code.model import Model; from dataworth.measuring.cache.fingerprint import Fingerprint;"
        "print(Fingerprint().add(Model()))"
    )
    there = subprocess.check_output([sys.executable, "-Bc", script], env=os.environ | {"PYTHONHASHSEED": "7"})
    assert there.decode().strip() == here


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        ("eval('np.tanh')", "fit calls eval"),
        ("__import__('importlib').import_module('x')", "fit calls"),
        ("os.sys.stdin, FEED\nFEED = (each for each in 'ab')", "holds a generator"),
    ],
)
def test_what_cannot_be_looked_into_is_not_trusted(model_with, new, cause):
    with pytest.raises(Unreadable, match=cause):
        model_with("np.tanh", new)


@pytest.mark.parametrize("on_trust", [False, True])
@pytest.mark.parametrize("whole_module", [False, True])
def test_a_functions_working_state_is_passed_over_only_on_trust(on_trust, whole_module):
    module = types.ModuleType("own_counter")
    exec("CALLS, RATE = 0, 1\ndef fit():\n    global CALLS\n    CALLS += RATE", vars(module))

    def now():
        return Fingerprint(on_trust=on_trust).add(module if whole_module else module.fit)

    before = now()
    module.fit()
    used = now()
    module.RATE = 2
    assert (used == before) == on_trust
    assert now() != used


def distinct_values():
    big, day = 2**60, datetime.date(2024, 1, 1)
    loop, other_loop = [[]], [[]]
    loop[0].append(loop)
    other_loop[0].append(other_loop[0])
    return [
        *(1, 1.0, True, "1", b"1", None, [1], (1,), {1}, {1: 1}, [[1], 2], [[1, 2]], ["ab", ""], ["a", "b"]),
        *(functools.wraps(round)(functools.partial(round, ndigits=digits)) for digits in (1, 2)),
        *(loop, other_loop, np.float32(1), np.random.RandomState(1), np.random.RandomState(2)),
        *(np.zeros(shape, kind) for shape in ((), 0, 4, (2, 2), (4, 1)) for kind in (int, float)),
        *(np.array(cells, dtype=object) for cells in (["1", "2"], [1, "2"], [day, "2"], [None, "2"])),
        *(np.ma.array([1, 2], mask=mask) for mask in ([0, 1], [1, 0])),
        *(sparse.csr_array(cells) for cells in ([[1, 0]], [[0, 1]], [[2, 0]], [[1, 0, 0]])),
        *(
            library.DataFrame({name: cells})
            for library in (pd, pl)
            for name in "ab"
            for cells in ([1, 2], [2, 1], ["1", "2"], ["1", None], [None, "1"], [day, None], [[1], [2, 3]])
        ),
        *(pl.DataFrame({"a": [big + step, None]}) for step in (0, 1)),
        *(pd.DataFrame({"a": [big + step, None]}, dtype="Int64") for step in (0, 1)),
        *(pl.Series(cells, dtype=pl.Categorical) for cells in (["a", "b"], ["b", "a"])),
        *(pd.Series(pd.Categorical(["a"], categories=order)) for order in (["a", "b"], ["b", "a"])),
        pd.DataFrame({"a": [1, 2]}, index=[1, 0]),
    ]


def test_distinct_values_have_distinct_and_lasting_fingerprints():
    digests = list(map(digest, distinct_values()))
    assert len(set(digests)) == len(digests)
    assert list(map(digest, distinct_values())) == digests


def test_the_layout_in_memory_does_not_count_and_every_chunk_does(monkeypatch):
    monkeypatch.setattr(table_contents, "CHUNK_CELLS", 7)
    array = np.arange(60.0).reshape(20, 3)
    frame = pl.DataFrame({"a": [str(each) * 20 for each in range(9)]})
    assert digest(array) == digest(np.asfortranarray(array))
    assert digest(frame) == digest(pl.concat([frame[:4], frame[4:]], rechunk=False))
    assert len({digest(np.where(array == cell, -1, array)) for cell in array.flat}) == array.size


@pytest.mark.parametrize(("version", "content"), [("2.0", "a"), ("1.0", "b")], ids=["upgraded", "rebuilt"])
def test_an_installed_library_counts_by_its_release_and_its_needs(tmp_path, monkeypatch, version, content):
    site = tmp_path / "site-packages"
    top, needed = (f"library_{uuid.uuid4().hex}" for _ in range(2))

    def install(name, version, content, needs=""):
        info = site / f"{name}-1.dist-info"
        info.mkdir(parents=True, exist_ok=True)
        (site / f"{name}.py").write_text("def fit(): pass")
        (info / "METADATA").write_text(f"Name: {name}\nVersion: {version}\n{needs}")
        (info / "RECORD").write_text(f"{name}.py,sha256={content},15\n")

    install(top, "1.0", "a", f"Requires-Dist: {needed}>=1")
    install(needed, "1.0", "a")
    monkeypatch.syspath_prepend(site)
    fingerprint = Fingerprint()
    fingerprint.add(importlib.import_module(top).fit)
    assert fingerprint.libraries == {top}
    before = libraries.releases([top])
    install(needed, version, content)
    libraries._release.cache_clear()
    assert len(set(libraries.releases([top])) - set(before)) == 1
