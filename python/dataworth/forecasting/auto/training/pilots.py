"""Makes training examples from recorded curves: a pilot like a user's, and the losses that followed."""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from dataworth.forecasting.auto.profile import NODES, Profiles, features
from dataworth.model.checks import Floats, Ints

# Curves are recorded at the sizes SMALLEST * sqrt(2) ** k, for k below GRID.
GRID = 36
SMALLEST = 16
# Doublings from a pilot's largest size at which the truth is kept.
HORIZONS = np.array([-1, 0, 0.5, 1, 2, 3, 4, 5, 6, 7, 8])
# Each curve is seen as single runs, and as means of several.
RUNS = np.array([1] * 25 + [2, 2, 3, 3, 3, 4, 4, 5, 5, 5, 5, 8, 10, 15, 25])
PLAIN_SHARE = 0.45
PERFECT_SHARE = 0.03


@dataclass(frozen=True)
class CurveBank:
    """Recorded curves on the grid of sizes, with NaN where a size is missing.

    Attributes:
        family: The group of related data sets that each curve belongs to.
        valid_rows: The number of validation rows of each curve.
        truth: The mean test error of all runs, with shape (curves, GRID).
        seen: The validation error, averaged over each count of runs, with shape (curves, RUNS, GRID).
        train: The training error of the same runs.
        test: The test error of the same runs.
    """

    family: NDArray[np.str_]
    valid_rows: Ints
    truth: Floats
    seen: Floats
    train: Floats
    test: Floats


@dataclass(frozen=True)
class Examples:
    """`truth` is at HORIZONS, relative to `reference`. `curve` indexes the bank."""

    features: NDArray[np.float32]
    reference: Floats
    truth: Floats
    curve: Ints

    def where(self, chosen: NDArray[np.bool_]) -> "Examples":
        return Examples(*(getattr(self, each.name)[chosen] for each in fields(self)))


def draw_examples(bank: CurveBank, count: int, rng: np.random.Generator) -> Examples:
    """Some pilots are plain single runs. The others vary as users' do: folds, few rows, gaps, any scale."""
    curve, end = _draw_ends(bank, count, rng)
    varied = rng.random(count) >= PLAIN_SHARE

    def some(share: float) -> NDArray[np.bool_]:
        return varied & (rng.random(count) < share)

    view = np.where(some(0.75), rng.integers(25, RUNS.size, count), rng.integers(0, 25, count))
    behind, ahead = end[:, None] - np.arange(NODES), end[:, None] + (2 * HORIZONS).astype(int)
    error, train = _take(bank.seen[curve, view], behind), _take(bank.train[curve, view], behind)
    # The mean of all runs counts unlucky ones, which a pilot without errors is known not to be.
    truth = _take(np.where(error[:, :1] == 0, bank.test[curve, view], bank.truth[curve]), ahead)

    # Few real families can be learnt without error, so some curves are lowered until they can.
    (perfect,) = np.nonzero(rng.random(count) < PERFECT_SHARE)
    lowest = np.fmin.accumulate(bank.truth[curve[perfect]], axis=1) + 1e-9
    floor = _take(lowest, (end[perfect, None] + rng.integers(-5, 10, (perfect.size, 1))).clip(0, GRID - 1))
    for values, places in ((error, behind), (train, behind), (truth, ahead)):
        values[perfect] *= np.maximum(1 - floor / _take(lowest, places[perfect]), 0)

    # Blurring the level, the size and the row count leaves nothing to know a particular curve by.
    scale = np.where(some(0.25), np.exp(-5 * rng.random(count)), np.exp(rng.normal(0, 0.25, count)))
    scale = np.minimum(
        scale, 1 / np.nan_to_num(np.concatenate([error, truth], axis=1)).max(axis=1, initial=1e-3)
    )
    error, train, truth = (each * scale[:, None] for each in (error, train, truth))
    largest = SMALLEST * 2 ** (end / 2 + rng.normal(0, 0.45, count) + some(0.12) * 10 * rng.random(count))
    runs, rows = RUNS[view], bank.valid_rows[curve] * RUNS[view] / scale

    cross_validated = 1.25 * largest * 2 ** rng.normal(0, 0.3, count)
    fewer = np.where(rng.random(count) < 0.6, cross_validated, 2 ** rng.uniform(5.5, 14.5, count))
    fewer /= np.where(some(0.6), np.minimum(scale, 1), 1)  # Who has few errors tends to score on many rows.
    fewer = np.where(some(0.85), np.minimum(np.maximum(fewer, 20), rows), rows)
    error = _add_scoring_noise(error, rows, fewer, runs, rng)

    unmeasured = _draw_missing(some(0.45), some(0.25), some(0.12), rng)
    error[unmeasured] = train[unmeasured] = train[~some(0.6)] = np.nan
    usable = np.isfinite(error[:, 0])
    profiles = Profiles(
        error=error[usable],
        train_error=train[usable],
        largest=largest[usable],
        scoring_rows=np.where(some(0.2), np.nan, fewer * 2 ** rng.normal(0, 0.6, count))[usable],
        # Folds overlap, so that a user's fits are worth fewer runs than they number.
        runs=(runs * 2 ** (1.5 * rng.random(count) * (runs > 1)))[usable],
        is_rate=~(some(0.2) & (error[:, 0] > 0.005))[usable],
    )
    inputs, reference = features(profiles)
    return Examples(inputs, reference, truth[usable] / reference[:, None], curve[usable])


def _draw_ends(bank: CurveBank, count: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Where pilots end. Families with many data sets are damped, and so are ends with little future."""
    _, family, members = np.unique(bank.family, return_inverse=True, return_counts=True)
    known, place = np.isfinite(bank.truth), np.arange(GRID)
    last = (known * place).max(axis=1, keepdims=True)
    usual_pilot = np.select([place < 2, place < 5, place == 6, place > 16], [0, 0.35, 2, 0.6], 1)
    weight = (
        members[family, None] ** -0.5 * known * usual_pilot * np.clip((last - place + 0.5) / 8, 0, 1) ** 0.5
    )
    return np.divmod(rng.choice(weight.size, count, p=(weight / weight.sum()).ravel()), GRID)


def _take(curves: Floats, places: Ints) -> Floats:
    inside = (places >= 0) & (places < GRID)
    return np.where(inside, np.take_along_axis(curves, places.clip(0, GRID - 1), axis=1), np.nan)


def _add_scoring_noise(
    error: Floats, rows: Floats, fewer: Floats, runs: Ints, rng: np.random.Generator
) -> Floats:
    """Adds the binomial noise of a smaller scoring set. Most of it is shared by all sizes."""
    own = rng.normal(size=error.shape)
    for node in range(1, NODES):
        own[:, node] = 0.6 * own[:, node - 1] + 0.8 * own[:, node]
    shared = rng.uniform(0.55, 0.95, (len(error), 1))
    noise = np.sqrt(shared) * rng.normal(size=shared.shape) + np.sqrt(1 - shared) * own
    angle = np.arcsin(np.sqrt(error.clip(0, 1))) + noise * np.sqrt(1 / fewer - 1 / rows)[:, None] / 2
    grain = (fewer * np.minimum(runs, 2))[:, None]
    noisy = np.round(np.sin(angle.clip(0, np.pi / 2)) ** 2 * grain) / grain
    return np.where((fewer < rows)[:, None], noisy, error)


def _draw_missing(
    short: NDArray[np.bool_], strided: NDArray[np.bool_], holed: NDArray[np.bool_], rng: np.random.Generator
) -> NDArray[np.bool_]:
    node, count = np.arange(NODES), short.size
    span = np.where(short, rng.integers(1, NODES, count), NODES)[:, None]
    stride = np.where(strided, rng.choice([2, 2, 2, 3, 4, 6], count), 1)[:, None]
    return (
        (node >= span)
        | (node % stride > 0)
        | (holed[:, None] & (rng.random((count, NODES)) < 0.3) & (node > 0))
    )
