"""What dataworth brings itself, through the same hooks as any plugin."""

from collections.abc import Sequence

from dataworth.forecasting.families import BUILTIN_FAMILIES
from dataworth.measuring.learners import BUILTIN_LEARNERS
from dataworth.model.family import CurveFamily, LinearizedFamily
from dataworth.model.learner import Learner
from dataworth.model.schedule import Schedule
from dataworth.plugins.hooks import hookimpl
from dataworth.schedules.adaptive import Adaptive
from dataworth.schedules.geometric import Geometric
from dataworth.schedules.optimal import Optimal
from dataworth.schedules.projective import Projective
from dataworth.schedules.straw_man import StrawMan
from dataworth.schedules.uniform import Uniform


@hookimpl
def dataworth_learners() -> Sequence[Learner]:
    return list(BUILTIN_LEARNERS)


@hookimpl
def dataworth_curve_families() -> Sequence[LinearizedFamily | CurveFamily]:
    return list(BUILTIN_FAMILIES)


@hookimpl
def dataworth_schedules() -> Sequence[Schedule]:
    return [Adaptive(), Uniform(), Geometric(), StrawMan(), Projective(), Optimal()]
