"""The CPU time of a stretch of work, its child processes included."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

Result = TypeVar("Result")

# For each thread that is being timed: whether another was timed meanwhile.
_overlapped: dict[int, bool] = {}
_lock = threading.Lock()


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    """Do the work, and count its CPU seconds. Where fits run side by side in threads, each counts its own."""
    thread = threading.get_ident()
    with _lock:
        _overlapped.update(dict.fromkeys([*_overlapped, thread], bool(_overlapped)))
    children, process, own = _child_seconds(), time.process_time(), time.thread_time()
    try:
        result = work()
    finally:
        with _lock:
            shared = _overlapped.pop(thread, False)
    seconds = time.thread_time() - own if shared else time.process_time() - process
    return result, seconds + max(_child_seconds() - children, 0.0)


def _child_seconds() -> float:
    # The system adds a child's time to ours only when it ends, and a pool's workers live on.
    living = multiprocessing.active_children()
    ended = os.times()
    seconds = ended.children_user + ended.children_system
    if living:
        import psutil

        for child in living:
            with suppress(psutil.Error):
                seconds += sum(psutil.Process(child.pid).cpu_times()[:4])
    return seconds
