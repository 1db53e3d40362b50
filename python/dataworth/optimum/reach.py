"""How far from a size the cost stays under a ceiling."""

from collections.abc import Callable

from dataworth.model.arrays import Floats, Ints
from dataworth.optimum.stretches import stretches


def reach(
    cost_at: Callable[[Floats], Floats],
    ceiling: float,
    listed: Ints | None,
    smooth: bool,
    start: int,
    end: int,
) -> int:
    """The last size on the way from `start` to `end` before the cost first passes `ceiling`."""
    if start == end:
        return start
    direction = 1 if end > start else -1
    low, high = sorted([start + direction, end])
    for stretch in list(stretches(low, high, listed=listed, smooth=smooth))[::direction]:
        sizes = stretch.sizes()[::direction]
        over = cost_at(sizes) > ceiling
        if not over[first := int(over.argmax())]:
            start = int(sizes[-1])
            continue
        start = int(sizes[first - 1]) if first else start
        if stretch.step is None:
            return start
        return reach(cost_at, ceiling, None, smooth, start, int(sizes[first]) - direction)
    return start
