"""Checks that the author of a plugin runs in their own tests.

Each takes an object, or the name of an installed one, and raises `CheckFailed` with all that is wrong.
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
