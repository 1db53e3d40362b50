import subprocess
import sys

import numpy as np
import pytest

import dataworth as dw

X, LABELS = np.arange(40.0).reshape(20, 2), ["a", "b"] * 10


def test_loading_the_plugin_leaves_scikit_learn_alone():
    code = "import sys, dataworth_weka; dataworth_weka.dataworth_learners(); print('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"


def test_missing_java_is_named(monkeypatch, tmp_path):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(dw.DataworthError, match=r"^j48 needs Java.*apt-get install"):
        dw.measure("j48", X, LABELS)


def test_a_java_that_cannot_run_source_is_named(monkeypatch, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/java").write_text("#!/bin/sh\necho java.base@17\n")
    (tmp_path / "bin/java").chmod(0o755)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(dw.DataworthError, match=r"jdk\.compiler.*Install a JDK"):
        dw.measure("j48", X, LABELS)


@pytest.mark.parametrize(("content", "problem"), [(None, "does not exist"), ("text", "is not Weka's jar")])
def test_missing_weka_is_named(weka, monkeypatch, tmp_path, content, problem):
    jar = tmp_path / "weka.jar"
    if content:
        jar.write_text(content)
    monkeypatch.setenv("WEKA_JAR", str(jar))
    with pytest.raises(dw.DataworthError, match=f"^j48 needs Weka.*{problem}.*WEKA_JAR"):
        dw.measure("j48", X, LABELS)


def test_amounts_are_refused():
    with pytest.raises(dw.InputError, match="predicts classes"):
        dw.measure("j48", X, np.linspace(0, 1, 20))
