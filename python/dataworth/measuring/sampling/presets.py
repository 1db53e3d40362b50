"""The papers' ways of measuring a curve, as presets. The caller's own options take precedence."""

from dataclasses import dataclass, replace

import numpy as np

from dataworth.measuring.data.dataset import Dataset
from dataworth.measuring.request import Request
from dataworth.measuring.sampling.splits import Split, make_splits
from dataworth.model.errors import unknown_name


@dataclass(frozen=True, kw_only=True)
class Preset:
    """How a paper measured. Neither stratifies its subsets, so a small one may lack a class.

    Attributes:
        steps: How many evenly spaced sizes lead up to the whole pool.
        small_sizes: Sizes that are measured too, where the pool has them.
        runs: The number of runs, from each number of rows upwards.
        one_test_set: Whether all runs are scored on the same rows.
    """

    test_size: float
    steps: int
    small_sizes: tuple[int, ...] = ()
    runs: dict[int, int]
    one_test_set: bool = False

    def sizes(self, pool: int) -> list[int]:
        even = -(-pool * np.arange(1, self.steps + 1) // self.steps)
        return sorted({*even.tolist(), *(size for size in self.small_sizes if size < pool)})

    def splits(
        self, data: Dataset, request: Request, *, most_folds: int, rng: np.random.Generator
    ) -> list[Split]:
        if request.cv is not None:
            return make_splits(data, request, most_folds=most_folds, rng=rng)
        if request.repeats is None:
            request = replace(request, repeats=self.runs[max(n for n in self.runs if n <= data.owned)])
        if request.test is None and request.test_size is None:
            request = replace(request, test_size=self.test_size)
        splits = make_splits(data, request, most_folds=most_folds, rng=rng)
        return [splits[0]] * len(splits) if self.one_test_set else splits


PRESETS = {
    "weiss-tian": Preset(
        test_size=0.25,
        steps=50,
        small_sizes=(10, 50, 100, 500, 1_000),
        runs={0: 100, 50_000: 20, 500_000: 5},
    ),
    "last": Preset(test_size=0.25, steps=100, runs={0: 10}, one_test_set=True),
}


def preset_of(request: Request) -> Preset | None:
    if request.protocol is None:
        return None
    if not isinstance(request.protocol, str) or request.protocol not in PRESETS:
        raise unknown_name("protocol", str(request.protocol), PRESETS)
    return PRESETS[request.protocol]
