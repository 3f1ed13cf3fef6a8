import numpy as np

from streamsal.shots import network
from streamsal.shots.transitions import PAST
from training.shots.examples import examples
from training.shots.footage import drawn_take
from training.shots.splicer import Splicer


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
