"""Asking a schedule for its order, and holding the answer to the protocol and the limits."""

import math
import numbers

from dataworth.model.errors import DataworthError, PluginError
from dataworth.model.schedule import Schedule, ScheduleState
from dataworth.optimum.orderable import nearest_orderable


def next_order(schedule: Schedule, state: ScheduleState) -> int:
    """How many examples to order now; 0 to stop."""
    try:
        wanted: object = schedule.next_size(state)
    except DataworthError:
        raise
    except Exception as cause:
        raise PluginError(
            f"Schedule {schedule.name!r} failed: {cause!r}. Mend it, or use another."
        ) from cause
    if wanted is None:
        return 0
    if isinstance(wanted, bool) or not isinstance(wanted, numbers.Real) or not math.isfinite(wanted):
        raise PluginError(
            f"Schedule {schedule.name!r} returned {wanted!r:.60}. "
            "It must return the next total size, or None to stop."
        )
    size = math.ceil(float(wanted))
    if size < state.owned:
        raise PluginError(
            f"Schedule {schedule.name!r} asked for a total of {size:,}, below the {state.owned:,} owned. "
            "It must return the next total size, not the order, or None to stop."
        )
    return nearest_orderable(size, state.costs, state.limits) - state.owned
