"""The default method: likeness and marks give the chances of boundaries, and the best are kept."""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

import numpy as np

from streamsal.scenes.chain import JOIN, LENGTHS, OPEN, Network, measure, shipped_network
from streamsal.scenes.choice import CONTEXT, Boundary, bar_at, best_first, boundary_chances
from streamsal.scenes.history import SeenShot
from streamsal.scenes.marks import log_odds
from streamsal.scenes.similarity import condense, similarities

# Among few shots, which may all be of one scene, mere noise stands out as much as a new scene.
_DOUBT, _ENOUGH_SHOTS = 2.0, 24  # Log odds, which fall to nothing by so many shots.
_RISE_UNCONFIRMED = 0.3  # Of the bar, with no later shot in view; each one halves this.
# With hindsight, so many shots are measured at a time, among so many more to each side.
_STRIDE, _MARGIN = 50, 40
_USUAL_SECONDS = 4.0  # Stands in for the length of the last of them.
# The network charges for a scene when it opens, and its next shots repay that. Live, this log score
# stands in for the shots that are still to come, by the length of the scene that they would join.
_OUTLOOK = -0.5 * np.log(np.minimum(np.arange(LENGTHS) + 2, LENGTHS))
_UNFOUNDED = -6.0  # Log odds of a boundary among shots that are all the same.


class AffinityClassifier:
    """Weighs any named features. A shot with none, such as a black silence, opens no scene."""

    behind = 100
    ahead = 10
    prepare = staticmethod(condense)

    def __init__(self, granularity: float = 1.0, network: Network | None = None) -> None:
        self._network = network or shipped_network()
        self._bar = bar_at(granularity)
        # Of the shots that were judged last: their scores, and whether each opened a scene.
        self._scores: deque[np.ndarray] = deque(maxlen=CONTEXT)
        self._opened: deque[bool] = deque(maxlen=CONTEXT)

    def judge(self, shots: Sequence[SeenShot], due: range) -> list[float | None]:
        return [self._verdict(shots, position) for position in due]

    def review(self, shots: Sequence[SeenShot], count: int | None) -> dict[int, float]:
        described = [position for position, shot in enumerate(shots) if shot.vectors]
        found = {}
        if len(described) > 1:
            ranked = best_first(self._both_ways([shots[position] for position in described]))
            chosen = islice(ranked, count - 1) if count else _above(self._bar, ranked)
            found = {described[each.position]: each.confidence for each in chosen}
        spare = (position for position in range(1, len(shots)) if position not in found)
        return found | dict.fromkeys(islice(spare, count - 1 - len(found) if count else 0), 0.0)

    def _verdict(self, shots: Sequence[SeenShot], position: int) -> float | None:
        past = [shot for shot in shots[:position] if shot.vectors]
        if not (past and shots[position].vectors):
            return None
        known = past + [shot for shot in shots[position:] if shot.vectors]
        positions = range(len(past), len(known))
        coming = self._score(known, similarities(known), positions, log_odds(known, positions))
        scores = np.array([*self._scores, *coming])
        scores[-1, :, JOIN] += _OUTLOOK
        own, taken = len(self._scores) + 1, np.flatnonzero([False, *self._opened])
        chances = boundary_chances(scores)
        bar = self._bar * (1 + _RISE_UNCONFIRMED / 2 ** (len(coming) - 1))
        chosen = _above(bar, best_first(chances, taken, own))
        confidence = next((each.confidence for each in chosen if each.position == own), None)
        self._scores.append(coming[0].copy())
        self._opened.append(confidence is not None)
        return confidence

    def _both_ways(self, shots: Sequence[SeenShot]) -> np.ndarray:
        """The mean of the chances in a programme, and in the same one played backwards."""
        forwards, backwards = [], []
        for part, positions in windows(shots):
            likeness, marks = similarities(part), log_odds(part, positions)
            forwards.append(self._score(part, likeness, positions, marks))
            ends = [*(shot.start for shot in part[1:]), part[-1].start + _USUAL_SECONDS]
            mirror = [SeenShot(0, -end) for end in reversed(ends)]
            positions = range(len(part) - positions[-1], len(part) - positions[0] + 1)
            backwards.append(self._score(mirror, likeness[::-1, ::-1], positions, marks[::-1]))
        chances = boundary_chances(np.concatenate(forwards))
        chances[:, 1:] += boundary_chances(np.concatenate(backwards[::-1]))[:, :0:-1]
        return chances / 2

    def _score(
        self, shots: Sequence[SeenShot], likeness: np.ndarray, positions: range, marks: np.ndarray
    ) -> np.ndarray:
        if likeness.any():
            scores = self._network.scores(self._network.hidden(measure(shots, likeness, positions)))
        else:
            scores = np.tile([0, _UNFOUNDED], (len(positions), LENGTHS, 1))
        scores[:, :, OPEN] += marks[:, None] - _DOUBT * max(1 - len(shots) / _ENOUGH_SHOTS, 0)
        return scores


def _above(bar: float, ranked: Iterator[Boundary]) -> Iterator[Boundary]:
    return takewhile(lambda boundary: boundary.worth > bar, ranked)


def windows(shots: Sequence[SeenShot]) -> Iterator[tuple[Sequence[SeenShot], range]]:
    """A whole programme in overlapping parts, and the positions in each that it is to measure."""
    size = _STRIDE + 2 * _MARGIN
    for first in range(1, len(shots), _STRIDE):
        start = max(min(first - _MARGIN, len(shots) - size), 0)
        stop = min(first + _STRIDE, len(shots))
        yield shots[start : start + size], range(first - start, stop - start)
