"""The features that the prior takes as input."""

from types import SimpleNamespace

import numpy as np

from dataworth.forecasting.auto.profile import OFFSET, POINTS

_UNKNOWN_ROWS = 5000
# The shape is read off at these numbers of doublings before the largest size.
_NODES = np.array([0, 0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 7])
# The error of guessing among so many equal classes, where a model that has not begun to learn stays.
_CHANCE_LEVELS = 1 - 1 / np.array([2, 3, 4, 5, 10])
# The trends forget earlier points over these numbers of doublings.
_MEMORIES = (0.8, 2.0, 8.0)
# An error rate usually falls by about a twentieth of itself with each doubling.
_CHANGES_PER_REFERENCE = 20
# Fits share at most 97% of the variance that their scoring rows cause, so the rest shows between them.
_MAX_SHARED_NOISE = 6


def profile_of(evidence):
    def last_points(values):
        row = np.full((1, POINTS), np.nan)
        if values is not None:
            row[0, : values.size] = values[::-1][:POINTS]
        return row

    return SimpleNamespace(
        behind=last_points(evidence.log_n[-1] - evidence.log_n),
        error=last_points(evidence.error),
        train_error=last_points(evidence.train_error),
        scatter=evidence.scatter[-3:].mean(keepdims=True),
        log_n=evidence.log_n[-1:],
        scoring_rows=np.array([evidence.scoring_rows or np.nan]),
        runs=evidence.runs[-3:].mean(keepdims=True),
        is_rate=np.array([evidence.is_rate]),
    )


class _Points:
    """Where each curve's points lie. Missing ones come last, and repeat the earliest measured one."""

    def __init__(self, behind):
        self.measured = np.isfinite(behind)
        self.count = self.measured.sum(axis=1)
        self._source = np.minimum(np.arange(POINTS), self.count[:, None] - 1)
        self.behind = self.filled(behind)
        self.gaps = np.diff(self.behind)

    def filled(self, values):
        return np.take_along_axis(values, self._source, axis=1)

    def weights(self, memory, neighbours=0):
        """Weights that sum to 1 and favour late points. A point with fewer earlier `neighbours` gets 0."""
        weights = np.exp(-self.behind[:, : POINTS - neighbours] / memory) * self.measured[:, neighbours:]
        return weights / (weights.sum(axis=1, keepdims=True) + 1e-300)

    def at_nodes(self, values):
        """Linear interpolation, which stays level before the earliest point."""
        crossed = (_NODES[:, None] - self.behind[:, None, :-1]) / np.maximum(self.gaps[:, None], 1e-9)
        return values[:, :1] + np.einsum("cnp,cp->cn", crossed.clip(0, 1), np.diff(values))

    def roughness(self, values):
        """The mean distance of the points from the line, and from the parabola, through their neighbours."""
        slopes = np.diff(values) / np.maximum(self.gaps, 1e-9)
        later, earlier = self.gaps[:, :-1], self.gaps[:, 1:]
        curvatures = np.diff(slopes) / np.maximum(later + earlier, 1e-9)
        areas = later * earlier
        off_line = _dot(self.weights(2.5, 2), np.abs(curvatures) * areas)
        return off_line, _dot(self.weights(2.5, 3), np.abs(np.diff(curvatures)) * areas[:, :-1]) / 2

    def trend(self, values, memory):
        """A weighted line and parabola in log n, by orthogonal polynomials."""
        weights, rest = self.weights(memory), values - values[:, :1]

        def centred(column):
            return column - _dot(weights, column)[:, None]

        def coefficient(column, along):
            return _dot(weights * along, column) / (_dot(weights * along, along) + 1e-9)

        line, square = centred(self.behind), centred(self.behind**2)
        tilt = coefficient(square, line)
        quadratic = square - tilt[:, None] * line
        slope, curvature = coefficient(centred(rest), line), coefficient(centred(rest), quadratic)
        off_line = centred(rest) - slope[:, None] * line
        off_parabola = off_line - curvature[:, None] * quadratic
        return SimpleNamespace(
            slope=slope,
            last_slope=slope - curvature * tilt,
            curvature=curvature,
            last_off_line=off_line[:, 0],
            last_off_parabola=off_parabola[:, 0],
            off_line=_dot(weights, np.abs(off_line)),
            off_parabola=_dot(weights, np.abs(off_parabola)),
        )


def inputs_of(profiles):
    """Each feature is scaled to about ±1."""
    points = _Points(profiles.behind)
    error, rate, rows_matter = (
        points.filled(profiles.error),
        profiles.is_rate,
        np.isfinite(profiles.scoring_rows),
    )
    rows = np.where(rows_matter, profiles.scoring_rows, _UNKNOWN_ROWS)
    latest, highest = error[:, 0], error.max(axis=1)

    # After a steep drop, the sizes before it say little about the scale of what follows.
    level = np.minimum(_dot(points.weights(0.8), error), 2 * latest + 1 / rows) + 1 / rows
    unit = np.maximum(latest, 1e-6 * highest + 1e-300)
    scale, scoring_noise, shares = _scale_of_change(
        points,
        error / unit[:, None],
        profiles.scatter / unit,
        np.where(rows_matter, rows, np.inf),
        profiles.runs,
    )
    reference = np.where(rate, level, scale * unit)
    origin = np.where(rate, 0, latest - reference)
    level = np.clip(level, 1e-5, 0.995)
    noise = np.where(rate, np.sqrt((1 - level) / (level * rows)), scoring_noise / scale)
    # Test rows with negligible noise would only reveal the level of a loss that is not a rate.
    rows_matter &= rate | (noise > 0.004)
    noise *= rows_matter

    shape = np.log(np.maximum((error - origin[:, None]) / reference[:, None], 0) + OFFSET)
    at_nodes, within = points.at_nodes(shape), points.behind[:, -1:] > _NODES[:-1] + 0.1
    off_line, off_parabola = points.roughness(shape)
    trends = [points.trend(shape, memory) for memory in _MEMORIES]
    roughness = np.where(points.count > 3, off_parabola, off_line + 0.01)
    uncertainty = np.minimum(
        25 * np.sqrt(roughness**2 + (profiles.scatter / reference) ** 2 + noise**2 / 4) + 0.04, 1
    )
    summary = [
        np.log(uncertainty) + 0.7,
        (np.clip(profiles.log_n, 3, 22) - 9) / 3.5,
        np.log(np.clip(profiles.runs, 1, 25)) / 1.5,
        np.log(points.count / 6) * 2,
        points.count <= 3,
        np.log(points.behind[:, -1] + 0.5) * 2 - 3,
        np.log(points.gaps[:, 0] + 0.25) * 2,
        _magnitude(off_line),
        _magnitude(off_parabola) * (points.count > 3),
        profiles.scatter > 1e-9 * reference,
        _magnitude(profiles.scatter / reference) * (profiles.scatter > 1e-9 * reference),
        2 * _dot(points.weights(1.5, 1), np.abs(np.diff(shape)) < 1e-6),
        2 * _dot(points.weights(1.5), error == 0) * rate,
        rows_matter,
        rows_matter * (np.log(np.clip(rows, 30, 50_000)) - 6.5) / 1.5,
        rows_matter * _magnitude(np.hypot(noise, 0.005)),
        rows_matter * (np.arcsinh(2 * off_line / np.hypot(noise, 0.005)) - 1),
        rate,
        rate * (np.clip(np.log(level / (1 - level)), -7, 4) + 1.3) / 1.5,
        rate * (level - 0.3) * 4,
        rate * (np.minimum(highest, 1) - 0.45) * 4,
        rate * 2 * np.exp(-(((latest.clip(0, 1)[:, None] - _CHANCE_LEVELS) / 0.03) ** 2)).max(axis=1),
        *(~rate * shares),
    ]
    columns = [
        np.arcsinh(2 * at_nodes),
        0.6 * np.arcsinh(8 * np.diff(at_nodes) / np.diff(_NODES)),
        within[:, 2::2] - 0.5,
        np.array(summary).T,
        *map(_trend_features, trends),
        _training_gap_features(points, points.filled(profiles.train_error), error, reference),
    ]
    features = np.clip(np.concatenate(columns, axis=1), -5, 5)
    anchor = np.column_stack([shape[:, 0], trends[0].last_slope.clip(0, 0.4), uncertainty])
    return features.astype(np.float32), anchor.astype(np.float32), origin, reference


def _scale_of_change(points, error, scatter, rows, runs):
    """The reference for a loss that is not a rate, its scoring noise, and the level's part in it.

    All losses here are relative to the latest. Such a loss may have any floor, so the reference follows how
    much it changes. The level counts only where the curve shows too little: it has few points, or its fall
    is lost in noise or still gathering speed.
    """
    error = np.minimum(error, 6)
    overall, recent = points.trend(error, 8), points.trend(error, 1.2)
    spare_points = np.maximum(points.count - 3, 0) + 3 * (np.minimum(runs, 3) - 1)
    too_few = 1 / (1 + spare_points) ** 3
    seen_noise = np.where(scatter > 1e-9, scatter, points.roughness(error)[1])
    scoring_noise = np.minimum(rows**-0.5, _MAX_SHARED_NOISE * seen_noise + too_few)

    uncertainty = seen_noise / np.maximum(points.behind[:, -1], 1) + 0.6 * np.maximum(recent.slope, 0) + 3e-4
    not_begun = 1 / (1 + np.clip(overall.slope / uncertainty, 0, 100) ** 20)
    from_level = np.array([0.3 * too_few, not_begun])
    parts = [_CHANGES_PER_REFERENCE * recent.slope, 8 * recent.off_line, 6 * scoring_noise, *from_level]
    scale = np.clip(np.linalg.norm(parts, axis=0), 1e-3, 6)
    return scale, scoring_noise, np.arcsinh(3 * from_level / scale)


def _trend_features(trend):
    slowing = trend.curvature * trend.slope / (trend.slope**2 + trend.off_parabola**2 + 1e-5)
    columns = [
        1.5 * np.arcsinh(8 * trend.slope) - 0.7,
        1.5 * np.arcsinh(8 * trend.last_slope) - 0.7,
        0.7 * np.arcsinh(100 * trend.slope) - 1.5,
        0.7 * np.arcsinh(60 * trend.curvature),
        np.arcsinh(6 * slowing),
        0.7 * np.arcsinh(30 * trend.last_off_line),
        0.7 * np.arcsinh(30 * trend.last_off_parabola),
        _magnitude(trend.off_line),
        _magnitude(trend.off_parabola),
    ]
    return np.array(columns).T


def _training_gap_features(points, train_error, error, reference):
    """Training error far below the measured one leaves room for more data to help."""
    known = np.isfinite(train_error).all(axis=1, keepdims=True)
    share = np.clip(1 + np.where(known, train_error - error[:, :1], 0) / reference[:, None], 0, 2)
    latest, before, early = share[:, 0], _dot(points.weights(1), share), _dot(points.weights(8), share)
    return known * np.array([np.ones_like(latest), latest, before, early, np.log(latest + 0.02) / 2]).T


def _magnitude(share):
    return (np.log(share + 3e-4) + 4.2) / 1.5


def _dot(weights, values):
    return np.einsum("cp,cp->c", weights, values)
