"""The `dataworth` command, which loads only the subcommand that runs."""

import errno
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from dataworth.cli.completion import with_completion
from dataworth.cli.output import warn
from dataworth.model.errors import DataworthError, DataworthWarning, unknown_name
from dataworth.model.wording import printable

# Each is a module of `commands` that has a `command`.
COMMANDS = ("plan", "measure", "forecast", "sweep", "compare", "analyse", "campaign", "plugins")


class Refusal(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return with_completion(import_module(f"dataworth.cli.commands.{cmd_name}").command)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        # Click suggests only among the commands that are loaded.
        if not (args[0] in COMMANDS or args[0].startswith("-") or ctx.resilient_parsing):
            raise click.UsageError(str(unknown_name("command", args[0], COMMANDS)), ctx)
        return super().resolve_command(ctx, args)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["dataworth.arguments"] = tuple(args)  # A report quotes them.
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("default", DataworthWarning)
            warnings.showwarning = lambda message, *_, **__: warn(str(message))
            try:
                return super().invoke(ctx)
            except DataworthError as refusal:
                raise Refusal(printable(str(refusal))) from None
            except OSError as failure:
                if failure.errno not in (errno.ENOSPC, errno.EDQUOT):
                    raise
                with suppress(OSError):  # Else Python tries again as it exits.
                    sys.stdout.close()
                raise Refusal("The disk is full, so the output is not whole. Free some space.") from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dataworth")
def main() -> None:
    """Say how many more training examples are worth buying.

    \b
    Example:
      dataworth plan data.csv --target label --example-cost 0.4 --error-cost 5 --predictions 100000
    """
