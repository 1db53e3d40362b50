"""What a call may ask of the machine."""

import os
import sys
from contextlib import suppress
from numbers import Integral
from pathlib import Path

from dataworth.model.errors import InputError

_ALWAYS_FITS = 64 * 2**20
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_MOST_JOBS = 2**16


def as_jobs(n_jobs: object) -> int | None:
    if n_jobs is None:
        return None
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs is {n_jobs!r:.40}. Give a count of threads, -1 for every core, or None.")
    return max(-_MOST_JOBS, min(int(n_jobs), _MOST_JOBS))


def check_memory(needed: int, request: str, mend: str) -> None:
    """Refuse at once a request that needs more bytes than the process can have."""
    if needed <= _ALWAYS_FITS:
        return
    limit, source = min(_memory_limits())
    if needed > limit:
        raise InputError(
            f"{request} would take {needed / 1e9:,.1f} GB of memory, and the limit is {limit / 1e9:,.1f} GB "
            f"({source}). {mend}"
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
