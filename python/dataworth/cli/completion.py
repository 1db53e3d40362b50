"""Shell completion for file names and plugin names, which click does not provide by default."""

import warnings

import click
from click.shell_completion import CompletionItem

from dataworth.plugins.hooks import FAMILY, FORECASTER, LEARNER, SCHEDULE, Kind
from dataworth.plugins.registry import registry

_FILE_ARGUMENTS = ("data", "ledger")
_KINDS = {
    "--learner": LEARNER,
    "--forecaster": FORECASTER,
    "--family": FAMILY,
    "--candidate": FAMILY,
    "--schedule": SCHEDULE,
}


class _FileName(click.types.StringParamType):
    """Unlike `click.Path`, it leaves all checks to the code that opens the file."""

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        return [CompletionItem(incomplete, type="file")]


class _Name(click.types.StringParamType):
    def __init__(self, kind: Kind) -> None:
        self._kind = kind

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        # A warning of a broken plugin would land in the middle of the line being typed.
        with warnings.catch_warnings(action="ignore"):
            names = list(registry().offers(self._kind))
        if "--family" in param.opts:
            names += sorted(self._kind.reserved)
        return [CompletionItem(name) for name in names if name.startswith(incomplete)]


def with_completion(command: click.Command) -> click.Command:
    """Adds completion of files, learners, families and schedules to the command and its subcommands."""
    for parameter in command.params:
        if parameter.type is not click.STRING:
            continue
        if str(parameter.metavar).startswith("FILE") or parameter.name in _FILE_ARGUMENTS:
            parameter.type = _FileName()
        elif parameter.metavar == "NAME" and parameter.opts[-1] in _KINDS:
            parameter.type = _Name(_KINDS[parameter.opts[-1]])
    for subcommand in command.commands.values() if isinstance(command, click.Group) else ():
        with_completion(subcommand)
    return command
