"""`dataworth plugins`."""

import click

from dataworth.cli.options.outputs import json_option
from dataworth.cli.output import print_json, tell
from dataworth.plugins.hooks import KINDS
from dataworth.plugins.registry import NO_PLUGINS, outside_plugins_are_off, registry
from dataworth.report.text.summary import aligned


@click.command("plugins", short_help="List the learners, forecasters and other plugins.")
@json_option
def command(as_json: bool) -> None:
    """List the learners, families, forecasters, schedules and selectors, and where each comes from.

    \b
    Example:
      dataworth plugins
    """
    found = registry()
    rows = [(kind.noun, name, offer.owner) for kind in KINDS for name, offer in found.offers(kind).items()]
    if outside_plugins_are_off():
        tell(f"Installed plugins are off, because {NO_PLUGINS} is set.")
    header = ("kind", "name", "from")
    if as_json:
        print_json(
            {"offers": [dict(zip(header, row, strict=True)) for row in rows], "problems": found.problems}
        )
    else:
        click.echo(aligned([header, *rows], "<<<"))
