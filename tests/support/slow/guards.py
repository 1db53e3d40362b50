"""The codes of the warnings that the core finds."""

import numpy as np


def codes(curve, evidence, fitted):
    """`fitted` gives the expected loss."""
    error, baseline = evidence.error, curve.baseline_error
    shapes = {
        "no-skill": baseline
        and error[-1] >= baseline - np.clip(evidence.noise[-1], 0.02 * baseline, baseline / 2),
        "rising": _rising(evidence),
        "no-errors": curve.is_rate and error[-1] == 0,
        "flat": not baseline and _flat(evidence),
    }
    shape = next((code for code, found in shapes.items() if found), None)
    may_be_guessing = shape == "flat" and curve.is_rate and error[-1] > 0.4
    found = {
        "few-rows": curve.owned < (100 if curve.unit == "rows" else 20)
        or (evidence.scoring_rows or 100) < 100,
        "narrow-range": curve.n.max() < 2 * curve.n.min(),
        shape: shape,
        "not-begun": (not shape or may_be_guessing) and _not_begun(evidence, baseline or error.max()),
        "poor-fit": _misfit(evidence, fitted) >= 3,
    }
    return [code for code, has in found.items() if has]


def _rising(evidence):
    error, noise = evidence.error, evidence.noise * max(_roughness(evidence), 1)
    steady = error.argmax() == error.size - 1 and -_decline_z_score(evidence) >= 3
    if error.size > 5:
        error, noise = (error[1:] + error[:-1]) / 2, np.hypot(noise[1:], noise[:-1]) / 2
    return steady or ((error[-1] - error) / np.hypot(noise[-1], noise)).max() >= 3


def _flat(evidence):
    error, noise = evidence.error, evidence.noise * _smoothness(evidence)
    fell = (error - error[-1] > 2 * np.hypot(noise, noise[-1])).any()
    return not (fell or _decline_z_score(evidence) > 2 * _smoothness(evidence))


def _not_begun(evidence, start):
    error, log_n = evidence.error, evidence.log_n
    middle = np.interp((log_n[0] + log_n[-1]) / 2, log_n, error)
    early, late = error[0] - middle, middle - error[-1]
    noise = 2 * evidence.noise[error.size // 2] * _smoothness(evidence)
    hardly_moved = error[-1] > 0.92 * start and early <= noise
    speeding_up = error[-1] > 0.75 * start and late > max(2 * early, noise)
    return hardly_moved or speeding_up


def _misfit(evidence, fitted):
    recent = evidence.log_n >= evidence.log_n[-1] - 4
    expected = fitted(np.exp2(evidence.log_n[recent]))
    usual = np.median(evidence.scatter / np.maximum(evidence.error, 1e-300)) / np.sqrt(2)
    misses = (expected - evidence.error[recent]) / np.maximum(evidence.noise[recent], usual * expected)
    misses /= min(max(_roughness(evidence), 0.5), 1)
    return float(np.sqrt(np.mean(np.minimum(np.abs(misses), 1e6) ** 2)))


def _decline_z_score(evidence):
    """How steeply the whole curve falls, in standard errors. It can show a trend that no pair does."""
    least = evidence.noise.min()
    weights = (least / evidence.noise) ** 2
    centred = evidence.log_n - weights @ evidence.log_n / weights.sum()
    return float(-(weights * centred) @ evidence.error / least / max(np.sqrt(weights @ centred**2), 1e-9))


def _smoothness(evidence):
    """The share of the assumed noise that a curve shows. Only for a rate does the level imply any noise."""
    if evidence.is_rate or evidence.error.size < 4:
        return 1.0
    shown = max(_roughness(evidence, least_sizes=4), float(np.mean(evidence.scatter / evidence.noise)))
    return min(max(2 * shown, 1e-3), 1)


def _roughness(evidence, least_sizes=5):
    """How far sizes lie off the line between their neighbours, as a multiple of the assumed noise."""
    error, log_n = evidence.error, evidence.log_n
    if error.size < least_sizes:
        return 1.0
    between = error[:-2] + (error[2:] - error[:-2]) * (log_n[1:-1] - log_n[:-2]) / (log_n[2:] - log_n[:-2])
    off = np.sort(np.abs(error[1:-1] - between) / evidence.noise[1:-1])
    return 1.2 * float(off[(off.size - 1) // 2])
