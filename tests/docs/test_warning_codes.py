"""The index of warnings lists exactly the codes in the source, and says which are serious."""

import ast
import re
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import pytest

import dataworth as dw

PAGE = Path(__file__).parents[2] / "docs/reference/warnings.md"
ROWS = re.findall(r"^\| \[`(.+?)`\]\(.+?\) \| (.+?) \|", PAGE.read_text(), re.MULTILINE)
PACKAGE = Path(dw.__file__).parent
# A warning is made by `Notice(code, ...)`, or by a reader's `log.warn(code, ...)`.
MAKES_A_WARNING = re.compile(r"\b(Notice|log\.warn)\(")


def warnings_in(path):
    """The code of each warning that a module makes, and "Yes", "No" or "Sometimes" for `serious`."""
    if not MAKES_A_WARNING.search(source := path.read_text(encoding="utf-8")):
        return
    name = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for call in ast.walk(ast.parse(source)):
        if not (isinstance(call, ast.Call) and MAKES_A_WARNING.search(f"{ast.unparse(call.func)}(")):
            continue
        flag = next((ast.unparse(each.value) for each in call.keywords if each.arg == "serious"), "False")
        serious = {"True": "Yes", "False": "No"}.get(flag, "Sometimes")
        match call.args:
            case [ast.Constant(code), *_]:
                yield code, serious
            case [ast.Name(constant), *_] if constant.isupper():
                yield getattr(import_module(name), constant), serious


@pytest.fixture(scope="module")
def in_source():
    # The core finds these warnings, and Python makes them all in one loop.
    guards = import_module("dataworth.forecasting.guards")
    found = defaultdict(set)
    for code in guards.CODES:
        found[code].add("Sometimes" if code in guards.WEIGHED_BY_PLANS else "Yes")
    for path in PACKAGE.rglob("*.py"):
        for code, serious in warnings_in(path):
            found[code].add(serious)
    return {code: each.pop() if len(each) == 1 else "Sometimes" for code, each in found.items()}


def test_the_page_lists_each_code_once_in_alphabetical_order(in_source):
    assert [code for code, _ in ROWS] == sorted(in_source)


def test_the_page_says_which_warnings_are_serious(in_source):
    assert {code: said if said in ("Yes", "No") else "Sometimes" for code, said in ROWS} == in_source
