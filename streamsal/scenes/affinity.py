"""The default method: the chance of a boundary, held against a bar that follows the programme."""

import math
from collections.abc import Sequence

import numpy as np

from streamsal.scenes.chain import (
    LENGTHS,
    OPEN,
    Network,
    first_belief,
    measure,
    move_chances,
    shipped_network,
)
from streamsal.scenes.history import SeenShot
from streamsal.scenes.similarity import condense, similarities

# What a transition or a signal adds to the log odds of a boundary. These are set, not learnt.
MARKS = {"fade": 2.5, "wipe": 1.5, "dissolve": 1.0, "black": 1.5, "silence": 1.0}
MARKS["speech"] = -3.0  # A sentence that runs across the cut.
USUAL_CHANCE = 0.13
# A missed boundary spoils two scenes and a false one spoils part of one, so the bar is low.
_BAR = -1.62
_RISE_UNCONFIRMED = 0.5  # With no later shot to confirm a boundary; each one halves this.
_RISE_WITH_RATE = 0.5
# Among few shots, which may all be of one scene, mere noise stands out as much as a new scene.
_RISE_AT_FIRST, _ENOUGH_SHOTS = 2.0, 16
_FALL_WITH_LENGTH = 0.25
_FALL_WITH_GRANULARITY = 1.5
_USUAL_LENGTH = 6
_LEAST_RATE = 0.06
_RATE_STEP = 0.05


class Bar:
    """The odds that a boundary must reach: higher just after one, and where many look likely."""

    def __init__(self, granularity: float) -> None:
        self._base = _BAR - _FALL_WITH_GRANULARITY * math.log(granularity)
        self._rate = USUAL_CHANCE
        self._length = 1

    def passes(self, chance: float, later_shots: int, all_shots: int) -> bool:
        odds = math.exp(
            self._base
            + _RISE_UNCONFIRMED / 2**later_shots
            + _RISE_AT_FIRST * max(1 - all_shots / _ENOUGH_SHOTS, 0)
            + _RISE_WITH_RATE * math.log(max(self._rate, _LEAST_RATE) / USUAL_CHANCE)
            - _FALL_WITH_LENGTH * math.log(min(self._length, LENGTHS) / _USUAL_LENGTH)
        )
        passed = chance > odds / (1 + odds)
        self._rate += _RATE_STEP * (chance - self._rate)
        self._length = 1 if passed else self._length + 1
        return passed


class AffinityClassifier:
    """Weighs any named features. A shot with none, such as a black silence, opens no scene."""

    behind = 100
    ahead = 10
    prepare = staticmethod(condense)

    def __init__(self, granularity: float = 1.0, network: Network | None = None) -> None:
        self._network = network or shipped_network()
        self._bar = Bar(granularity)
        self._belief = first_belief()

    def judge(self, shots: Sequence[SeenShot], due: range) -> list[float | None]:
        return [self._verdict(shots, position) for position in due]

    def _verdict(self, shots: Sequence[SeenShot], position: int) -> float | None:
        past = [shot for shot in shots[:position] if shot.vectors]
        if not (past and shots[position].vectors):
            return None
        coming = [shot for shot in shots[position:] if shot.vectors]
        likeness = similarities(past + coming)
        if not (likeness.any() or _bonus(coming[0]) > 0):
            return None
        cues = measure(past + coming, likeness, len(past))
        scores = self._network.scores(self._network.hidden(cues))
        scores[:, :, OPEN] += np.array([_bonus(shot) for shot in coming])[:, None]
        moves, beliefs = move_chances(scores, self._belief)
        self._belief = beliefs[0]
        chance = min(float(moves[0, :, OPEN].sum()), 1.0)
        return chance if self._bar.passes(chance, len(coming) - 1, len(likeness)) else None


def _bonus(shot: SeenShot) -> float:
    return sum(MARKS.get(mark, 0.0) for mark in shot.marks)
