"""Runs a measurement's fits, here or on a cluster, except those that were kept from an earlier one."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

from joblib import Parallel, delayed
from joblib.parallel import MultiprocessingBackend, get_active_backend

from dataworth.measuring.cache.resume import FitCache
from dataworth.measuring.cache.store import KeptFitsFile
from dataworth.measuring.request import Request
from dataworth.measuring.running import cluster
from dataworth.measuring.running.job import Fit, FitResult, Workload, log_fit, run_fit
from dataworth.measuring.running.stopping import (
    is_checkpoint,
    is_precise_enough,
    may_stop_early,
    sizes_of_run,
)
from dataworth.model.checks import Ints
from dataworth.model.errors import DataworthError

Runner = Callable[[Sequence[Fit]], Iterator[tuple[Fit, FitResult]]]
_logger = logging.getLogger(__name__)


class Results(NamedTuple):
    """The `fits` of the first `runs` runs. `out_of_time` says that the time budget ended the measurement."""

    fits: dict[Fit, FitResult]
    runs: int
    out_of_time: bool = False


def run_fits(work: Workload, sizes: Ints, request: Request, started: float) -> Results:
    """Run the fits, and stop early if the caller's options allow it.

    Under a time budget, a run begins only if it is likely to end in time. The first always does.
    """
    may_stop, budget = may_stop_early(request), request.time_budget
    runs = [
        _fits_of_run(work, index, sizes_of_run(sizes, index) if may_stop else sizes)
        for index in range(len(work.runs))
    ]
    fits = [fit for run in runs for fit in run]
    cache = None if request.keep_fits is None else FitCache(KeptFitsFile(request.keep_fits), work, request.X)
    results = {} if cache is None else cache.reusable(fits)
    report = request.progress or (lambda done, total: None)
    pauses = [at for at in range(1, len(runs)) if budget is not None or (may_stop and is_checkpoint(at))]
    _logger.info(
        "Measuring %s in up to %d fits. %d are reused.", work.names_of(fits), len(fits), len(results)
    )
    with _runner(work, request) as run:
        report(len(results), len(fits))
        last_took = 0.0
        for first, end in pairwise([0, *pauses, len(runs)]):
            missing = [fit for each in runs[first:end] for fit in each if fit not in results]
            begun = time.monotonic()
            is_precise = may_stop and is_checkpoint(first) and is_precise_enough(work, sizes, results, first)
            if is_precise or (
                budget is not None and first and missing and begun + last_took - started > budget
            ):
                results = {fit: result for fit, result in results.items() if fit.run < first}
                report(len(results), len(results))
                return Results(results, first, out_of_time=not is_precise)
            if not missing:
                continue
            for fit, result in run(missing):
                results[fit] = result
                log_fit(work, fit, result)
                if cache is not None:
                    cache.keep(fit, result)
                report(len(results), len(fits))
            last_took = time.monotonic() - begun
    return Results(results, len(runs))


def _fits_of_run(work: Workload, index: int, sizes: Ints) -> list[Fit]:
    # The largest go first, so that no worker is left alone with one at the end.
    return [
        Fit(trainer, index, int(n))
        for n in sizes[sizes <= work.runs[index].subsets.largest][::-1]
        for trainer in range(len(work.trainers))
    ]


@contextmanager
def _runner(work: Workload, request: Request) -> Iterator[Runner]:
    """A function that runs fits, and yields each with its result as soon as it ends."""
    backend, default_jobs = get_active_backend()
    with ExitStack() as stack:
        if request.scheduler is not None:
            client = stack.enter_context(cluster.connected(request.scheduler))
            worker_timeout, options = cluster.WORKER_WAIT_SECONDS, {}
        elif type(backend).__name__ == "DaskDistributedBackend":
            # Within a task, this frees the worker's thread for the fits.
            stack.enter_context(backend.retrieval_context())
            client, worker_timeout, options = (
                backend.client,
                backend.wait_for_workers_timeout,
                backend.submit_kwargs,
            )
        else:
            yield partial(_run_here, _local_workers(backend, request.n_jobs or default_jobs), work)
            return
        yield stack.enter_context(
            closing(cluster.Cluster(client, work, worker_timeout=worker_timeout, options=options))
        ).run


def _local_workers(backend: Any, n_jobs: int | None) -> Parallel:
    if isinstance(backend, MultiprocessingBackend):
        # That backend forks, and a forked child hangs in polars or OpenMP. Loky starts fresh processes.
        return Parallel(n_jobs, backend="loky", return_as="generator_unordered")
    return Parallel(n_jobs, return_as="generator_unordered" if backend.supports_return_generator else "list")


def _run_here(parallel: Parallel, work: Workload, fits: Sequence[Fit]) -> Iterator[tuple[Fit, FitResult]]:
    unfinished = set(fits)
    try:
        for fit, result in parallel(delayed(_with_result)(work, fit) for fit in fits):
            unfinished.discard(fit)
            yield fit, result
    except BrokenExecutor as cause:
        raise DataworthError(
            f"A worker process died while training {work.names_of(unfinished)}. The usual causes are a lack "
            "of memory, and a learner that crashes in native code or that a new process cannot load. Run "
            "fewer jobs at a time, or choose another learner."
        ) from cause


def _with_result(work: Workload, fit: Fit) -> tuple[Fit, FitResult]:
    return fit, run_fit(work, fit)
