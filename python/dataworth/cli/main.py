"""The `dataworth` command, which loads only the subcommand that runs."""

import errno
import sys
import warnings
from contextlib import suppress
from copy import copy
from importlib import import_module

import click

from dataworth.cli.completion import with_completion
from dataworth.cli.options.fail_if import exit_as_asked
from dataworth.cli.output import warn
from dataworth.model.errors import DataworthError, DataworthWarning, InputError, unknown_name
from dataworth.model.wording import listed, printable

# Each is a module of `commands` that has a `command`.
COMMANDS = (
    "plan",
    "measure",
    "forecast",
    "sweep",
    "allocate",
    "regret",
    "compare",
    "fit-prior",
    "analyse",
    "campaign",
    "plugins",
)


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return with_completion(import_module(f"dataworth.cli.commands.{cmd_name.replace('-', '_')}").command)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        # Click suggests only among the commands that are loaded.
        if not (args[0] in COMMANDS or args[0].startswith("-") or ctx.resilient_parsing):
            raise click.UsageError(str(unknown_name("command", args[0], COMMANDS)), ctx)
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None and not ctx.resilient_parsing:
            _refuse_repeated_flags(command, ctx, rest)
        return name, command, rest

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["dataworth.arguments"] = tuple(args)  # A report quotes them.
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> None:
        with warnings.catch_warnings():
            warnings.simplefilter("default", DataworthWarning)
            warnings.showwarning = lambda message, *_, **__: warn(str(message))
            try:
                super().invoke(ctx)
                exit_as_asked(ctx)
            except DataworthError as refusal:
                raise Refusal(printable(str(refusal))) from None
            except click.UsageError as refusal:
                if (message := printable(refusal.format_message())) == refusal.format_message():
                    raise
                raise click.UsageError(message, refusal.ctx) from None
            except OSError as failure:
                if failure.errno not in (errno.ENOSPC, errno.EDQUOT):
                    raise
                with suppress(OSError):  # Else Python tries again as it exits.
                    sys.stdout.close()
                raise Refusal("The disk is full, so the output is incomplete. Free some space.") from None


def _refuse_repeated_flags(command: click.Command, ctx: click.Context, args: list[str]) -> None:
    """Rejects a flag that takes one value but is given two. By default, click keeps the last."""
    if isinstance(command, click.Group):
        if args and (subcommand := command.get_command(ctx, args[0])):
            _refuse_repeated_flags(subcommand, ctx, args[1:])
        return
    # The arguments are parsed once more, by a copy of the command whose flags all collect their values.
    collector = click.Command(command.name, params=[copy(each) for each in command.params])
    single = [each for each in collector.params if isinstance(each, click.Option) and not each.multiple]
    for option in single:
        option.multiple = True
    try:
        given, _, _ = collector.make_parser(ctx).parse_args(list(args))
    except click.UsageError:
        return  # The command's own parser reports it, with the right usage line.
    for option in single:
        values = given.get(str(option.name), [])
        if len(values) > 1 and len({repr(option.type(each, option, ctx)) for each in values}) > 1:
            raise InputError(
                f"{' or '.join(option.opts + option.secondary_opts)} takes one value, but was given "
                f"{listed(map(repr, values), between=' and ')}. Give it only once."
            )


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="dataworth")
def main() -> None:
    """Find out whether more training data is worth its price, and how much to buy.

    Start with `plan`. For the flags of a command, run `dataworth COMMAND --help`.

    \b
    Example:
      dataworth plan data.csv --target label --example-cost 0.4 --error-cost 5 --predictions 100000
    """
