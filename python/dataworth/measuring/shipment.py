"""A workload packed for a worker on another machine, which unpacks it once."""

import pickle
import socket
import threading
from importlib import import_module
from typing import Any

from dataworth.measuring.estimators import parts_of
from dataworth.measuring.fitting import Fit, Outcome, Workload, run_fit
from dataworth.measuring.libraries import is_library
from dataworth.measuring.trainers import Trainer
from dataworth.model.errors import InputError

_unpacking = threading.Lock()


class Shipment:
    """It stays packed as it passes between workers, so that each can say what it lacks."""

    def __init__(self, packed: bytes, versions: dict[str, str]) -> None:
        self._packed, self._versions = packed, versions
        self._work: Workload | None = None

    def __call__(self, trainer: int, run: int, n: int) -> Outcome:
        with _unpacking:
            self._work = self._work or self._unpack()
        return run_fit(self._work, Fit(trainer, run, n))

    def __reduce__(self) -> tuple[Any, ...]:
        return Shipment, (self._packed, self._versions)

    def _unpack(self) -> Workload:
        worker = f"A Dask worker on {socket.gethostname()}"
        try:
            theirs = {library: _version(library) for library in self._versions}
            if theirs == self._versions:
                work: Workload = pickle.loads(self._packed)
                return work
        except Exception as cause:
            raise InputError(
                f"{worker} cannot load the learner or the data ({cause}). Install on every worker what is "
                "installed here, plugins and your own modules included."
            ) from None
        library = next(each for each in theirs if theirs[each] != self._versions[each])
        raise InputError(
            f"{worker} has {library} {theirs[library]}, and here it is {self._versions[library]}, so its "
            "errors could differ. Install the same version everywhere."
        )


def pack(work: Workload) -> bytes:
    """A pickled `Shipment`. As plain bytes, it can pass through a scheduler that has no dataworth."""
    import cloudpickle

    estimators = [each.estimators[0] for each in work.trainers if isinstance(each, Trainer)]
    modules = {type(part).__module__ for each in estimators for part in parts_of(each)}
    libraries = {"dataworth", "sklearn"} | {each.partition(".")[0] for each in modules if is_library(each)}
    try:
        packed = cloudpickle.dumps(work)
    except Exception as cause:
        raise InputError(
            f"The learner or the metric cannot be sent to the workers ({cause}). Have it open files and "
            "connections only when it runs."
        ) from None
    return pickle.dumps(Shipment(packed, {library: _version(library) for library in sorted(libraries)}))


def _version(library: str) -> str:
    return str(getattr(import_module(library), "__version__", ""))
