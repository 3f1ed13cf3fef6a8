import numpy as np
import pytest
from scipy import stats

from streamsal.evaluation.saliency import even_spans, precision, random_spans, rank_correlations
from streamsal.stream.spans import Spans


def test_precision_is_the_salient_share_of_what_was_selected():
    assert precision([(0.6, 1.4), (2, 2.8)], np.repeat([1.0, 0, 1], 25)) == 0.75


def test_rank_correlations_agree_with_scipy():
    random = np.random.default_rng(0)
    labels = random.integers(0, 5, 200) / 4
    scores = (labels + random.normal(0, 0.5, 200)).round(1)
    expected = stats.spearmanr(scores, labels)[0], stats.kendalltau(scores, labels)[0]
    assert rank_correlations(scores.repeat(25), labels.repeat(25)) == pytest.approx(expected)


@pytest.mark.parametrize("ratio", [0.01, 0.2, 1])
def test_baselines_are_as_long_as_the_skim(ratio):
    for spans in (even_spans(100, ratio), random_spans(100, ratio, np.random.default_rng(0))):
        assert Spans(spans).total == pytest.approx(100 * ratio)
        assert 0 <= spans[0][0] < spans[-1][1] <= 100 + 1e-9
