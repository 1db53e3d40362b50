"""Runs fits on a Dask cluster, whose workers each unpack the workload once."""

import operator
import pickle
import queue
import socket
import threading
import time
import uuid
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from dataworth.measuring.cache.libraries import is_library
from dataworth.measuring.learners.estimators import parts_of
from dataworth.measuring.learners.trainers import Trainer
from dataworth.measuring.running.job import Fit, FitResult, Workload, run_fit
from dataworth.model.errors import Argument, DataworthError, InputError, import_extra

CONNECT_SECONDS = 4.0
WORKER_WAIT_SECONDS = 30.0
POLL_SECONDS = 0.5
_unpacking = threading.Lock()


class PackedWorkload:
    """The workload stays pickled between workers, so that each can report a library that it lacks."""

    def __init__(self, packed: bytes, versions: dict[str, str]) -> None:
        self._packed, self._versions = packed, versions
        self._work: Workload | None = None

    def __call__(self, trainer: int, run: int, n: int) -> FitResult:
        with _unpacking:
            self._work = self._work or self._unpack()
        return run_fit(self._work, Fit(trainer, run, n))

    def __reduce__(self) -> tuple[Any, ...]:
        return PackedWorkload, (self._packed, self._versions)

    def _unpack(self) -> Workload:
        worker = f"A Dask worker on {socket.gethostname()}"
        try:
            theirs = {library: _version(library) for library in self._versions}
            if theirs == self._versions:
                work: Workload = pickle.loads(self._packed)
                return work
        except Exception as cause:
            raise InputError(
                f"{worker} cannot load the learner or the data ({cause}). Install the same packages on "
                "every worker as on this machine, including plugins and your own modules."
            ) from None
        library = next(each for each in theirs if theirs[each] != self._versions[each])
        raise InputError(
            f"{worker} has {library} {theirs[library]}, but this machine has {self._versions[library]}, so "
            "the results could differ. Install the same version everywhere."
        )


def pack(work: Workload) -> bytes:
    """A pickled `PackedWorkload`. As plain bytes, it can pass through a scheduler that has no dataworth."""
    import cloudpickle

    estimators = [each.estimators[0] for each in work.trainers if isinstance(each, Trainer)]
    modules = {type(part).__module__ for each in estimators for part in parts_of(each)}
    libraries = {"dataworth", "sklearn"} | {each.partition(".")[0] for each in modules if is_library(each)}
    try:
        packed = cloudpickle.dumps(work)
    except Exception as cause:
        raise InputError(
            f"The learner or the metric cannot be sent to the workers ({cause}). Change it so that it opens "
            "files and connections only when it runs."
        ) from None
    return pickle.dumps(PackedWorkload(packed, {library: _version(library) for library in sorted(libraries)}))


def _version(library: str) -> str:
    return str(getattr(import_module(library), "__version__", ""))


@contextmanager
def connected(scheduler: Any) -> Iterator[Any]:
    """A client for an address. A caller's own client is left open."""
    distributed = import_extra("distributed", extra="dask", purpose="Running fits on a cluster")
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    # Given no address, Dask would start a cluster of its own.
    if not (isinstance(scheduler, str) and scheduler.strip()):
        raise InputError(
            Argument("scheduler"),
            f" is {scheduler!r:.60}. Give an address, such as tcp://host:8786, or a Dask client.",
        )

    class ClientWithTimeout(distributed.Client):  # type: ignore[name-defined,misc]
        """Dask's own timeout misses a port that accepts and stays silent, such as a dead tunnel."""

        def start(self, **options: Any) -> None:
            try:
                super().start(callback_timeout=2 * CONNECT_SECONDS, **options)
            except Exception:
                self.close()
                raise

    try:
        client = ClientWithTimeout(scheduler.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as cause:
        reason = "nothing answered" if isinstance(cause, OSError) else cause
        raise InputError(
            f"Cannot reach a Dask scheduler at {scheduler!r} ({reason}). Give the address that `dask "
            "scheduler` printed, such as tcp://host:8786, and check that the scheduler is still running."
        ) from None
    with client:
        yield client


class Cluster:
    """Runs fits as Dask tasks with these `options`. A `worker_timeout` of 0 waits for a worker for ever."""

    def __init__(
        self, client: Any, work: Workload, *, worker_timeout: float, options: Mapping[str, Any]
    ) -> None:
        self._client, self._work, self._worker_timeout, self._options = client, work, worker_timeout, options
        self._name = f"the Dask scheduler at {getattr(client.scheduler, 'address', 'a closed client')}"
        self._workload_future: Any = None
        self._holds: list[Any] = []

    def run(self, fits: Sequence[Fit]) -> Iterator[tuple[Fit, FitResult]]:
        from distributed import KilledWorker

        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        pending = {}
        try:
            for fit in fits:
                future = self._submit(
                    "fit", operator.call, self._remote_workload(), fit.trainer, fit.run, fit.n
                )
                pending[future.key] = fit, future
                future.add_done_callback(ended.put)
            self._hold_copies()
            while pending:
                fit, future = pending.pop(self._next(ended).key)
                yield fit, future.result()
        except KilledWorker:
            raise DataworthError(
                f"One fit of {self._work.names_of([fit])} killed several Dask workers in turn, most likely "
                "by taking too much memory or by a crash in native code. Give the workers more memory, or "
                "measure smaller sizes."
            ) from None
        except ImportError as cause:
            raise InputError(
                f"A Dask worker cannot load dataworth ({cause}). Install it on every worker."
            ) from None
        except (CancelledError, OSError) as cause:
            raise self._lost() from cause
        finally:
            for _, future in pending.values():
                future.release()

    def close(self) -> None:
        for future in filter(None, [*self._holds, self._workload_future]):
            future.release()

    def _hold_copies(self) -> None:
        """Submit tasks that never start, so that Dask keeps each worker's copy of the data between runs."""
        for _ in range(len(self._client.nthreads()) - len(self._holds)):
            key, never = f"dataworth_hold-{uuid.uuid4().hex}", {"dataworth-never-granted": 1}
            self._holds.append(self._client.submit(id, self._remote_workload(), key=key, resources=never))

    def _remote_workload(self) -> Any:
        if self._workload_future is None:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Sending large graph")
                self._workload_future = self._submit("workload", pickle.loads, pack(self._work))
        return self._workload_future

    def _submit(self, kind: str, *call: Any) -> Any:
        if self._client.status != "running":
            raise self._lost()
        return self._client.submit(*call, key=f"dataworth_{kind}-{uuid.uuid4().hex}", **self._options)

    def _next(self, ended: queue.SimpleQueue[Any]) -> Any:
        worker_last_seen = time.monotonic()
        while True:
            try:
                return ended.get(timeout=POLL_SECONDS)
            except queue.Empty:
                if self._client.status != "running":
                    raise self._lost() from None
                if self._client.nthreads():
                    worker_last_seen = time.monotonic()
                elif 0 < self._worker_timeout < time.monotonic() - worker_last_seen:
                    raise InputError(
                        f"There has been no worker for {self._worker_timeout:g} seconds on {self._name}. "
                        "Start some with `dask worker ADDRESS`, and measure again."
                    ) from None

    def _lost(self) -> DataworthError:
        return DataworthError(f"The connection to {self._name} is lost. Measure again when it is back.")
