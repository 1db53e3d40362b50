"""`--fail-if`, which turns advice into an exit code for a pipeline.

A command takes `fail_if_option`, and passes its advice to `note_advice`. The program exits with the code
only once the command has written all its output.
"""

from typing import Any, NamedTuple, Protocol

import click
import numpy as np

from dataworth.model.errors import unknown_name

# If both apply, the first sets the code, so that a doubtful "buy" is not mistaken for a confident one.
EXIT_CODES = {"not-confident": 3, "buy": 4}
_ASKED, _MET = "dataworth.fail_if", "dataworth.fail_if_met"


class HasAdvice(Protocol):
    """A plan, or a result with an array of each, such as a sweep."""

    @property
    def buy(self) -> Any: ...

    @property
    def confident(self) -> Any: ...


class Advice(NamedTuple):
    buy: int
    confident: bool


def _remember(context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> None:
    asked = {"-".join(each.lower().replace("_", " ").split()) for text in texts for each in text.split(",")}
    for name in sorted(asked - EXIT_CODES.keys()):
        raise unknown_name("--fail-if condition", name, EXIT_CODES)
    context.meta[_ASKED] = asked


fail_if_option = click.option(
    "--fail-if",
    metavar="CONDITION",
    multiple=True,
    expose_value=False,
    callback=_remember,
    shell_complete=lambda _context, _option, start: [each for each in EXIT_CODES if each.startswith(start)],
    help="Exit with code 3 if the advice is 'not-confident', or with code 4 if it is to 'buy'. May be "
    "repeated.",
)


def is_asked(condition: str) -> bool:
    return condition in click.get_current_context().meta.get(_ASKED, ())


def note_advice(advice: HasAdvice) -> None:
    """Records the conditions that are met. `confident` is read only if needed, as it can be slow."""
    met = click.get_current_context().meta.setdefault(_MET, set())
    if is_asked("not-confident") and not np.all(advice.confident):
        met.add("not-confident")
    if is_asked("buy") and np.any(advice.buy):
        met.add("buy")


def exit_as_asked(context: click.Context) -> None:
    for condition, code in EXIT_CODES.items():
        if condition in context.meta.get(_MET, ()):
            click.echo(f"Exiting with code {code} because of --fail-if {condition}.", err=True)
            context.exit(code)
