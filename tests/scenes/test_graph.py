from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist

from streamsal.errors import UsageError
from streamsal.scenes.graph import fuse
from streamsal.scenes.grouper import make_grouper
from streamsal.scenes.settings import SceneSettings
from streamsal.scenes.whole import review
from streamsal.stream.block import Block
from streamsal.stream.operator import run


def batch_graph(rows, window, delta):
    """The paper word for word: cluster the whole programme, then try cutting every edge."""
    distances = pdist(rows, "cosine")
    distances[pdist(np.arange(len(rows))[:, None]) > window] = 1e9
    labels = fcluster(linkage(distances, "complete"), delta, "distance") - 1
    edges = Counter(pairwise(labels))
    firsts = []
    for shot, edge in enumerate(pairwise(labels), start=1):
        graph = np.zeros((labels.max() + 1,) * 2)
        for other in edges - Counter([edge]):
            graph[other] = 1
        if connected_components(graph, directed=False)[0] > 1:
            firsts.append(shot)
    return firsts


@given(st.integers(0, 2**32), st.integers(2, 120), st.integers(1, 9), st.floats(0.02, 0.6))
def test_with_no_deadline_the_online_graph_is_the_batch_graph(table, seed, shots, window, delta):
    random = np.random.default_rng(seed)
    rows = random.random((shots, 5)) ** 3
    values = Block.join(table(random.uniform(0.2, 20, shots), x=rows).blocks())
    settings = SceneSettings(method="stg", deadline=86_400, window=window, delta=delta)
    for scenes in (run(make_grouper(settings), [values]).events, review(values, settings)):
        assert [scene.shot for scene in scenes] == batch_graph(rows, window, delta)


@pytest.mark.parametrize(
    ("fusion", "expected"),
    [
        ("sum", [15, 3, 3]),
        ("max", [7, 2, 3]),
        ("avg", [5, 1, 1]),
        ("and", [2, 0, 0]),
        ("or", [7, 3, 3]),
        ("xor", [3, 3, 3]),
    ],
)
def test_operators_take_any_number_of_histograms_of_any_width(fusion, expected):
    histograms = [np.array([6, 1, 3]), np.array([7, 2]), np.array([2])]
    assert fuse(histograms, fusion).tolist() == expected


def test_balancing_gives_the_picture_as_much_say_as_the_sound(group):
    features = {"sift": np.eye(2).repeat(4, axis=0) * 30, "mfcc": np.tile([0, 0, 1268], (8, 1))}
    assert group(features, method="stg") == []
    assert group(features, method="stg", balanced=True) == [4]
    assert group(features, method="stg", features=("sift",)) == [4]


def test_a_dialogue_is_one_scene_and_an_empty_shot_opens_none(group):
    a, b, c, empty = np.eye(4, 3)
    assert group({"x": np.array([a, b, a, b, empty, c, c])}, method="stg") == [5]


def test_a_bitwise_operator_refuses_fractions(group):
    with pytest.raises(UsageError, match="holds fractions"):
        group({"x": np.full((3, 9), 0.3)}, method="stg", fusion="xor")
