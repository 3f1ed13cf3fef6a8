import numpy as np
import pytest

from streamsal.stream import network
from training import fit


@pytest.fixture
def model():
    random = np.random.default_rng(0)
    weights = [part.astype(float) for part in fit.initial(random, 5, 4, 3, 3, 2)]
    weights = [part + random.normal(0, 0.2, part.shape) for part in weights]
    return weights, random.normal(size=(2, 150, 5)), random.random((2, 150, 2))


def test_gradients_are_the_slopes_of_the_loss(model):
    weights, rows, targets = model
    targets[0, :9] = np.nan
    loss, slopes = fit.gradients(weights, rows, targets, np.array([1, 0.5]))
    for part, slope in zip(weights, slopes, strict=True):
        part.flat[-1] += 1e-7
        moved, _ = fit.gradients(weights, rows, targets, np.array([1, 0.5]))
        part.flat[-1] -= 1e-7
        assert (moved - loss) / 1e-7 == pytest.approx(slope.flat[-1], abs=1e-5)


def test_the_product_runs_the_network_that_was_trained(model, tmp_path):
    weights, rows, _ = model
    parts = {f"test.{name}": part for name, part in zip(network.PARTS, weights, strict=True)}
    np.savez(tmp_path / "weights.npz", version=1, **parts)
    streaming = network.Network(tmp_path / "weights.npz", 1, "test")
    said = np.concatenate([streaming.push(part) for part in np.split(rows[0].astype("f"), 30)])
    assert said == pytest.approx(1 / (1 + np.exp(-fit.forward(weights, rows)[0][0])), abs=1e-4)
