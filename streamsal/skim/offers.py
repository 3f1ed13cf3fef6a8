"""What pieces are worth to a skim, given those that it holds already."""

from collections.abc import Sequence

import numpy as np

from streamsal.skim.importance import distances
from streamsal.skim.pieces import LOOKS, USUAL, Piece
from streamsal.skim.speech import BROKEN, CLEAN
from streamsal.stream.spans import INSTANT

_PROBES = slice(LOOKS // 6, None, LOOKS // 3)  # Three looks are sought in all of another piece's.
_SAME, _DIFFERENT = 3.0, 8.0  # Root mean square luma distance between two looks.
# All that a fixed camera shows looks alike, so what stands out loses little unless it is a replay.
_ALIKE_LOSS, _EVENTFUL_LOSS, _REPLAY_LOSS = 0.8, 0.2, 0.9
_EQUAL = 0.08  # A replay's peak is this close to the original's.
_NEW_SCENE, _REMOTE = 0.3, 0.08  # What each adds to a piece's worth.
_ADJOINING = 0.15  # The share that it gains by continuing a segment.
_ON_TOPIC = 6.0  # Added to its worth: more than saliency can give.
# What is left of its worth for each edge that it gives a segment, by the edge's flaw.
_EDGE = (CLEAN, BROKEN, 2 * BROKEN), (1.0, 0.45, 0.15)


class Offers:
    """The worth of pieces to a skim of `ratio`.

    A piece is worth less if it looks like one that is taken or would break into speech, and more
    if it continues one, lies far from all, or is in a scene that has none.
    """

    def __init__(self, pieces: Sequence[Piece], ratio: float) -> None:
        self._values, self._importance, self._relevance = np.array(
            [(piece.value, piece.importance, piece.relevance) for piece in pieces]
        ).T
        self._peaks = np.array([piece.peak for piece in pieces])
        self._spans = np.array([(piece.start, piece.end, *piece.scene) for piece in pieces])
        self._edges = np.interp([piece.flaws for piece in pieces], *_EDGE)
        self._looks = np.array([piece.looks[_PROBES] for piece in pieces], float)
        changes = np.nan_to_num(distances(self._looks, self._looks)).max(axis=(1, 2))
        eventful = [piece.stands_out for piece in pieces]
        self._alike_loss = np.where(eventful, _EVENTFUL_LOSS, _ALIKE_LOSS)
        changing = np.interp(changes, (_DIFFERENT, 2 * _DIFFERENT), (0, 1))
        self._replay_loss = self._alike_loss + changing * (_REPLAY_LOSS - self._alike_loss)
        self._far = 2 * USUAL / ratio
        self._gaps = self._spans[:, 0] + USUAL  # The programme's start is no gap to fill.
        self._joined = np.zeros((len(pieces), 2), bool)  # At its start and end, to a piece taken.
        self._losses = np.zeros(self._looks.shape[:2])
        self._new_scene = self._spans[:, 2] > 0  # Or any stream's first piece would be taken.

    def note(self, taken: Sequence[Piece]) -> None:
        if not taken:
            return
        starts, ends, scene_starts, scene_ends = self._spans.T[:, :, None]
        first, last, peaks = np.array([(piece.start, piece.end, piece.peak) for piece in taken]).T
        gaps = np.maximum(first - ends, starts - last)
        self._gaps = np.minimum(self._gaps, gaps.min(axis=1))
        self._joined[:, 0] |= (abs(starts - last) < INSTANT).any(axis=1)
        self._joined[:, 1] |= (abs(ends - first) < INSTANT).any(axis=1)
        middles = (first + last) / 2
        self._new_scene &= ~((scene_starts <= middles) & (middles < scene_ends)).any(axis=1)

        looks = np.concatenate([piece.looks for piece in taken], dtype=float)
        apart = distances(self._looks, looks).reshape(*self._losses.shape, len(taken), -1)
        nearest = np.fmin.reduce(apart, axis=3, initial=_DIFFERENT)
        equal = abs(self._peaks[:, None] - peaks) < _EQUAL * peaks
        losses = np.where(equal, self._replay_loss[:, None], self._alike_loss[:, None])
        losses[gaps <= 2 * USUAL] = 0  # The pieces of one segment may well look alike.
        losses = losses[:, None] * np.interp(nearest, (_SAME, _DIFFERENT), (1, 0))
        self._losses = np.maximum(self._losses, losses.max(axis=2))

    def worth(self) -> np.ndarray:
        spread = _REMOTE * np.minimum(self._gaps / self._far, 2) + _NEW_SCENE * self._new_scene
        worth = self._values * (1 + _ADJOINING * self._joined.any(axis=1)) + spread
        worth *= self._importance * (1 - self._losses.mean(axis=1))
        # To join a segment is to mend its edge, which gains what that edge had cost.
        edges = np.where(self._joined, 1 / self._edges, self._edges).prod(axis=1)
        return (worth + _ON_TOPIC * self._relevance) * edges
