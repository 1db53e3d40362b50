"""Runs fits, side by side where asked to."""

from collections.abc import Iterator, Sequence

from joblib import Parallel, delayed

from dataworth.measuring.fitting import Fit, Outcome, Workload, run_fit


def run_fits(work: Workload, fits: Sequence[Fit], *, n_jobs: int | None) -> Iterator[tuple[Fit, Outcome]]:
    """Each fit with its outcome, as they end."""
    with Parallel(n_jobs=n_jobs, return_as="generator") as parallel:
        yield from zip(fits, parallel(delayed(run_fit)(work, fit) for fit in fits), strict=True)
