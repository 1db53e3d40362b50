"""The references name everything that is public."""

import re

import click

import dataworth as dw
from dataworth import testing
from support import cli_page
from support.usage import commands_under

API = (cli_page.PAGE.parent / "api.md").read_text()
PUBLIC = {name: getattr(module, name) for module in (dw, dw.analyses, testing) for name in module.__all__}
del PUBLIC["analyses"]  # Its functions have the rows.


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
