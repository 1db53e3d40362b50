"""Measures the papers' tables with J48, a few runs at a time, and keeps every piece."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

import dataworth as dw

LAST, WEISS_TIAN = "last", "weiss-tian"


@dataclass(frozen=True)
class Piece:
    """`runs` runs of a protocol, at `sizes` or else at its own. `number` seeds them."""

    table: str
    protocol: str
    number: int
    runs: int
    sizes: tuple[int, ...] | None = None

    @property
    def file_name(self) -> str:
        sizes = "all" if self.sizes is None else f"{len(self.sizes)}-to-{self.sizes[-1]}"
        return f"{self.table}.{self.protocol}.seed-{self.number}.runs-{self.runs}.sizes-{sizes}.csv"


# Rows that Last could train on. The rest are his test set.
LASTS_POOLS = {
    "adult": 16_280,
    "breast-cancer-wisconsin": 525,
    "census-income": 199_523,
    "kr-vs-kp": 2_397,
    "german": 750,
    "hypothyroid": 2_372,
    "mushroom": 6_093,
    "soybean-large": 512,
    "vehicle": 635,
}
WEISS_TIAN_TABLES = ("german", "kr-vs-kp", "adult", "covertype-50k-sample", "census-income")
CENSUS_POOL = 224_464


def pieces() -> Iterator[Piece]:
    """The cheap ones first. Only census-income is measured at fewer sizes than the papers'."""
    for table in LASTS_POOLS:
        if table != "census-income":
            yield Piece(table, LAST, 0, 10)
    for table in ("german", "kr-vs-kp"):
        yield from (Piece(table, WEISS_TIAN, number, 20) for number in range(5))
    yield Piece("census-income", LAST, 0, 10, _steps(LASTS_POOLS["census-income"], 100, range(1, 9)))
    yield from (Piece("adult", WEISS_TIAN, number, 1) for number in range(20))
    yield Piece("covertype-50k-sample", WEISS_TIAN, 0, 1)
    yield Piece("census-income", LAST, 1, 1, _steps(LASTS_POOLS["census-income"], 100, (16, 32, 64, 100)))
    sizes = (10, 50, 100, 500, 1_000, *_steps(CENSUS_POOL, 50, (1, 2, 4, 8, 16, 32, 50)))
    yield Piece("census-income", WEISS_TIAN, 0, 1, sizes)


def measure_missing(datasets: Path, cache_folder: Path) -> None:
    cache_folder.mkdir(parents=True, exist_ok=True)
    for piece in pieces():
        if not (path := cache_folder / piece.file_name).exists():
            curve = _measured(piece, datasets)
            curve.save(path)
            print(f"{path.name}: {len(curve):,} fits, {curve.fit_seconds.sum():.0f} s", file=sys.stderr)


def curve_of(table: str, protocol: str, cache_folder: Path) -> dw.Curve:
    """All the pieces of one table and protocol, joined."""
    parts = [
        dw.read_curve(cache_folder / piece.file_name)
        for piece in pieces()
        if (piece.table, piece.protocol) == (table, protocol)
    ]
    columns = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("n", "error", "eval_rows", "fit_seconds")
    }
    # Each of Weiss and Tian's runs has a test set of its own, and all of Last's share one.
    first_splits = np.cumsum([0, *(part.split.max() + 1 for part in parts[:-1])]) * (protocol == WEISS_TIAN)
    split = np.concatenate([part.split + first for part, first in zip(parts, first_splits, strict=True)])
    return dw.Curve(**columns, split=split, learner="j48")


def _steps(pool: int, steps: int, which: range | tuple[int, ...]) -> tuple[int, ...]:
    return tuple(-(-pool * step // steps) for step in which)


def _measured(piece: Piece, datasets: Path) -> dw.Curve:
    frame, test = _frame(datasets / f"{piece.table}.csv.gz"), None
    target = frame.columns[-1]
    if piece.protocol == LAST:
        # Last's census-income rows are the published training and test files. His other splits are random.
        if piece.table != "census-income":
            frame = frame[np.random.default_rng(0).permutation(frame.height)]
        pool = LASTS_POOLS[piece.table]
        frame, test = frame[:pool], (frame[pool:], target)
    return dw.measure(
        "j48",
        frame,
        target,
        test=test,
        protocol=piece.protocol,
        repeats=piece.runs,
        sizes=piece.sizes,
        random_state=piece.number,
    )


@cache
def _frame(path: Path):
    return dw.read_table(path).frame
