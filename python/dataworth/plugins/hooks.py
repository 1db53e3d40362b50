"""The three hooks."""

from collections.abc import Sequence

import pluggy

from dataworth.model.family import CurveFamily, LinearizedFamily
from dataworth.model.learner import Learner
from dataworth.model.schedule import Schedule

PROJECT = "dataworth"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def dataworth_learners() -> Sequence[Learner]:
    """List models that `measure` can train by name."""
    return []


@hookspec
def dataworth_curve_families() -> Sequence[LinearizedFamily | CurveFamily]:
    """List shapes that `forecast` can fit by name."""
    return []


@hookspec
def dataworth_schedules() -> Sequence[Schedule]:
    """List rules that `plan` and campaigns can follow by name."""
    return []
