"""`dataworth fit-prior`."""

import click

from dataworth.api.fit_prior import fit_prior
from dataworth.cli.help import CommandWithHeadings
from dataworth.cli.options.files import CurveFlags
from dataworth.cli.options.groups import flag_group
from dataworth.cli.options.outputs import check_is_not_an_input, json_option
from dataworth.cli.options.types import Count
from dataworth.cli.output import print_json, show, tell
from dataworth.storage.atomic import check_writable


@click.command(
    "fit-prior",
    cls=CommandWithHeadings,
    first="--output --metric --seed --json",
    short_help="Adapt the forecast to your own complete curves.",
)
@click.argument("files", nargs=-1, metavar="FILE...")
@click.option("-o", "--output", required=True, metavar="FILE.npz", help="Where to save the adapted prior.")
@click.option("--metric", metavar="NAME", help="The name of the loss, if the files do not give it.")
@click.option(
    "--seed",
    type=Count(least=0),
    default=0,
    metavar="N",
    help="The random seed. The same seed gives the same prior.",
)
@json_option
@flag_group("reading", CurveFlags)
def command(
    files: tuple[str, ...], output: str, metric: str | None, seed: int, as_json: bool, reading: CurveFlags
) -> None:
    """Adapt the forecast to your own complete curves, and test whether it beats the default.

    Give at least three files, with one curve in each. To use the saved prior, pass it to other commands as
    --forecaster.

    \b
    Example:
      dataworth fit-prior curves/*.csv -o ours.npz
    """
    paths = [*files, *filter(None, [reading.path])]
    check_is_not_an_input(output, paths)
    check_writable(output)
    prior = fit_prior({path: reading.read(path, metric, unit=None) for path in paths}, random_state=seed)
    prior.save(output)
    print_json(prior.to_dict()) if as_json else show(prior)
    tell(f"Saved {output}.")
