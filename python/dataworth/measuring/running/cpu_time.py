"""Measures the CPU time of a call, including that of its child processes."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import psutil

Result = TypeVar("Result")

# For each thread that is being timed: the most threads that were timed at once meanwhile.
_most_concurrent: dict[int, int] = {}
_lock = threading.Lock()
_process = lru_cache(psutil.Process)
_HAS_CHILDREN_FILES = Path("/proc/thread-self/children").exists()


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """Do the work, and count its CPU seconds.

    If fits run in parallel threads, each counts its own thread and an equal share of the children.
    """
    thread = threading.get_ident()
    with _lock:
        _most_concurrent[thread] = 1
        _most_concurrent.update(
            {each: max(most, len(_most_concurrent)) for each, most in _most_concurrent.items()}
        )
    children, process, own = _child_seconds(), time.process_time(), time.thread_time()
    try:
        result = work()
    finally:
        with _lock:
            threads = _most_concurrent.pop(thread, 1)
    seconds = time.thread_time() - own if threads > 1 else time.process_time() - process
    return result, seconds + max(_child_seconds() - children, 0.0) / threads


def _child_seconds() -> float:
    # The system adds a process's time to its parent's only when it ends, and a pool's workers live on.
    living = _descendants()
    ended = os.times()
    seconds = ended.children_user + ended.children_system
    for pid in living:
        with suppress(psutil.Error):
            seconds += sum(_process(pid).cpu_times()[:4])
    return seconds


def _descendants() -> list[int]:
    # psutil reads every process on the machine to find them, which can take longer than a small fit.
    if not _HAS_CHILDREN_FILES:
        return [child.pid for child in psutil.Process().children(recursive=True)]
    family = [os.getpid()]
    for pid in family:
        with suppress(OSError):  # The process has ended.
            # This runs twice for each fit, and pathlib would double its cost.
            for thread in os.listdir(f"/proc/{pid}/task"):  # noqa: PTH208
                with suppress(OSError), open(f"/proc/{pid}/task/{thread}/children", "rb", 0) as file:  # noqa: PTH123
                    family += map(int, file.read().split())
    return family[1:]
