"""The references name everything that is public."""

import dataclasses
import inspect
import re

import click
import pytest

import dataworth as dw
from dataworth import testing
from support import cli_page
from support.usage import commands_under

API = (cli_page.PAGE.parent / "api.md").read_text()
PUBLIC = {name: getattr(module, name) for module in (dw, dw.analyses, testing) for name in module.__all__}
del PUBLIC["analyses"]  # Its functions have the rows.
AS_A_SCHEDULE = {"name", "next_size", "family", "stepwise"}


def parts_of(thing):
    """The arguments of a function; the fields and methods that a class adds to its public base."""
    if inspect.isfunction(thing):
        return set(inspect.signature(thing).parameters)
    if not inspect.isclass(thing) or issubclass(thing, Exception):
        return set()
    fields = {each.name for each in dataclasses.fields(thing)} if dataclasses.is_dataclass(thing) else set()
    members = set(dir(thing)) - set(dir(tuple))
    if hasattr(thing, "next_size") and thing is not dw.Schedule:
        members -= AS_A_SCHEDULE
    inherited = {
        name for base in thing.__bases__ if PUBLIC.get(base.__name__) is base for name in parts_of(base)
    }
    return {name for name in fields | members if not name.startswith("_")} - inherited


@pytest.mark.parametrize("name", PUBLIC)
def test_the_api_page_has_each_name_with_its_parts(name):
    rows = re.findall(rf"^\| `(?:analyses\.|testing\.)?{name}\b.*", API, re.MULTILINE)
    assert rows, f"Give {name} a row in docs/reference/api.md."
    assert parts_of(PUBLIC[name]) - set(re.findall(r"\w+", " ".join(rows))) == set()


def test_the_api_page_has_no_other_name():
    assert set(re.findall(r"^\| `(?:analyses\.|testing\.)?(\w+)", API, re.MULTILINE)) <= set(PUBLIC)


def test_the_command_page_is_current():
    assert cli_page.PAGE.read_text() == cli_page.page(), f"Run: {cli_page.REMAKE}"


def test_the_command_page_has_each_command_and_flag():
    text = cli_page.page()
    for path, command in commands_under():
        assert " ".join(["`dataworth", *path]) in text
        for option in command.params:
            if isinstance(option, click.Option):
                assert all(re.search(rf"[` ]{flag}[` ,]", text) for flag in option.opts)
