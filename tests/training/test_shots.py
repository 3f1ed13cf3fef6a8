import numpy as np
import pytest

from streamsal.shots import network
from streamsal.shots.transitions import PAST
from training.shots import fit
from training.shots.examples import examples
from training.shots.footage import drawn_take
from training.shots.splicer import Splicer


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


def test_the_detector_runs_the_network_that_was_trained(model, tmp_path, monkeypatch):
    weights, rows, _ = model
    parts = {f"test.{name}": part for name, part in zip(network.PARTS, weights, strict=True)}
    np.savez(tmp_path / "weights.npz", version=network.VERSION, **parts)
    monkeypatch.setattr(network, "WEIGHTS", tmp_path / "weights.npz")
    streaming = network.Network("test")
    odds = np.concatenate([streaming.push(part) for part in np.split(rows[0].astype("f"), 30)])
    assert odds == pytest.approx(1 / (1 + np.exp(-fit.forward(weights, rows)[0][0])), abs=1e-4)


def test_the_shipped_weights_fit_the_features_and_labels_of_fresh_programmes():
    random = np.random.default_rng(0)
    footage = [[drawn_take(random) for _ in range(20)]]
    made = [examples(Splicer(footage, seed).programme()) for seed in range(10**6, 10**6 + 6)]
    for name, column in (("cuts", 0), ("steps", PAST // 5)):
        said, true = [], []
        for features, targets in (each[name] for each in made):
            rows = features.reshape(-1, features.shape[2]).astype("f")
            said += (network.Network(name).push(rows)[:, column] > 0.5).tolist()
            true += (targets[..., column].ravel() > 0.5).tolist()
        assert 2 * np.logical_and(said, true).sum() / (sum(said) + sum(true)) > 0.7
