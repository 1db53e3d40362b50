"""Makes training examples from finished curves: a pilot like a user's, and the losses that followed."""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from dataworth.forecasting.auto.profile import POINTS, Profiles, inputs_of
from dataworth.forecasting.auto.training.bank import CurveBank
from dataworth.model.checks import Bools, Floats, Ints

# Doublings from a pilot's largest size at which the truth is kept.
HORIZONS = np.array([-1, 0, 0.5, 1, 2, 3, 4, 5, 6, 7, 8])
_CHUNK = 4000
# Curves whose scoring rows are unknown are taken to have had about this many.
_MANY_ROWS = 100_000


@dataclass(frozen=True)
class Examples:
    """`truth` is at HORIZONS, on the scale of the network's outputs."""

    features: NDArray[np.float32]
    anchor: NDArray[np.float32]
    truth: Floats
    weight: Floats
    is_rate: Bools
    family: NDArray[np.str_]

    def where(self, chosen: Bools | Ints) -> "Examples":
        return Examples(*(getattr(self, each.name)[chosen] for each in fields(self)))

    @staticmethod
    def joined(parts: list["Examples"]) -> "Examples":
        names = [each.name for each in fields(Examples)]
        return Examples(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


@dataclass(frozen=True, kw_only=True)
class Variety:
    """How far pilots depart from the curves that they are cut from.

    Attributes:
        varied: The share that are measured in other ways: several runs, few scoring rows, gaps, any scale.
        blur: The standard deviation of the logarithm of their level, and half that of their size.
        warp: The same, of their steepness and of their pace. It makes a few curves stand for many.
        perfect: The share that are lowered until they end without errors.
        strided: The share that skip sizes, whether or not they are varied.
        bare: The share of those not varied that look like a table in a paper: few sizes, in any unit, and
            mostly without a count of scoring rows.
        least_left: Pilots end only where at least this share of the curve's first loss is left.
    """

    varied: float
    blur: float
    warp: float
    perfect: float = 0.0
    strided: float = 0.0
    bare: float = 0.0
    least_left: float = 0.0


def draw_examples(bank: CurveBank, count: int, variety: Variety, rng: np.random.Generator) -> Examples:
    ends = rng.choice(bank.curve.size, count, p=_chances_of_ends(bank, variety.least_left))
    chunks = np.array_split(ends, -(-count // _CHUNK))
    return Examples.joined([_examples(bank, chunk, variety, rng) for chunk in chunks])


def _chances_of_ends(bank: CurveBank, least_left: float) -> Floats:
    """Where pilots end. Large families are damped, and so are long curves and ends with little future."""
    _, family, members = np.unique(bank.family, return_inverse=True, return_counts=True)
    first, last = (np.searchsorted(bank.curve, bank.curve, side) for side in ("left", "right"))
    seen, to_come = bank.log_n - bank.log_n[first], bank.log_n[last - 1] - bank.log_n
    usual = np.select(
        [np.arange(first.size) < first + 2, seen < 1.9, seen < 5.2, seen < 8.2], [0, 0.3, 1, 0.6], 0.35
    )
    weight = usual * np.clip((to_come + 0.1) / 4, 0, 1) ** 0.5
    weight *= (members[family] ** -0.5 / (np.bincount(bank.curve, weight) + 1) ** 0.25)[bank.curve]
    weight *= bank.truth >= least_left * bank.truth[first]
    chances: Floats = weight / weight.sum()
    return chances


def _examples(bank: CurveBank, end: Ints, variety: Variety, rng: np.random.Generator) -> Examples:
    count, curve = end.size, bank.curve[end]
    varied = rng.random(count) < variety.varied

    def some(share: float) -> Bools:
        return varied & (rng.random(count) < share)

    def blurred(spread: float) -> Floats:
        return np.exp(rng.normal(0, spread, count))

    single_runs = bank.seen.shape[1] // 2
    view = rng.integers(single_runs, size=count) + single_runs * some(0.7)
    bare = ~varied & (rng.random(count) < variety.bare)
    strided = some(0.35) | bare | (rng.random(count) < variety.strided)
    short = some(0.4) | (bare & (rng.random(count) < 0.4))
    point, measured = _draw_points(bank, end, view, short, strided, some(0.12), rng)
    error, train, scatter = (
        np.where(measured, each[point, view[:, None]], np.nan)
        for each in (bank.seen, bank.train, bank.scatter)
    )
    pace = blurred(variety.warp / 2)[:, None]
    truth = _truth_at(bank, end, view, HORIZONS / pace)
    is_rate = bank.is_rate[curve] & ~(some(0.2) & (error[:, 0] > 0.005))

    # Warping and blurring stop the network from memorising particular curves.
    pivot, power = np.fmax.reduce(error, axis=1)[:, None] + 1e-300, blurred(variety.warp)[:, None]
    scale = np.where(some(0.2) & is_rate, np.exp(-5 * rng.random(count)), blurred(variety.blur))[:, None]
    # Few real families can be learnt without error, so some curves are lowered until they can.
    perfect = is_rate & (rng.random(count) < variety.perfect)
    reached = _truth_at(bank, end, view, rng.uniform(-2.5, 5, (count, 1)))
    floor = np.where(perfect[:, None], np.nan_to_num(reached), 0)
    before = np.maximum(1 - floor / (np.maximum.accumulate(bank.truth[point], axis=1) + 1e-300), 0)
    after = np.maximum(1 - floor / (np.fmin.accumulate(truth, axis=1) + 1e-300), 0)
    error, train, scatter, truth = error * before, train * before, scatter * before, truth * after
    error, train, truth = (scale * pivot * (each / pivot) ** power for each in (error, train, truth))
    excess = np.maximum(np.fmax.reduce(np.hstack([error, truth]), axis=1) * is_rate, 1)[:, None]
    pilots = Profiles(
        behind=np.where(measured, (bank.log_n[end, None] - bank.log_n[point]) * pace, np.nan),
        error=error / excess,
        train_error=np.where(some(0.6)[:, None], train / excess, np.nan),
        scatter=np.nan_to_num(scatter[:, :3] * scale / excess).sum(axis=1) / 3,
        log_n=bank.log_n[end] + rng.normal(0, 2 * variety.blur + 3 * variety.warp, count),
        scoring_rows=bank.rows[curve, view] / np.where(is_rate, scale[:, 0], 1),
        # Folds overlap, so that a user's fits are worth fewer runs than they number.
        runs=bank.runs[curve, view] * 2 ** (1.5 * rng.random(count) * (bank.runs[curve, view] > 1)),
        is_rate=is_rate,
    )
    pilots = _scored_on_fewer_rows(pilots, some(0.8), np.minimum(scale[:, 0], 1) ** some(0.6), rng)
    uncounted = some(0.2) | (bare & (rng.random(count) < 0.75))
    other_unit = some(0.12) * 12 * rng.random(count) + bare * rng.normal(0, 6 * variety.blur, count)
    pilots = replace(
        pilots,
        log_n=pilots.log_n + other_unit,
        scoring_rows=np.where(uncounted, np.nan, pilots.scoring_rows * blurred(1.5 * variety.blur)),
    )
    usable = measured[:, 0]
    pilots = Profiles(**{each.name: getattr(pilots, each.name)[usable] for each in fields(pilots)})
    features, anchor, origin, reference = inputs_of(pilots)
    relative = ((truth / excess)[usable] - origin[:, None]) / reference[:, None]
    return Examples(
        features, anchor, relative, _weights(pilots, reference), pilots.is_rate, bank.family[curve[usable]]
    )


def _weights(pilots: Profiles, reference: Floats) -> Floats:
    """Absolute errors would ignore good models and smooth curves, and relative ones would see only them."""
    with np.errstate(invalid="ignore"):
        bumps = np.abs(np.diff(pilots.error[:, :6], 2)) / reference[:, None]
    roughness = (np.nansum(bumps, axis=1) + 0.02) / (np.isfinite(bumps).sum(axis=1) + 0.2)
    weights: Floats = (np.where(pilots.is_rate, reference, 0.2) + 0.01) ** 0.5 * (roughness + 0.01) ** -0.25
    return weights


def _draw_points(
    bank: CurveBank,
    end: Ints,
    view: Ints,
    short: Bools,
    strided: Bools,
    holed: Bools,
    rng: np.random.Generator,
) -> tuple[Ints, Bools]:
    """The points that each pilot measured, the largest size first, and which of them exist."""
    back, count = np.arange(2 * POINTS), end.size
    point = np.maximum(end[:, None] - back, 0)
    gap = bank.log_n[end] - bank.log_n[end - 1]
    stride = np.where(strided, np.round(rng.choice([1, 1, 1, 1, 1.5, 2, 3.3], count) / gap), 1).clip(1)
    kept = (
        (back <= end[:, None])
        & (bank.curve[point] == bank.curve[end, None])
        & np.isfinite(bank.seen[point, view[:, None]])
        & (back % stride[:, None] == 0)
        & ~(holed[:, None] & (rng.random(point.shape) < 0.3) & (back > 0))
    )
    most = np.where(short, rng.choice([1, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5, 6, 6, 7, 8, 9, 10], count), POINTS)
    kept &= (kept.cumsum(axis=1) <= most[:, None]) & kept[:, :1]
    order = np.argsort(~kept, axis=1, kind="stable")[:, :POINTS]
    return np.take_along_axis(point, order, axis=1), np.take_along_axis(kept, order, axis=1)


def _truth_at(bank: CurveBank, end: Ints, view: Ints, doublings: Floats) -> Floats:
    """The true loss so far beyond each pilot, interpolated, with NaN outside its curve."""
    # The curves are laid far apart on one axis.
    places = 1000 * bank.curve + bank.log_n
    wanted = places[end, None] + doublings
    first, after = (np.searchsorted(bank.curve, bank.curve[end], side)[:, None] for side in ("left", "right"))
    place = np.interp(wanted, places, np.arange(places.size)).clip(first, after - 1)
    around = np.array([np.floor(place), np.ceil(place)]).astype(int)
    # The mean of all runs counts unlucky ones, which a pilot without errors is known not to be.
    lucky = bank.seen[end, view, None] == 0
    low, high = np.where(lucky, bank.seen[around, view[:, None]], bank.truth[around])
    inside = (wanted > places[first] - 0.1) & (wanted < places[after - 1] + 0.1)
    return np.where(inside, low + (high - low) * (place % 1), np.nan)


def _scored_on_fewer_rows(
    pilots: Profiles, chosen: Bools, rarity: Floats, rng: np.random.Generator
) -> Profiles:
    """Adds the noise of a smaller scoring set. Most of it is shared by all sizes."""
    count, rate = chosen.size, pilots.is_rate[:, None]
    known = np.isfinite(pilots.scoring_rows)
    rows = np.where(known, pilots.scoring_rows, _MANY_ROWS * 2 ** rng.normal(0, 3, count))
    folds = rng.random(count) < 0.6
    fewer = np.where(
        folds, 1.25 * 2 ** (pilots.log_n + rng.normal(0, 0.3, count)), 2 ** rng.uniform(5.5, 16, count)
    )
    # Users with low error rates tend to have large test sets.
    fewer = np.where(chosen, np.minimum(np.maximum(fewer / rarity, 20), rows), rows)
    spread = np.sqrt(1 / fewer - 1 / rows)[:, None]

    own = rng.normal(size=pilots.error.shape)
    for point in range(1, POINTS):
        own[:, point] = 0.6 * own[:, point - 1] + 0.8 * own[:, point]
    # A rate that was smoothed, or comes from a formula, is no more certain for that.
    smoothed = rate & (rng.random((count, 1)) < 0.12)
    shared = np.where(smoothed, 1, rng.uniform(0.55, 0.97, (count, 1)))
    noise = spread * (np.sqrt(shared) * rng.normal(size=shared.shape) + np.sqrt(1 - shared) * own)

    angle = np.arcsin(np.sqrt(pilots.error.clip(0, 1))) + noise / 2
    grain = np.where(smoothed, 1e9, (fewer * np.minimum(pilots.runs, 2))[:, None])
    rates = np.round(np.sin(angle.clip(0, np.pi / 2)) ** 2 * grain) / grain
    # The loss of one row varies by about its mean: less for absolute errors, and more for squared ones.
    variation = rng.lognormal(0, 0.4, (count, 1))
    error = np.where(
        spread > 0, np.where(rate, rates, pilots.error * np.exp(variation * noise)), pilots.error
    )

    latest = error[:, :1]
    one_row = np.where(rate, np.sqrt(np.abs(latest * (1 - latest))), variation * latest)
    # Folds show the luck of their scoring rows. Runs on one test set show only what they do not share.
    shown = (one_row * spread * np.where(folds[:, None] & ~smoothed, 1, np.sqrt(1 - shared)))[:, 0] * (
        pilots.runs > 1
    )
    return replace(
        pilots,
        error=error,
        scatter=np.hypot(pilots.scatter, shown * np.sqrt(rng.chisquare(5, count) / 5)),
        scoring_rows=np.where(chosen | known, fewer, np.nan),
    )
