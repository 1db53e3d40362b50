"""The references name everything that is public."""

import dataclasses
import inspect
import re
from functools import cached_property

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


@pytest.mark.parametrize("name", sorted(set(PUBLIC) - {"__version__", "hookimpl"}))
def test_each_argument_field_and_method_is_documented(name):
    thing = PUBLIC[name]
    mentioned = set(re.findall(r"\w+", thing.__doc__))
    assert not thing.__doc__.startswith(f"{name}("), "A dataclass needs a docstring of its own."
    assert {part for part in parts_of(thing) - mentioned if not has_docstring(thing, part)} == set()


def has_docstring(thing, part):
    member = inspect.getattr_static(thing, part, None)
    is_code = inspect.isroutine(member) or isinstance(member, property | cached_property | classmethod)
    return is_code and bool(inspect.getdoc(getattr(thing, part)))


def test_the_api_page_lists_each_public_name_once():
    listed = re.findall(r"^   (?:analyses\.|testing\.)?(\w+)$", API, re.MULTILINE)
    assert sorted(listed) == sorted(set(PUBLIC) - {"__version__"})


def test_the_command_page_is_current():
    assert cli_page.PAGE.read_text() == cli_page.page(), f"Run: {cli_page.REMAKE}"


def test_the_command_page_has_each_command_and_flag():
    text = cli_page.page()
    for path, command in commands_under():
        assert " ".join(["`dataworth", *path]) in text
        for option in command.params:
            if isinstance(option, click.Option):
                assert all(re.search(rf"[` ]{flag}[` ,]", text) for flag in option.opts)
