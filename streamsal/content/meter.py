"""The measurements from which content is decided, live and with hindsight."""

from streamsal.content import junctions, pictures
from streamsal.content.lettering import LetteringMeter
from streamsal.content.levels import Levels, decibels
from streamsal.content.logos import corner_edges
from streamsal.stream.block import SOUND_LAG, TICK, Block, Glimpse, Grey, Junction, Pictures
from streamsal.stream.operator import Ticked

_SILENCE = -60.0  # dBFS.
_TONE_RIPPLE = 1.15  # The ratio of a tone's loudest window to its quietest.
_CAPTION_PAUSE, _LONGEST_CAPTION = 3.0, 10.0  # Seconds.


class ContentMeter(Ticked):
    """Adds a `Glimpse` for each second that has a picture, and a `Junction` for each cut."""

    lookahead = junctions.LONGEST_SEPARATOR + 2 * TICK

    def __init__(self) -> None:
        super().__init__()
        self._levels = Levels()
        self._junctions = junctions.JunctionFinder(self._levels)
        self._lettering = LetteringMeter()
        self._captioned_until = -1.0

    def tick(self, block: Block) -> Block:
        return self._measure(block, last=False)

    def finish(self, block: Block) -> Block:
        return self._measure(block, last=True)

    def _measure(self, block: Block, *, last: bool) -> Block:
        if block.sound:
            self._levels.push(block.sound)
        for caption in block.captions:
            end = min(max(caption.end, caption.known), caption.known + _LONGEST_CAPTION)
            self._captioned_until = max(self._captioned_until, end + _CAPTION_PAUSE)
        evidence: list[Glimpse | Junction] = []
        if block.pictures:
            evidence += [self._glimpse(grey, block.pictures, block.now) for grey in block.greys]
        return Block(evidence=[*evidence, *self._junctions.update(block, last=last)])

    def _glimpse(self, grey: Grey, small: Pictures, now: float) -> Glimpse:
        picture = small.pixels[min(int(small.times.searchsorted(grey.known)), len(small) - 1)]
        powers = self._levels.between(now - SOUND_LAG - 1, now)
        level = decibels(powers.mean()) if len(powers) else None
        steady = level is not None and (
            level < _SILENCE or powers.max() < _TONE_RIPPLE * powers.min()
        )
        return Glimpse(
            known=now,
            time=grey.known,
            layout=pictures.layout_of(picture),
            edges=corner_edges(grey.luma),
            shape=pictures.shape_of(picture),
            bars=pictures.shows_bars(picture),
            lettering=self._lettering.measure(grey.luma),
            level=level,
            steady=bool(steady),
            captioned=grey.known <= self._captioned_until,
        )
