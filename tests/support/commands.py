"""Running the command line in-process."""

import json

from click.testing import CliRunner

from dataworth.cli.main import main


def run(*arguments, **options):
    return CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False, **options)


def run_json(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def refusal(*arguments):
    """The one message of a command that must refuse its input."""
    result = run(*arguments)
    assert result.exit_code == 2, result.output
    assert result.stdout == ""
    assert result.stderr.count("Error:") == 1
    return result.stderr.split("Error:")[1]
