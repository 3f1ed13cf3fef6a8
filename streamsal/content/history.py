"""The recent past as two tables: one row for each second, and one for each junction."""

import math
from collections import deque

import numpy as np

from streamsal.content.channel import Channel
from streamsal.stream.block import Glimpse, Junction
from streamsal.stream.ring import Ring

SECOND = np.dtype(
    [
        ("time", "f8"),
        ("logo", "f4"),  # From -1 for absent to 1 for present.
        ("amplitude", "f4"),  # NaN without sound.
        ("shape", "f4"),  # NaN where it is unknown.
        ("cuts", "f4"),
        ("item", "f4"),  # The second's share of the evidence that it lies in an item.
        ("gap", "f4"),  # Its share of the strength of the separators on its two sides,
        ("round", "?"),  # and whether they are a round time apart.
        ("repeat", "u1"),
        ("advert", "?"),  # As far as that has been decided.
        ("captioned", "?"),
        ("steady", "?"),
        ("bars", "?"),
        ("lines", "f4"),
        ("text_share", "f4"),
        ("light", "?"),
        ("rolling", "?"),
        ("held", "f4"),
    ],
    align=True,
)
JUNCTION = np.dtype([("start", "f8"), ("end", "f8"), ("strength", "f8"), ("reasons", "O")])
SEEN, SEEN_AS_ADVERT = 1, 2  # Values of `repeat`.

MARKED = 0.4  # The strength from which a junction may bound an item.
_UNIT, _LONGEST_ITEM = 5.0, 61.0  # Seconds. Air time is sold in multiples of the unit.
_TOLERANCE = 0.2  # Seconds by which an item may miss its length.
# Log odds for an item between two separators: of a round length, and of any other.
_ROUND_ITEM, _ODD_ITEM = 5.0, 1.0
_LEAST_ITEM = 0.3  # The strength of its two ends together. Any film has weaker pairs.
_ON_THE_GRID = 0.2  # Added to the strength of a cut that comes a round time after a marked one.
_JUNCTIONS_A_SECOND = 2


class History:
    def __init__(self, seconds: float, channel: Channel) -> None:
        self._channel = channel
        self._seconds = Ring(math.ceil(seconds), dtype=SECOND)
        self._junctions = Ring(_JUNCTIONS_A_SECOND * math.ceil(seconds), dtype=JUNCTION)
        self._marked: deque[Junction] = deque(maxlen=2)  # An item may hold one such by chance.
        self._previous: Junction | None = None

    @property
    def seconds(self) -> np.ndarray:
        return self._seconds.view()

    @property
    def junctions(self) -> np.ndarray:
        return self._junctions.view()

    def between(self, start: float, end: float) -> np.ndarray:
        """Rows of `seconds` that can be written to."""
        first, stop = self.seconds["time"].searchsorted((start, end))
        return self.seconds[first:stop]

    def add_glimpse(self, glimpse: Glimpse) -> None:
        channel, text = self._channel, glimpse.lettering
        row = (
            glimpse.time,
            channel.logos.look(glimpse, learn=channel.learning),
            math.nan if glimpse.level is None else 10 ** (glimpse.level / 20),
            math.nan if glimpse.shape is None else glimpse.shape,
            *(0, 0, 0, False, 0, channel.was_advert(glimpse.time)),
            *(glimpse.captioned, glimpse.steady, glimpse.bars),
            *(text.lines, text.share, text.light, text.rolling, text.held),
        )
        self._seconds.push(np.array([row], SECOND))

    def add_junction(self, junction: Junction) -> None:
        self.between(junction.start - 1, junction.start)["cuts"] += 1
        if self._previous:
            self._note_shot(self._previous, junction.start)
        self._previous, strength = junction, junction.strength
        if strength >= MARKED:
            self._note_item(junction)
            self._marked.append(junction)
        elif any(_is_round(marked, junction) for marked in self._marked):
            strength += _ON_THE_GRID
        row = junction.start, junction.end, strength, junction.reasons
        self._junctions.push(np.array([row], JUNCTION))

    def _note_item(self, closing: Junction) -> None:
        near = [j for j in reversed(self._marked) if closing.start - j.end <= _LONGEST_ITEM]
        if len(near) > 1 and near[0].strength >= min(near[1].strength, closing.strength):
            del near[1]  # What lies inside an item is weaker than its ends.
        for opening in [junction for junction in near if _is_round(junction, closing)] or near[:1]:
            # A channel parts all its items alike, so unlike ends count for less.
            weaker, stronger = sorted((opening.strength, closing.strength))
            strength = weaker * weaker / stronger
            is_round = _is_round(opening, closing)
            odds = _ROUND_ITEM * strength if is_round else _ODD_ITEM * (strength > 0.9)
            if strength < _LEAST_ITEM:
                continue
            rows = self.between(opening.end, closing.start)
            # Short gaps are common in programmes too, so they count for less.
            rows["item"] = np.maximum(rows["item"], odds / max(len(rows), 2 * _UNIT))
            rows["gap"], rows["round"] = strength / max(len(rows), 1), is_round

    def _note_shot(self, opening: Junction, end: float) -> None:
        if opening.fingerprint is None:
            return
        channel, length = self._channel, end - opening.end
        shot = opening.fingerprint, opening.end, length
        if airings := channel.shots.airings(*shot):
            adverts = sum(channel.was_advert(start + length / 2) for start in airings)
            repeat = SEEN_AS_ADVERT if 2 * adverts >= len(airings) else SEEN
            self.between(opening.end, end)["repeat"] = repeat
        if channel.learning:
            channel.shots.add(*shot)


def _is_round(opening: Junction, closing: Junction) -> bool:
    """Whether the time between them is a multiple of the unit, with or without their black."""
    shortest, longest = closing.start - opening.end, closing.end - opening.start
    lengths = (shortest, closing.start - opening.start, closing.end - opening.end, longest)
    return _UNIT - 1 < shortest <= _LONGEST_ITEM and any(
        abs(math.remainder(length, _UNIT)) <= _TOLERANCE for length in lengths
    )
