"""What holds for every command: its help, completion, and plain output."""

import os
import pty
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from contextlib import suppress
from pathlib import Path

import pytest
from click.shell_completion import ShellComplete

import dataworth as dw
from dataworth.cli.main import main
from support.commands import run
from support.measuring import customers
from support.usage import commands_under, examples_in, parse

HEAVY = {
    "sklearn",
    "scipy",
    "polars",
    "pandas",
    "matplotlib",
    "joblib",
    "distributed",
    "chardet",
    "jinja2",
}
WITH_OUR_COMMAND = os.environ | {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])}


def offered(line):
    *words, typed = line.split(" ")
    items = ShellComplete(main, {}, "dataworth", "").get_completions(words, typed)
    return [item.value if item.type == "plain" else f"<{item.type}>" for item in items]


def test_the_version_is_the_workspaces():
    manifest = tomllib.loads((Path(__file__).parents[2] / "Cargo.toml").read_text())
    version = manifest["workspace"]["package"]["version"]
    assert run("--version", prog_name="dataworth").stdout == f"dataworth, version {version}\n"
    assert dw.__version__ == version


@pytest.mark.parametrize("path", list(dict(commands_under())), ids=" ".join)
def test_each_commands_help_has_examples_that_parse(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = examples_in(run(*path, "-h").stdout.partition("Example")[2])
    assert path in [parse(words)[: len(path)] for words in examples]


def flags_in(text):
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", text, re.MULTILINE)


def test_each_commands_help_lists_each_flag_once():
    for path, command in commands_under():
        flags = [each.opts[-1] for each in command.params if each.opts[-1].startswith("--")]
        assert sorted(flags_in(run(*path, "-h").stdout.partition("ptions:")[2])) == sorted([*flags, "--help"])


def test_the_help_of_plan_opens_with_what_a_first_run_needs():
    opening = run("plan", "-h").stdout.partition("Main options:")[2].partition("\n\n")[0]
    first = "--target --curve --example-cost --error-cost --predictions --prices --budget --report --help"
    assert flags_in(opening) == first.split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pl", ["plan", "plugins"]),
        ("campaign st", ["start", "status"]),
        ("plan --keep", ["--keep-fits"]),
        ("plan ", ["<file>"]),
        ("plan --curve c", ["<file>"]),
        ("campaign next l", ["<file>"]),
        ("measure data.csv -o c", ["<file>"]),
        ("measure data.csv --learner fo", ["forest"]),
        ("measure data.csv --learner extra-t", ["extra-trees"]),
        ("measure data.csv --unit g", ["groups"]),
        ("plan --family pe", ["pearson"]),
        ("plan --candidate pe", []),
        ("compare --schedule geo", ["geometric"]),
    ],
)
def test_commands_options_files_and_names_complete(line, expected):
    assert offered(line) == expected


def test_completion_loads_no_heavy_library():
    script = """
import sys
from click.shell_completion import ShellComplete
from dataworth.cli.main import main

for words in [], ["plan", "--learner"]:
    assert ShellComplete(main, {}, "dataworth", "").get_completions(words, "")
print(*sys.modules)
"""
    assert HEAVY & set(subprocess.check_output([sys.executable, "-c", script], text=True).split()) == set()


@pytest.mark.parametrize(
    ("shell", "script"),
    [
        (
            "bash",
            'eval "$(_DATAWORTH_COMPLETE=bash_source dataworth)"; COMP_WORDS=(dataworth mea); COMP_CWORD=1;'
            '_dataworth_completion dataworth; echo "${COMPREPLY[@]}"',
        ),
        (
            "zsh",
            # Outside the line editor, zsh's own function cannot show what it is given.
            "compdef() { : }; _describe() { print -l ${(P)3} };"
            'eval "$(_DATAWORTH_COMPLETE=zsh_source dataworth)"; words=(dataworth mea); CURRENT=2;'
            "_dataworth_completion",
        ),
        ("fish", '_DATAWORTH_COMPLETE=fish_source dataworth | source; complete -C "dataworth mea"'),
    ],
    ids=["bash", "zsh", "fish"],
)
def test_a_real_shell_completes(shell, script, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    settings = WITH_OUR_COMMAND | {"HOME": str(tmp_path)}
    done = subprocess.run([shell, "-c", script], env=settings, capture_output=True, text=True)
    assert re.match(r"measure\b", done.stdout), done.stderr


def test_a_terminal_gets_a_bar_with_the_time_left_and_under_no_color_no_colour(tmp_path):
    customers().write_csv(tmp_path / "data.csv")
    command = "dataworth plan data.csv --target label --learner tree --folds 2 --repeats 1"
    command += " --example-cost 0.4 --error-cost 5 --predictions 100000"
    ours, theirs = pty.openpty()
    settings = WITH_OUR_COMMAND | {"NO_COLOR": "1", "TERM": "xterm-256color"}
    with subprocess.Popen(
        command.split(), stdout=theirs, stderr=theirs, cwd=tmp_path, env=settings
    ) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # How Linux says that the other end has closed.
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    assert process.returncode == 0, shown
    assert re.search(rb"Training .* 1/\d+ +up to \d+ s left", shown)
    assert not re.search(rb"\x1b\[[\d;]*m", shown)
