"""The fitted networks. `training` fits them, and NOTICE.txt credits the source of the shipped ones."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dataworth._core import network_output
from dataworth.model.checks import Floats

SHIPPED = Path(__file__).with_name("prior.npz")


@dataclass(frozen=True, eq=False)
class Prior:
    """`weights` holds each network in turn; a layer is its matrix, a row per input, and then its bias."""

    widths: tuple[int, ...]
    weights: NDArray[np.float32]

    def outputs(self, features: NDArray[np.float32]) -> Floats:
        return network_output(self.widths, self.weights, np.ascontiguousarray(features))

    def save(self, path: Path) -> None:
        np.savez(path, widths=np.array(self.widths), weights=self.weights.astype(np.float16))

    @staticmethod
    def load(path: Path) -> "Prior":
        with np.load(path, allow_pickle=False) as stored:
            return Prior(tuple(stored["widths"].tolist()), stored["weights"].astype(np.float32))


@cache
def shipped_prior() -> Prior:
    return Prior.load(SHIPPED)
