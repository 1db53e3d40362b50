import importlib
import shutil
import sys
import uuid
from importlib.metadata import distribution
from pathlib import Path

import pytest

import dataworth as dw
from support.measuring import Holder, holding, is_reused


def own_modules():
    # An extension module cannot be loaded twice.
    return [name for name in sys.modules if name.split(".")[0] == "dataworth" and name != "dataworth._core"]


def reused_after_restart(learner, kept):
    """Whether a freshly imported dataworth reuses the fit. Each import looks up the releases only once."""
    loaded = {name: sys.modules.pop(name) for name in own_modules()}
    try:
        return is_reused(learner, kept, package=importlib.import_module("dataworth"))
    finally:
        for name in own_modules():
            del sys.modules[name]
        sys.modules.update(loaded)


def test_an_edit_to_any_part_of_the_measuring_code_stops_reuse(tmp_path, monkeypatch):
    kept, copy = tmp_path / "kept", tmp_path / "copy" / "dataworth"
    shutil.copytree(Path(dw.__file__).parent, copy)
    monkeypatch.syspath_prepend(copy.parent)

    def reused_after_editing(module):
        with (copy / module).open("a") as source:
            source.write("EDITED = True\n")
        return reused_after_restart(Holder(), kept)

    assert not reused_after_restart(Holder(), kept)
    assert reused_after_editing("planning/__init__.py")
    for module in ("measure.py", "metrics/losses.py", "learners/encoding.py"):
        assert not reused_after_editing(f"measuring/{module}")


@pytest.mark.parametrize("library", ["scikit-learn", "numpy", "scipy"])
def test_another_installed_release_of_a_core_library_stops_reuse(tmp_path, monkeypatch, library):
    assert not is_reused(Holder(), tmp_path / "kept")
    assert reused_after_restart(Holder(), tmp_path / "kept")
    version = property(lambda self: "99" if self.name == library else self.metadata["Version"])
    # Once Dask has imported the importlib_metadata backport, Python finds distributions of that class.
    monkeypatch.setattr(type(distribution(library)), "version", version)
    assert not reused_after_restart(Holder(), tmp_path / "kept")


@pytest.mark.parametrize(("version", "content"), [("2.0", "a"), ("1.0", "b")], ids=["upgraded", "rebuilt"])
def test_a_change_to_what_the_learners_library_requires_stops_reuse(tmp_path, monkeypatch, version, content):
    site, kept = tmp_path / "site-packages", tmp_path / "kept"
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
    learner = holding(importlib.import_module(top).fit)
    assert not is_reused(learner, kept)
    assert reused_after_restart(learner, kept)
    install(needed, version, content)
    assert not reused_after_restart(learner, kept)
