"""The fitted networks, and their file. `training` fits them, and NOTICE.txt credits the sources."""

from dataclasses import dataclass
from functools import cache, cached_property
from io import BytesIO
from itertools import pairwise
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dataworth._core import Network
from dataworth.forecasting.auto.outputs import WIDTH
from dataworth.forecasting.auto.profile import FEATURES
from dataworth.model.errors import InputError
from dataworth.storage.atomic import write_atomically

SHIPPED = Path(__file__).with_name("prior.npz")
# The weights only make sense with the features and outputs that they were fitted for, so the format
# version stands for those too.
FORMAT = 1
_MAX_BYTES = 20_000_000
# Within these limits, no output overflows.
_MAX_LAYERS, _MAX_WIDTH, _MAX_WEIGHT = 6, 1024, 50


@dataclass(frozen=True, eq=False)
class Prior:
    """`weights` holds each network in turn; a layer is its matrix, a row per input, and then its bias."""

    widths: tuple[int, ...]
    weights: NDArray[np.float32]

    @cached_property
    def network(self) -> Network:
        return Network(self.widths, self.weights)

    def __reduce__(self) -> tuple[Any, ...]:
        """The core's own layout of the weights is left out of a pickle."""
        return Prior, (self.widths, self.weights)

    def save(self, path: str | PathLike[str]) -> None:
        content = BytesIO()
        np.savez(
            content, dataworth_format=FORMAT, widths=self.widths, weights=self.weights.astype(np.float16)
        )
        write_atomically(path, content.getvalue())

    @staticmethod
    def load(path: Path) -> "Prior":
        stored = _arrays(path)
        version = stored.get("dataworth_format", np.array(None)).tolist()
        if isinstance(version, int) and version > FORMAT:
            raise InputError(
                f"The prior {fspath(path)!r} has format {version}, and this version of dataworth reads up to "
                f"format {FORMAT}. Upgrade dataworth."
            )
        if version != FORMAT or not _are_networks(stored.get("widths"), stored.get("weights")):
            raise InputError(
                f"The file {fspath(path)!r} is not a saved prior, or it is damaged. Make one with fit-prior."
            )
        return Prior(tuple(stored["widths"].tolist()), stored["weights"].astype(np.float32))


def _arrays(path: Path) -> dict[str, NDArray[Any]]:
    """The arrays in an npz file, or none if it is another kind of file."""
    with path.open("rb") as stream:
        try:
            with np.load(stream, allow_pickle=False) as stored:
                small = sum(each.file_size for each in stored.zip.infolist()) <= _MAX_BYTES
                return {name: np.asarray(stored[name]) for name in stored.files} if small else {}
        except Exception:  # zipfile, zlib and NumPy raise many kinds of error on a damaged file.
            return {}


def _are_networks(widths: NDArray[Any] | None, weights: NDArray[Any] | None) -> bool:
    if widths is None or weights is None or widths.dtype.kind != "i" or weights.dtype.kind != "f":
        return False
    if widths.ndim != 1 or weights.ndim != 1 or not 2 <= widths.size <= _MAX_LAYERS + 1:
        return False
    per_network = sum((before + 1) * after for before, after in pairwise(widths.tolist()))
    return bool(
        (widths[0], widths[-1]) == (FEATURES, WIDTH)
        and 0 < widths.min() <= widths.max() <= _MAX_WIDTH
        and weights.size
        and weights.size % per_network == 0
        and (np.abs(weights) <= _MAX_WEIGHT).all()
    )


@cache
def shipped_prior() -> Prior:
    return Prior.load(SHIPPED)
