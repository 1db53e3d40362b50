"""Thread-safe ways to change the process-wide settings that a fit needs: warnings and thread limits."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


class _SharedContext:
    """The first thread to arrive enters the context, and the last one to finish exits it.

    If each thread saved and restored the setting, a late one would restore what an earlier one had set.
    """

    def __init__(self, make: Callable[[], AbstractContextManager[Any]]) -> None:
        self._make, self._stack, self._users, self._lock = make, ExitStack(), 0, threading.Lock()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._stack.enter_context(self._make())
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._stack.close()


# The warnings of each thread that is recording them.
_recorded: dict[int, list[Warning]] = {}


@contextmanager
def _warnings_by_thread() -> Iterator[None]:
    show = warnings.showwarning

    def record_or_show(message: Any, *details: Any, **options: Any) -> None:
        caught = _recorded.get(threading.get_ident())
        if caught is None and threading.current_thread() is not threading.main_thread():
            # A learner may have started this thread.
            caught = next(iter(_recorded.copy().values()), None)
        if caught is None:
            show(message, *details, **options)
        else:
            caught.append(message)

    with warnings.catch_warnings():
        warnings.showwarning = record_or_show
        yield


@cache
def _thread_pools() -> Any:
    import sklearn.ensemble  # noqa: F401  The controller knows only the libraries that are loaded.

    return ThreadpoolController()


restoring_warnings = _SharedContext(_warnings_by_thread)
_one_blas_thread = _SharedContext(lambda: _thread_pools().select(user_api="blas").limit(limits=1))


@contextmanager
def recorded_warnings() -> Iterator[list[Warning]]:
    """Collect this thread's warnings instead of showing them."""
    thread = threading.get_ident()
    with restoring_warnings:
        warnings.simplefilter("always")
        _recorded[thread] = []
        try:
            yield _recorded[thread]
        finally:
            _recorded.pop(thread, None)


@contextmanager
def one_thread() -> Iterator[None]:
    # OpenMP has a limit for each calling thread, while BLAS has one for the process.
    with _thread_pools().select(user_api="openmp").limit(limits=1), _one_blas_thread:
        yield
