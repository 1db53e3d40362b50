"""What `dataworth plan` prints for several learners."""

from collections.abc import Sequence

import click

from dataworth.cli.output import print_json, warn_of
from dataworth.model.plan import Plan
from dataworth.optimum.learners import compare_plans
from dataworth.report.learners_text import learners_advice_text, learners_warnings


def print_learners(plans: Sequence[Plan], *, as_json: bool) -> Plan:
    """Print the comparison and its warnings, and return the leading plan."""
    comparison = compare_plans(plans)
    if as_json:
        print_json(comparison.to_dict())
    else:
        click.echo(learners_advice_text(comparison))
    warn_of(learners_warnings(comparison))
    return next(iter(comparison.plans.values()))
