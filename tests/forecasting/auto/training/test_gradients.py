"""The hand-written backpropagation, against finite differences of a loss that is written out here."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import expit

from dataworth.forecasting.auto import outputs
from dataworth.forecasting.auto.profile import OFFSET
from dataworth.forecasting.auto.training.fit import Objective, backpropagate
from dataworth.forecasting.auto.training.pilots import HORIZONS, Examples

WIDTHS = (5, 7, 6, outputs.WIDTH)
BATCH = slice(2, 10)


def random_examples(rng, count=12):
    truth = 2 ** (-rng.uniform(0, 0.3, (count, 1)) * HORIZONS) * rng.lognormal(
        0, 0.05, (count, HORIZONS.size)
    )
    truth[rng.integers(2, 12, (count, 1)) < HORIZONS] = np.nan
    features = rng.normal(size=(count, WIDTHS[0])).astype(np.float32)
    anchor = rng.uniform([-0.1, 0, 0.04], [0.1, 0.2, 1], (count, 3)).astype(np.float32)
    return Examples(
        features, anchor, truth, rng.uniform(0.1, 2, count), rng.random(count) < 0.5, np.full(count, "")
    )


def loss(parameters, features, objective):
    output = features
    for depth, (matrix, bias) in enumerate(zip(parameters[::2], parameters[1::2], strict=True)):
        output = (output * expit(output) if depth else output) @ matrix + bias
    heights, _, gains = outputs.decode(output, objective.anchor[BATCH])
    assert np.exp(heights).max() < 3, "Training clips the gradient of larger losses on purpose."

    residual = objective.truth[BATCH, None] - (np.exp(heights) - OFFSET) @ objective.basis.T
    pinball = np.maximum(objective.chances * residual, (objective.chances - 1) * residual)
    roughness = np.einsum("csi,ij,csj", heights, objective.roughness, heights) / 2
    # The quasi-likelihood whose derivative is Poisson's, 1 - truth / gain, times sqrt(0.05 / (gain + 0.002)).
    root, offset = np.sqrt(gains + 0.002), np.sqrt(0.002)
    poisson = np.sqrt(0.05) * 2 * (root + objective.gains[BATCH] * np.arctanh(offset / root) / offset)
    return (
        (pinball * objective.tail_weight * objective.weight[BATCH, None]).sum()
        + roughness
        + (poisson * objective.gain_weight[BATCH]).sum()
    )


@pytest.mark.parametrize("seed", range(3))
def test_every_gradient_agrees_with_finite_differences(seed):
    rng, step = np.random.default_rng(seed), 1e-6
    examples = random_examples(rng)
    objective, features = Objective(examples), examples.features[BATCH].astype(float)
    shapes = [shape for layer in pairwise(WIDTHS) for shape in (layer, layer[1:])]
    parameters = [rng.normal(0, 0.2, shape) for shape in shapes]

    gradients = backpropagate(parameters, features, objective, BATCH)
    for parameter, gradient in zip(parameters, gradients, strict=True):
        expected = np.empty_like(parameter)
        for index, value in np.ndenumerate(parameter.copy()):
            parameter[index] = value + step
            above = loss(parameters, features, objective)
            parameter[index] = value - step
            expected[index] = (above - loss(parameters, features, objective)) / (2 * step)
            parameter[index] = value
        assert gradient == pytest.approx(expected, rel=1e-4, abs=1e-5)


def test_importing_dataworth_does_not_load_the_training_code():
    script = "import sys, dataworth; assert 'dataworth.forecasting.auto.training' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
