"""Runs the tutorial. To write its output and pictures again: PYTHONPATH=tests python -m support.tutorial"""

import re
import runpy
import shlex
import shutil
import sys
import tempfile
import textwrap
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from support.commands import run

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/tutorial.md"
CONSOLE = re.compile(r"(?<=```console\n).*?(?=```)", re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
WIDTH = 92


def output_of(command):
    """The result and the warnings that a command prints, wrapped as a terminal would. Not its progress."""
    program, *words = shlex.split(command.replace("\\\n", ""))
    if program == "python":
        with patch.object(sys, "argv", words):
            runpy.run_path(ROOT / words[0].removeprefix("../../"))
    if program != "dataworth":
        return ""
    result = run(*words)
    assert result.exit_code == 0, result.stderr
    lines = result.stdout.splitlines() + re.findall("^Warning.*", result.stderr, re.MULTILINE)
    # A row of a table has runs of spaces, and is left whole.
    return "".join(f"{line if '  ' in line else textwrap.fill(line, WIDTH)}\n" for line in lines)


def as_it_runs_now(page):
    """The page with the output of today's code. It works in the current folder."""
    Path("prices.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    return CONSOLE.sub(lambda block: COMMAND.sub(lambda at: f"$ {at[1]}\n{output_of(at[1])}", block[0]), page)


def take_picture(page, path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.set_viewport_size({"width": 1000, "height": 900})
        tab.goto(page.resolve().as_uri())
        tab.screenshot(path=path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        PAGE.write_text(as_it_runs_now(PAGE.read_text()))
        shutil.copy("plan.png", ROOT / "docs/images/tutorial-plan.png")
        take_picture(Path("report.html"), ROOT / "docs/images/tutorial-report.png")
