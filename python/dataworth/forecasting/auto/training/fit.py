"""Fits the networks: pinball loss for the quantiles, a Poisson likelihood for the gains, and AdamW."""

from itertools import pairwise
from statistics import NormalDist
from typing import cast

import numpy as np
from numpy.typing import NDArray

from dataworth._core import splines_at
from dataworth.forecasting.auto import outputs
from dataworth.forecasting.auto.prior import Prior
from dataworth.forecasting.auto.profile import FEATURES, OFFSET
from dataworth.forecasting.auto.training.pilots import HORIZONS, Examples
from dataworth.model.forecast import SCORES

Float32s = NDArray[np.float32]

HIDDEN = (64, 64, 64)
BATCH = 256
LEARNING_RATE = 5e-3
REFITTING_RATE = 5e-4
# A refit follows its few curves too closely for new ones, so only this share of its change is kept.
KEPT_CHANGE = 0.5
WEIGHT_DECAY = 0.05
SMOOTHING = 0.3
# New sources of curves surprise more than known ones, so each quantile is fitted a little further out.
CAUTION = 1.07
GAIN_WEIGHT = 12
SMALL_GAIN_POWER = 0.5
# Missing a fall to a low error costs more, in proportion, than missing any other; so such futures weigh more.
LOW_ERROR_TILT = 0.7


class Objective:
    """The gradient of the loss with respect to the network's outputs."""

    def __init__(self, examples: Examples) -> None:
        self.anchor = examples.anchor
        ahead = HORIZONS >= 0
        truth = examples.truth[:, ahead]
        weight = np.isfinite(truth) * examples.weight[:, None]
        self.truth, self.weight = _float32(np.nan_to_num(truth)), _float32(weight / weight.mean())

        # The same curve at both ends of each doubling, and never worse later: one need not use every row.
        levels = np.minimum.accumulate(np.clip(examples.truth[:, HORIZONS % 1 == 0], -1, 4), axis=1)
        gains = -np.diff(levels, axis=1)
        left = np.where(examples.is_rate[:, None], np.nan_to_num(levels[:, 1:]), 0.6)
        weight = np.isfinite(gains) * (left + 0.1) ** -LOW_ERROR_TILT
        self.gains, self.gain_weight = (
            _float32(np.nan_to_num(gains)),
            _float32(GAIN_WEIGHT * weight / weight.mean()),
        )

        knots = np.eye(outputs.KNOTS)
        with_one_before = np.concatenate([2 * knots[:, :1] - knots[:, 1:2], knots], axis=1)
        self.basis = _float32(
            splines_at(-1, with_one_before, np.exp2(HORIZONS[ahead])).reshape(-1, outputs.KNOTS)
        )
        self.roughness = _float32(SMOOTHING * np.diff(knots, 3) @ np.diff(knots, 3).T)
        self.chances = _float32(np.array([[NormalDist().cdf(CAUTION * score)] for score in SCORES]))
        tails = np.exp(SCORES**2 / 4)
        self.tail_weight = _float32(tails / tails.mean())[:, None]

    def gradient(self, output: Float32s, batch: slice) -> Float32s:
        """Exact, except that it is clipped for losses above three times the reference, and at the caps."""
        heights, gaps, gains = outputs.decode(output, self.anchor[batch])
        heights = heights.reshape(-1, outputs.KNOTS)
        losses = np.exp(np.minimum(heights, 5))
        quantiles = ((losses - OFFSET) @ self.basis.T).reshape(len(output), SCORES.size, -1)
        delta = (
            ((quantiles > self.truth[batch, None]) - self.chances)
            * self.tail_weight
            * self.weight[batch, None]
        )
        by_height = (delta.reshape(len(heights), -1) @ self.basis) * np.minimum(
            losses, 3
        ) + heights @ self.roughness
        by_output = by_height.reshape(len(output), -1) @ outputs.HEIGHTS.T
        by_output[:, : outputs.KNOTS] *= outputs.step_scales(self.anchor[batch])
        by_output[:, outputs.KNOTS :] *= outputs.GAP_SCALE * gaps
        # The best size follows a gain's logarithm, so small gains must be right too.
        small_gain_weight = (0.05 / (gains + 0.002)) ** SMALL_GAIN_POWER
        delta = (gains - self.gains[batch]) * self.gain_weight[batch] * small_gain_weight
        by_gain = delta @ outputs.LOG_GAINS.matrix.T
        return np.concatenate([by_output, by_gain], axis=1)


def fit_networks(examples: Examples, networks: int) -> Prior:
    rng, widths = np.random.default_rng(2), (FEATURES, *HIDDEN, outputs.WIDTH)
    weights = []
    for _ in range(networks):
        for depth, (before, after) in enumerate(pairwise(widths), start=2):
            scale = (0.1 if depth == len(widths) else 1.2) / before**0.5
            weights += [rng.normal(0, scale, before * after), np.zeros(after)]
    start = Prior(widths, _float32(np.concatenate(weights)))
    return _as_saved(widths, _trained(start, examples, LEARNING_RATE, rng))


def refit_networks(prior: Prior, examples: Examples, rng: np.random.Generator) -> Prior:
    """Continue training from the given weights, slowly enough to keep most of what they have learnt."""
    change = _trained(prior, examples, REFITTING_RATE, rng) - prior.weights
    return _as_saved(prior.widths, prior.weights + KEPT_CHANGE * change)


def _as_saved(widths: tuple[int, ...], weights: NDArray[np.floating]) -> Prior:
    """The file keeps half precision, and a prior must forecast the same once it has been saved."""
    return Prior(widths, _float32(weights.astype(np.float16)))


def _trained(prior: Prior, examples: Examples, learning_rate: float, rng: np.random.Generator) -> Float32s:
    examples = examples.where(rng.permutation(examples.weight.size))
    objective, weights = Objective(examples), prior.weights.copy()
    shapes = [shape for layer in pairwise(prior.widths) for shape in (layer, layer[1:])]
    ends = np.cumsum([np.prod(shape) for shape in shapes])
    for network in weights.reshape(-1, ends[-1]):
        parameters = [
            part.reshape(shape) for part, shape in zip(np.split(network, ends[:-1]), shapes, strict=True)
        ]
        _descend(parameters, examples.features, objective, learning_rate, rng)
    return weights


def _descend(
    parameters: list[Float32s],
    features: Float32s,
    objective: Objective,
    learning_rate: float,
    rng: np.random.Generator,
) -> None:
    """Changes the parameters in place, in one pass over the examples, so that none is seen twice."""
    means, squares = [0 * parameter for parameter in parameters], [0 * parameter for parameter in parameters]
    starts = rng.permutation(len(features) // BATCH) * BATCH
    for step, start in enumerate(starts, start=1):
        batch = slice(start, start + BATCH)
        rate = float(
            learning_rate * min(1, 30 * step / starts.size) * (1 + np.cos(np.pi * step / starts.size)) / 2
        )
        gradients = backpropagate(parameters, features[batch], objective, batch)
        for parameter, gradient, mean, square in zip(parameters, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            decay = WEIGHT_DECAY * parameter if parameter.ndim > 1 else 0
            parameter -= rate * (mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8) + decay)


def backpropagate(
    parameters: list[Float32s], features: Float32s, objective: Objective, batch: slice
) -> list[Float32s]:
    """The gradient of the loss for each layer's matrix and bias, in the order of `parameters`."""
    matrices, biases = parameters[::2], parameters[1::2]
    activations, slopes = [features], []
    for matrix, bias in zip(matrices[:-1], biases[:-1], strict=True):
        summed = activations[-1] @ matrix + bias
        # The SiLU activation, with its sigmoid written so that it cannot overflow.
        gate = 0.5 + 0.5 * np.tanh(summed / 2)
        activations.append(cast(Float32s, summed * gate))
        slopes.append(gate + activations[-1] * (1 - gate))
    delta = objective.gradient(activations[-1] @ matrices[-1] + biases[-1], batch)
    gradients: list[Float32s] = []
    for matrix, activation in zip(reversed(matrices), reversed(activations), strict=True):
        gradients = [activation.T @ delta, delta.sum(axis=0), *gradients]
        if slopes:
            delta = (delta @ matrix.T) * slopes.pop()
    return gradients


def _float32(values: NDArray[np.floating]) -> Float32s:
    return values.astype(np.float32)
