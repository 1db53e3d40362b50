"""Simulates scaling laws: power laws over a floor, which may start late, wander, or set in suddenly."""

import numpy as np

from dataworth.forecasting.auto.training.bank import CurveBank
from dataworth.model.checks import Floats

POINTS = 32
LONGEST = 16
STEP = 0.25
DOUBLINGS = np.arange(0, LONGEST + STEP, STEP)


def simulate(count: int, starts: list[str], rng: np.random.Generator) -> CurveBank:
    """Each curve begins to fall in one of the `starts`: "at once", "slowly" or "suddenly"."""

    def log_uniform(low: float, high: float) -> Floats:
        return np.exp(rng.uniform(np.log(low), np.log(high), (count, 1)))

    start = rng.choice(starts, (count, 1))
    sudden, slow = start == "suddenly", start == "slowly"
    exact = rng.random((count, 1)) < np.select([sudden, slow], [0, 0.08], 0.33)
    is_rate = rng.random((count, 1)) < np.select([sudden, exact, slow], [0.8, 0.3, 0.4], 0.68)
    large = (rng.random((count, 1)) < np.where(exact, 0.7, 0.3)) & ~sudden
    first = np.where(large, rng.uniform(10, 28, (count, 1)), rng.uniform(2.5, 10, (count, 1)))

    first = np.where(exact, first + 2.5, first)
    first = np.where(sudden, rng.uniform(2, 7.5, (count, 1)), first)

    reducible = _reducible_share(start, exact, rng)
    chance = rng.choice([0.5, 0.5, 0.5, 0.5, 0.67, 0.75, 0.8, 0.9, 0.99], (count, 1))
    # Few real curves show a late start among many classes, so the sudden ones supply more of those.
    chance = np.where(sudden & (rng.random((count, 1)) < 0.2), rng.uniform(0.85, 0.99, (count, 1)), chance)
    from_chance = rng.random((count, 1)) < np.select([sudden, slow], [0.6, 0.5], 0)
    top = np.where(from_chance, chance, rng.uniform(0.08, 0.97, (count, 1)))
    floor = top * rng.beta(1.4, 1.45, (count, 1))

    gap = rng.choice([0.5, 0.5, 0.5, 0.55], (count, 1))
    uneven = (rng.random((count, 1)) < 0.3) * rng.uniform(-0.3, 0.3, (count, POINTS))
    doublings = gap * (np.arange(POINTS) + 0.3 + uneven)
    below = np.minimum(doublings / STEP, DOUBLINGS.size - 2).astype(int)
    low, high = (np.take_along_axis(np.log(reducible), below + side, axis=1) for side in (0, 1))
    kept = doublings <= rng.uniform(9, LONGEST, (count, 1))
    above_floor = (top - floor) * np.exp(low + (high - low) * np.minimum(doublings / STEP - below, 1))
    clean = floor + above_floor

    # The luck of a training set shrinks with its size. That of the optimiser and of the test set does not.
    sampling = log_uniform(0.2, 2) * np.where(sudden, 1.5, 1) * 2 ** (-(first + doublings) / 2)
    noise = np.hypot(np.minimum(sampling, 0.3), log_uniform(1e-3, 0.04))
    noise = np.where(exact, log_uniform(1e-5, 0.005), noise)
    noise *= np.hypot(above_floor, 0.4 * clean) / clean * np.where(is_rate, np.sqrt(1.02 - clean), 1)
    # A model that has not begun to learn often gives one answer for every row, and so scores steadily.
    steady = sudden & (rng.random((count, 1)) < 0.7)
    noise *= np.where(steady, np.sqrt(1.003 - above_floor / (top - floor)), 1)
    # Runs share some of their luck, as when they train on the same subsets. A recorded truth has it too.
    shared = rng.random((count, 1)) * ~exact
    truth = clean * np.exp(noise * np.sqrt(shared) * rng.normal(size=clean.shape))
    own, runs = noise * np.sqrt(1 - shared), rng.choice([2, 3, 3, 5, 10], (count, 1))
    seen = [truth * np.exp(own / np.sqrt(each) * rng.standard_t(6, clean.shape) * 0.82) for each in (1, runs)]
    scatter = truth * own * np.sqrt(rng.chisquare(runs - 1, clean.shape) / (runs - 1) / runs)
    ceiling = np.where(is_rate, 1, np.inf)
    return CurveBank(
        family=np.full(count, "simulated"),
        is_rate=is_rate[:, 0],
        curve=np.nonzero(kept)[0],
        log_n=(first + doublings)[kept],
        truth=np.minimum(truth, ceiling)[kept],
        seen=np.stack([np.minimum(each, ceiling)[kept] for each in seen], axis=1),
        train=np.full((kept.sum(), 2), np.nan),
        scatter=np.stack([0 * scatter[kept], scatter[kept]], axis=1),
        runs=np.hstack([np.ones((count, 1)), runs]),
        rows=np.full((count, 2), np.nan),
    )


def _reducible_share(start: np.ndarray, exact: np.ndarray, rng: np.random.Generator) -> Floats:
    """The share of the loss above the floor that is left at each of `DOUBLINGS`. Its exponent varies."""
    shape = start.shape
    exponent = np.clip(rng.lognormal(np.log(0.24), 0.6, shape), 0.03, 1.1)
    slow = _step_up((DOUBLINGS - rng.uniform(-1, 7.5, shape)) / rng.uniform(0.8, 2.8, shape))
    since = DOUBLINGS - rng.uniform(2, 7, shape)
    burst = rng.uniform(0.1, 0.8, shape) * np.exp(-np.maximum(since, 0) / rng.uniform(0.7, 2.5, shape))
    sudden = _step_up(since / rng.uniform(0.2, 0.7, shape)) * (exponent + burst) + 0.02 * rng.random(shape)
    exponents = np.select([start == "slowly", start == "suddenly"], [exponent * slow, sudden], exponent)

    waves = rng.normal(0, 1, (*shape, 4)) / rng.uniform(1.5, 5, (*shape, 1))
    wander = np.cos(waves * DOUBLINGS[:, None] + rng.uniform(0, 2 * np.pi, waves.shape)).sum(axis=2) / 2**0.5
    exponents = exponents * np.exp(wander * rng.uniform(0.05, 0.5, shape) * np.where(exact, 0.35, 1))
    share: Floats = np.exp2(-STEP * (exponents.cumsum(axis=1) - exponents / 2))
    return share


def _step_up(place: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(place / 2)
