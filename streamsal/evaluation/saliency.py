"""Scores for saliency and skims against labels, beside selections that see nothing."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from msgspec import Struct, structs

from streamsal.saliency.settings import RuleName, SaliencySettings, ScopeName
from streamsal.skim.settings import SkimSettings
from streamsal.skim.whole import fuse, select
from streamsal.stream.block import STEP_RATE, Block
from streamsal.stream.spans import Span

RATIOS = (0.2, 0.33, 0.5)
BLIND_SEGMENT = 3.0  # Seconds; about as long as a real skim's.
DRAWS = 100

_SCOPES: tuple[ScopeName, ...] = ("global", "scene", "shot", "window")
_RULES: tuple[tuple[RuleName, ScopeName | None], ...] = (
    *(("linear", None), ("min", None), ("max", None), ("alpha", None)),
    *(("variance", "global"), ("variance", "scene"), ("variance", "shot")),
)


class Row(Struct, frozen=True):
    """A method's precision at each ratio, and its rank correlation with the labels."""

    scope: str | None
    fusion: str
    precision: list[float]
    spearman: float
    kendall: float


def compare(
    programme: Block,
    labels: np.ndarray,
    saliency: SaliencySettings,
    skim: SkimSettings,
    ratios: Sequence[float] = RATIOS,
) -> Iterator[Row]:
    """The baselines, the given settings, and then the paper's Table III with its own selection."""
    duration, random = programme.now, np.random.default_rng(0)
    drawn = [
        [precision(random_spans(duration, ratio, random), labels) for ratio in ratios]
        for _ in range(DRAWS)
    ]
    ranked = [rank_correlations(random.random(len(labels)), labels) for _ in range(10)]
    yield Row(None, "random", np.mean(drawn, axis=0).tolist(), *np.mean(ranked, axis=0).tolist())
    even = [even_spans(duration, ratio) for ratio in ratios]
    yield Row(
        None,
        "even",
        [precision(spans, labels) for spans in even],
        *rank_correlations(
            np.mean([selected(spans, len(labels)) for spans in even], axis=0), labels
        ),
    )

    def score(scope: str, name: str, settings: SaliencySettings, selection: SkimSettings) -> Row:
        fused = fuse(programme, settings)
        skims = (select(programme, fused, selection, ratio * duration) for ratio in ratios)
        scores = [precision([(s.time, s.end) for s in segments], labels) for segments in skims]
        return Row(scope, name, scores, *rank_correlations(np.nan_to_num(fused.values), labels))

    yield score(saliency.scope or "global", "settings", saliency, skim)
    plain = structs.replace(saliency, model=None, scale="range", weights={"text": 1})
    plain = structs.replace(plain, audio_weights=(1, 1, 1), visual_weights=(1, 1, 1))
    for scope in _SCOPES:
        for rule, over in _RULES:
            method = structs.replace(
                plain, scope=scope, within=rule, across=rule, variance_scope=over
            )
            name = f"{rule}/{over}" if over else rule
            yield score(scope, name, method, SkimSettings(preset="paper"))


def selected(spans: Iterable[Span], steps: int) -> np.ndarray:
    """Which steps lie in `spans`."""
    mask = np.zeros(steps, bool)
    for start, end in spans:
        mask[round(start * STEP_RATE) : round(end * STEP_RATE)] = True
    return mask


def precision(spans: Iterable[Span], labels: np.ndarray) -> float:
    """The share of the selected steps that are salient; for graded labels, their mean grade."""
    chosen = labels[selected(spans, len(labels))]
    return float(chosen.mean()) if len(chosen) else 0.0


def even_spans(duration: float, ratio: float) -> list[Span]:
    """Equal segments at equal distances, `ratio` of the whole.

    >>> even_spans(24, 0.25)
    [(4.5, 7.5), (16.5, 19.5)]
    """
    count = max(round(ratio * duration / BLIND_SEGMENT), 1)
    period = duration / count
    starts = ((index + (1 - ratio) / 2) * period for index in range(count))
    return [(start, start + ratio * period) for start in starts]


def random_spans(duration: float, ratio: float, random: np.random.Generator) -> list[Span]:
    """The same segments at random places, without overlap."""
    count = len(even_spans(duration, ratio))
    length = ratio * duration / count
    starts = np.sort(random.uniform(0, (1 - ratio) * duration, count)) + length * np.arange(count)
    return [(start, start + length) for start in starts.tolist()]


def rank_correlations(scores: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """Spearman's rho and Kendall's tau-b between the two, taken as means over each second."""
    starts = np.arange(0, len(labels), STEP_RATE)
    steps = np.diff(starts, append=len(labels))
    x, y = (_ranks((np.add.reduceat(v, starts) / steps).round(9)) for v in (scores, labels))
    if not (np.ptp(x) and np.ptp(y)):
        return 0.0, 0.0
    agreement = sum(np.sign(x[i] - x[:i]) @ np.sign(y[i] - y[:i]) for i in range(len(x)))
    untied_x, untied_y = (np.sort(v).searchsorted(v).sum() for v in (x, y))
    return float(np.corrcoef(x, y)[0, 1]), float(agreement / np.sqrt(untied_x * float(untied_y)))


def _ranks(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / 2
