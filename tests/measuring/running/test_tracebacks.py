"""A failed fit keeps its traceback, and the package logs through `logging`."""

import logging
import pickle

import pytest
from sklearn.linear_model import LogisticRegression

import dataworth as dw
from support.commands import run
from support.measuring import QUICK, blobs, customers


def needing(least):
    class Choosy(LogisticRegression):
        def fit(self, X, y):
            return super().fit(X, y) if len(y) >= least else {}["too few rows"]

    return Choosy()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_failed_fit_keeps_its_traceback_and_logs_it(n_jobs, caplog, tmp_path):
    caplog.set_level(logging.DEBUG, logger="dataworth")
    curve = dw.measure(needing(20), *blobs(), n_jobs=n_jobs, **QUICK)
    for failure in pickle.loads(pickle.dumps(curve)).failures:
        assert "in fit\n" in failure.traceback
        assert failure.traceback.rstrip().endswith("KeyError: 'too few rows'")
    levels = [record.levelname for record in caplog.records if "The fit of Choosy" in record.message]
    assert sorted(levels) == ["DEBUG"] * 4 + ["WARNING"] * 2
    assert curve.failures[0].traceback in caplog.text
    curve.save(tmp_path / "curve.csv")
    assert "Traceback" not in (tmp_path / "curve.csv").read_text()
    assert dw.read_curve(tmp_path / "curve.csv").failures == curve.failures


def test_the_refusal_when_all_fits_fail_leads_to_the_learner():
    with pytest.raises(dw.InputError, match="Every fit") as refusal:
        dw.measure(needing(1000), *blobs(), **QUICK)
    assert "test_tracebacks.py" in str(refusal.value.__cause__)


@pytest.mark.parametrize("flags", [[], ["--verbose"]])
def test_the_command_line_shows_tracebacks_only_when_asked(flags, tmp_path, monkeypatch, caplog):
    customers().write_csv(tmp_path / "table.csv")
    command = ["measure", tmp_path / "table.csv", "--target=label", "--learner=svm(C=-1)", "--repeats=1"]
    caplog.set_level(logging.NOTSET, logger="dataworth")  # This restores the level afterwards.
    with monkeypatch.context() as patch:
        # As in a new process: pytest's own handlers would hide what logging prints.
        patch.setattr(logging.root, "handlers", [])
        done = run(*command, "--jobs=1", *flags)
    assert (done.exit_code, done.stdout) == (2, "")
    assert ("Traceback" in done.stderr) == bool(flags)
