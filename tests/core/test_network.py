import numpy as np
import pytest

from dataworth.forecasting.auto.prior import shipped_prior


def test_the_network_agrees_with_its_numpy_twin():
    prior = shipped_prior()
    features = np.random.default_rng(0).normal(size=prior.widths[0]).astype(np.float32)
    rest, outputs = prior.weights.astype(float), []
    while rest.size:
        signal = features
        for depth, width in enumerate(prior.widths[1:]):
            signal = np.append(signal / (1 + np.exp(-signal)) if depth else signal, 1)
            layer, rest = np.split(rest, [signal.size * width])
            signal = signal @ layer.reshape(-1, width)
        outputs.append(signal)
    assert prior.outputs(features) == pytest.approx(np.mean(outputs, axis=0), abs=1e-3)
