"""The built-in learners, families and so on, which use the same hooks as any plugin."""

from collections.abc import Sequence

from dataworth.forecasting.families.builtin import BUILTIN_FAMILIES
from dataworth.forecasting.forecasters import BUILTIN_FORECASTERS
from dataworth.measuring.learners import BUILTIN_LEARNERS
from dataworth.model.protocols import CurveFamily, Forecaster, Learner, LinearizedFamily
from dataworth.planning.problem import Schedule
from dataworth.plugins.hooks import hookimpl
from dataworth.pools.selectors import AUTO, MARGIN, RANDOM, Selector
from dataworth.schedules.adaptive import Adaptive
from dataworth.schedules.baselines import Optimal, StrawMan
from dataworth.schedules.progressive import Geometric, Uniform
from dataworth.schedules.projective import Projective


@hookimpl
def dataworth_learners() -> Sequence[Learner]:
    return list(BUILTIN_LEARNERS)


@hookimpl
def dataworth_curve_families() -> Sequence[LinearizedFamily | CurveFamily]:
    return list(BUILTIN_FAMILIES)


@hookimpl
def dataworth_forecasters() -> Sequence[Forecaster]:
    return list(BUILTIN_FORECASTERS)


@hookimpl
def dataworth_schedules() -> Sequence[Schedule]:
    return [Adaptive(), Uniform(), Geometric(), StrawMan(), Projective(), Optimal()]


@hookimpl
def dataworth_selectors() -> Sequence[Selector]:
    return [AUTO, MARGIN, RANDOM]
