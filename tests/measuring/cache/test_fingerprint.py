import datetime
import functools
import importlib
import os
import subprocess
import sys
import types

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import dataworth as dw
from support.measuring import Holder, holding, is_reused

pytestmark = pytest.mark.filterwarnings("error::dataworth.DataworthWarning")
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


@pytest.fixture
def kept(tmp_path):
    return tmp_path / "kept"


@pytest.fixture
def reused_with(kept, tmp_path, monkeypatch):
    """Whether a fit is reused when the caller's own package is imported afresh, after an edit."""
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
            return is_reused(holding(importlib.import_module("own_code.model").Model()), kept)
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
def test_any_edit_that_the_learner_reaches_stops_reuse(reused_with, old, new):
    assert [reused_with(), reused_with(), reused_with(old, new)] == [False, True, False]


IMPORTS = [
    "def late(): import own_code.late",
    "def late(): import own_code.late as module",
    "def late(): from . import late",
    f"def late():\n    {'; '.join(f'x = {each}.5' for each in range(300))}\n    from .late import VALUE",
    "def late():\n    class Inner:\n        import own_code.late",
    "from .late import VALUE\ndef late():\n    class Inner:\n        value = VALUE",
]
if sys.version_info >= (3, 15):
    IMPORTS.append("lazy from .late import VALUE\ndef late(): return VALUE")


@pytest.mark.parametrize("code", IMPORTS, ids=range(len(IMPORTS)))
def test_every_form_of_import_is_followed(reused_with, monkeypatch, code):
    monkeypatch.setitem(SOURCES, "model", MODEL.replace("from .late import VALUE", "late()") + code)
    assert [reused_with(), reused_with(), reused_with("VALUE = 100", "VALUE = 7")] == [False, True, False]


def test_an_object_that_breaks_the_inspection_is_measured_and_not_kept(kept):
    class Settings(dict):
        __getattr__ = __call__ = dict.__getitem__

    with pytest.warns(dw.DataworthWarning, match="neither kept nor reused.*KeyError"):
        assert not is_reused(holding(Settings()), kept)


def test_comments_and_unrelated_code_do_not(reused_with):
    assert not reused_with()
    assert reused_with("class Mode(", "# A comment\n\nUNUSED = 1\nclass Mode(")


def test_files_and_settings_that_it_names_count(reused_with, tmp_path, monkeypatch):
    reused_with()
    for weights in ("1", "22"):
        (tmp_path / "weights.txt").write_text(weights)
        assert not reused_with()
    monkeypatch.setenv("MODEL_FLAVOUR", "large")
    assert [reused_with(), reused_with()] == [False, True]


@pytest.mark.parametrize("dtype", [object, str])
def test_files_that_the_rows_name_count(kept, tmp_path, dtype):
    files = [tmp_path / name for name in "ab"]
    for file in files:
        file.write_text("1")
    rows = np.array([str(file) for file in files] * 20, dtype=dtype)
    assert [is_reused(Holder(), kept, rows) for _ in range(2)] == [False, True]
    files[1].write_text("22")
    assert not is_reused(Holder(), kept, rows)


def test_another_process_reuses_the_fit(reused_with):
    assert not reused_with()
    script = (
        "from own_code.model import Model; from support.measuring import holding, is_reused;"
        "assert is_reused(holding(Model()), 'kept')"
    )
    settings = {"PYTHONHASHSEED": "7", "PYTHONPATH": os.pathsep.join(sys.path)}
    there = subprocess.run([sys.executable, "-Bc", script], env=os.environ | settings, capture_output=True)
    assert there.returncode == 0, there.stderr.decode()


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        ("eval('np.tanh')", "fit calls eval"),
        ("__import__('importlib').import_module('x')", "fit calls"),
        ("os.sys.stdin, FEED\nFEED = (each for each in 'ab')", "holds a generator"),
    ],
)
def test_what_cannot_be_inspected_is_not_kept(reused_with, kept, new, cause):
    with pytest.warns(dw.DataworthWarning, match=f"neither kept nor reused.*{cause}"):
        reused_with("np.tanh", new)
    assert not kept.exists()


class TrustedHolder(Holder):
    dataworth_fingerprint = "first"


@pytest.mark.parametrize("kind", [Holder, TrustedHolder])
@pytest.mark.parametrize("whole_module", [False, True])
def test_a_global_that_the_code_updates_is_skipped_only_on_trust(kept, kind, whole_module):
    module = types.ModuleType("own_counter")
    exec("CALLS, RATE = 0, 1\ndef fit():\n    global CALLS\n    CALLS += RATE", vars(module))
    learner = holding(module if whole_module else module.fit, kind)
    assert not is_reused(learner, kept)
    module.fit()
    assert is_reused(learner, kept) == (kind is TrustedHolder)
    module.RATE = 2
    assert not is_reused(learner, kept)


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


def test_a_fit_is_reused_for_an_equal_value_and_for_no_other(kept):
    assert [value for value in distinct_values() if is_reused(holding(value), kept)] == []
    assert [value for value in distinct_values() if not is_reused(holding(value), kept)] == []


def test_the_layout_in_memory_does_not_count(kept):
    array = np.arange(60.0).reshape(20, 3)
    frame = pl.DataFrame({"a": [str(each) * 20 for each in range(9)]})
    pairs = [(array, np.asfortranarray(array)), (frame, pl.concat([frame[:4], frame[4:]], rechunk=False))]
    for pair in pairs:
        assert [is_reused(holding(each), kept) for each in pair] == [False, True]


def test_every_part_of_a_large_array_counts(kept):
    # An array is read about 2**20 cells at a time. The edits fall on both sides of each boundary.
    array, step = np.zeros((700_000, 3), np.int8), 2**20 // 3
    assert not is_reused(holding(array), kept)
    assert is_reused(holding(np.asfortranarray(array)), kept)
    for row in (0, step - 1, step, 2 * step - 1, 2 * step, -1):
        for column in range(3):
            array[row, column] = 1
            assert not is_reused(holding(array), kept)
