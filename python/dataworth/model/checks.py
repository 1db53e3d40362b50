"""Array types, and the checks on the numbers and requests that callers give."""

import math
import numbers
import os
import sys
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dataworth.model.errors import Argument, InputError

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Scalar = TypeVar("Scalar", bound=np.generic)

# Every whole number up to here is exact as a float, with room to add two.
LARGEST_SIZE = 10**15


def user_path(path: str | os.PathLike[str]) -> Path:
    """The path with a leading ~ expanded. `Path.expanduser` would fail on a name such as "~draft.csv"."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def read_only(array: NDArray[Scalar]) -> NDArray[Scalar]:
    array.flags.writeable = False
    return array


def as_floats(name: str, values: ArrayLike) -> Floats:
    """`values` as aligned floats, which the core needs. An array that already is one is not copied."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("it is complex")
        array = np.asarray(values, dtype=np.float64)
        return array if array.flags.aligned else array.copy()
    except (TypeError, ValueError, OverflowError) as cause:
        raise InputError(Argument(name), f" must be a number, or an array of numbers ({cause}).") from None


def as_amounts(name: str, values: ArrayLike) -> Floats:
    """Check that the values are finite and not negative."""
    array = as_floats(name, values)
    if array.size and not (array.min() >= 0 and array.max() < math.inf):
        bad = array[~((array >= 0) & np.isfinite(array))][0]
        raise InputError(
            Argument(name), f" must be finite and at least 0, but it contains {bad:g}. Correct or remove it."
        )
    return array


def as_counts(name: str, values: ArrayLike) -> Ints:
    """Check that the values are integers of at least 1."""
    whole = type(values) is np.ndarray and values.dtype.kind == "i" and values.size > 0
    if whole and np.min(values) >= 1 and np.max(values) <= LARGEST_SIZE:
        return np.array(values, dtype=np.int64)
    array = as_floats(name, values)
    good = (array >= 1) & (array <= LARGEST_SIZE) & (array == np.floor(array))
    if not good.all():
        raise InputError(
            Argument(name),
            f" must be whole numbers from 1 to {LARGEST_SIZE:.0e}, but it contains {array[~good][0]:g}. "
            "Give numbers of examples, not fractions.",
        )
    return array.astype(np.int64)


def as_amount(name: str, value: Any) -> float:
    """One finite number, not negative."""
    number = _as_number(name, value)
    if not 0 <= number < math.inf:
        raise InputError(Argument(name), f" is {number:g}. Give a finite number that is at least 0.")
    return number


def as_count(name: str, value: Any, *, least: int = 1) -> int:
    """One whole number."""
    number = _as_number(name, value)
    if not (least <= number <= LARGEST_SIZE and number.is_integer()):
        raise InputError(
            Argument(name), f" is {number:g}. Give a whole number from {least} to {LARGEST_SIZE:.0e}."
        )
    return int(number)


def as_probability(name: str, value: Any) -> float:
    """One number strictly between 0 and 1."""
    number = _as_number(name, value)
    if not 0 < number < 1:
        raise InputError(
            Argument(name), f" is {number:g}. Give a fraction between 0 and 1, such as 0.9 for 90%."
        )
    return number


def _as_number(name: str, value: Any) -> float:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool | complex) or not isinstance(value, numbers.Number):
        raise InputError(Argument(name), f" must be one number, not {value!r:.60}.")
    try:
        return float(value)  # type: ignore[arg-type]
    except OverflowError:
        return math.inf


_ALWAYS_FITS = 64 * 2**20
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_MOST_JOBS = 2**16


def as_jobs(n_jobs: object) -> int | None:
    if n_jobs is None:
        return None
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(
            Argument("n_jobs"), f" is {n_jobs!r:.40}. Give a count of threads, -1 for every core, or None."
        )
    return max(-_MOST_JOBS, min(int(n_jobs), _MOST_JOBS))


def check_memory(needed: int, request: str, fix: str) -> None:
    """Raise an error at once if a request needs more bytes than the process can have."""
    if needed <= _ALWAYS_FITS:
        return
    limit, source = min(_memory_limits())
    if needed > limit:
        raise InputError(
            f"{request} would take {needed / 1e9:,.1f} GB of memory, and the limit is {limit / 1e9:,.1f} GB "
            f"({source}). {fix}"
        )


def _memory_limits() -> list[tuple[int, str]]:
    limits = [(2**47, "what a process can address")]
    if sys.platform == "win32":
        return limits
    import resource

    limits.append((os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), "this machine's memory"))
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append((address_space, "set by ulimit -v"))
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append((int(Path(path).read_text()), "this container's memory"))
    return limits
