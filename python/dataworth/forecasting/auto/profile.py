"""The features of a curve that the prior takes as input, for training. The core computes them."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dataworth._core import profile_inputs
from dataworth.model.checks import Bools, Floats

POINTS = 12
FEATURES = 79
# Added to a loss, as a share of the reference, so that zero has a logarithm.
OFFSET = 0.05


@dataclass(frozen=True, kw_only=True)
class Profiles:
    """Curves, a row each. NaN marks what was not measured, or is not known.

    The fields are in the order of `Profile` in the core.

    Attributes:
        behind: How many doublings each of the last `POINTS` bins lies before the last one, which is first.
        error: The loss in each of those bins.
        train_error: The loss on the training rows in each.
        scatter: The standard error of the loss in the last bins, estimated from repeated fits, or else 0.
        log_n: The log2 of the size in the last bin.
    """

    behind: Floats
    error: Floats
    train_error: Floats
    scatter: Floats
    log_n: Floats
    scoring_rows: Floats
    runs: Floats
    is_rate: Bools

    @staticmethod
    def joined(parts: list["Profiles"]) -> "Profiles":
        names = [each.name for each in fields(Profiles)]
        return Profiles(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in names})


class Inputs(NamedTuple):
    """The network's features and outputs describe `(loss - origin) / reference`.

    Attributes:
        anchor: Three columns: the last height, its slope, and their uncertainty, from near 0 up to 1.
    """

    features: NDArray[np.float32]
    anchor: NDArray[np.float32]
    origin: Floats
    reference: Floats


def inputs_of(profiles: Profiles) -> Inputs:
    """The same inputs as a forecast gives the network. Each feature is scaled to about ±1."""
    table = np.column_stack([getattr(profiles, each.name) for each in fields(profiles)])
    features, frames = np.empty((len(table), FEATURES), np.float32), np.empty((len(table), 5))
    profile_inputs(np.ascontiguousarray(table, float), features, frames)
    origin, reference, *anchor = frames.T
    return Inputs(features, np.column_stack(anchor).astype(np.float32), origin, reference)
