"""The commands that there are, and whether a line of shell would call one of them."""

import re
import shlex
from itertools import pairwise
from pathlib import Path

import click

from dataworth.cli.main import main


def commands_under(command=main, path=()):
    """Each command, with the words that call it."""
    yield path, command
    for name in command.list_commands(None) if isinstance(command, click.Group) else ():
        yield from commands_under(command.get_command(None, name), (*path, name))


def examples_in(text):
    """The arguments of each line that calls dataworth, up to any comment, pipe or redirection."""
    for line in re.findall(r"^ *(?:\$ )?(?:\S*/)?dataworth (.*)", text.replace("\\\n", ""), re.MULTILINE):
        yield shlex.split(re.split(r"\s(?:\||2?>|<|&&)\s", line)[0], comments=True)


def parse(words):
    """The names of the commands that the words call. Nothing is run, but price files are made here."""
    for flag, word in pairwise(words):
        if word.endswith(".toml"):
            Path(word).parent.mkdir(exist_ok=True)
            supplier = '[experts]\nlabels = "label"\n' * (flag == "--suppliers")
            Path(word).write_text(f"per_example = 0.4\nper_error = 5\npredictions = 100_000\n{supplier}")
    command, context, names = main, None, []
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        context = click.Context(command, parent=context, **command.context_settings)
        name, command, words = command.resolve_command(context, words)
        names.append(name)
    try:
        command.make_context(command.name, words, parent=context)
    except click.exceptions.Exit as ending:  # After --help or --version.
        if ending.exit_code:
            raise
    return tuple(names)
