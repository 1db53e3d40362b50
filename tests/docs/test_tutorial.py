"""The tutorial's commands run in order, and print what it shows."""

import re

from support.tutorial import COMMAND, CONSOLE, PAGE, as_it_runs_now


def openings(page):
    """The first words that each command prints. Figures are left out, as they move with scikit-learn."""
    outputs = (output for block in CONSOLE.findall(page) for _, output in COMMAND.findall(block))
    return [re.findall(r"[A-Za-z]+", output)[:3] for output in outputs]


def test_the_tutorial_runs_as_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = PAGE.read_text()

    assert openings(as_it_runs_now(shown)) == openings(shown)
    assert (tmp_path / "plan.png").exists()
    assert "realised" in (tmp_path / "report.html").read_text().lower()
