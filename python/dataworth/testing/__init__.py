"""Checks for plugin authors to run in their own tests.

Each function takes an object, or the name of an installed one. It raises `CheckFailed` with a list of all the
checks that failed.
"""

from dataworth.testing.checking import CheckFailed
from dataworth.testing.families import check_family
from dataworth.testing.forecasters import check_forecaster
from dataworth.testing.learners import check_learner
from dataworth.testing.schedules import check_schedule
from dataworth.testing.selectors import check_selector

__all__ = [
    "CheckFailed",
    "check_family",
    "check_forecaster",
    "check_learner",
    "check_schedule",
    "check_selector",
]
