"""The rules of docs/explanations/architecture.md that import-linter cannot check."""

import inspect
import re
from collections import Counter
from pathlib import Path

import pytest

import dataworth as dw

ROOT = Path(__file__).parents[1]
PACKAGE = Path(dw.__file__).parent
# The public modules, and the entry point of the command line.
PUBLIC = {"dataworth", "dataworth.analyses", "dataworth.testing", "dataworth.cli.main"}
KERNELS = ("dataworth._core", "dataworth.planning.goals.stages", "dataworth.forecasting.auto")


def test_no_folder_has_over_15_modules():
    modules = Counter(path.parent for path in PACKAGE.rglob("*.py"))
    assert [folder for folder, count in modules.items() if count > 15] == []


def test_tests_import_private_modules_only_for_kernels():
    imported = {
        (path.name, module)
        for path in (ROOT / "tests").rglob("*.py")
        if path.name != "cli_page.py"  # It writes the command reference from the groups of flags.
        for module in re.findall(r"\b(?:from|import) (dataworth[\w.]*)", path.read_text(encoding="utf-8"))
    }
    assert {each for each in imported if each[1] not in PUBLIC and not each[1].startswith(KERNELS)} == set()


def test_every_path_on_the_architecture_page_exists():
    page = (ROOT / "docs/explanations/architecture.md").read_text()
    paths = re.findall(r"`(\w+/[\w/.]*)`", page)
    folders = (ROOT, PACKAGE, PACKAGE / "readers", PACKAGE / "planning")
    assert [path for path in paths if not any((folder / path).exists() for folder in folders)] == []


@pytest.mark.parametrize("module", [dw, dw.analyses], ids=["dataworth", "analyses"])
def test_help_shows_types_by_their_short_names(module):
    things = [getattr(module, name) for name in module.__all__]
    things += [member for each in things if inspect.isclass(each) for member in vars(each).values()]
    functions = [each for each in things if inspect.isfunction(each)]
    assert [each.__qualname__ for each in functions if "numpy._typing" in str(inspect.signature(each))] == []
