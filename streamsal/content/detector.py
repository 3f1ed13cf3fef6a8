"""Deciding what is on, within a deadline or with the whole source in view."""

import math

from streamsal.content.channel import Channel
from streamsal.content.cues import CuedBlocks
from streamsal.content.history import History
from streamsal.content.labelling import ADVERT, KINDS, PROGRAMME, Labelling
from streamsal.events import Content, Cue
from streamsal.stream.block import TICK, Block, Glimpse
from streamsal.stream.operator import Ticked

_PAST = 600.0  # Seconds of what was decided that still count as context.
_DECISIONS = 12  # In each deadline. More would cost time and see hardly any further ahead.
# Seconds for which a change that was noticed late waits for a cut, unless it is back to programme.
_CUT_WAIT = 5.0
_JUST_AFTER = 1e-4  # So that what lies exactly on a limit is decided, however it was rounded.
_OPENING = 1.0  # What begins this early is there from the start.


class ContentDetector(Ticked):
    """Reads the evidence of a `ContentMeter`, and cues.

    It labels all that it holds again and again, and reports the part that can wait no longer.
    """

    def __init__(self, deadline: float = 30.0, channel: Channel | None = None) -> None:
        super().__init__()
        self.lookahead = deadline
        self._channel = channel or Channel()
        self._history = History(_PAST + deadline, self._channel)
        self._cues = CuedBlocks()
        self._interval = max(deadline / _DECISIONS // TICK, 1) * TICK
        self._decided = 0.0  # No event will come before this time.
        self._kind: int | None = None
        self._since = 0.0

    def tick(self, block: Block) -> Block:
        self._take(block)
        # A cue leaves nothing to wait for. Its end waits a tick, for an advert cued right after.
        edges = (time for span in self._cues.blocks() for time in span)
        cued = [time + _JUST_AFTER for time in edges if self._decided <= time <= block.now - TICK]
        if not cued and block.now + TICK - self.lookahead <= self._decided:
            return Block()
        due = block.now + self._interval - self.lookahead + _JUST_AFTER
        return self._decide(max([due, *cued]), block.now)

    def finish(self, block: Block) -> Block:
        self._take(block)
        return self._decide(block.now, block.now, last=True)

    def _take(self, block: Block) -> None:
        for item in block.evidence:
            if isinstance(item, Glimpse):
                self._history.add_glimpse(item)
            else:
                self._history.add_junction(item)
        for cue in block.select(Cue):
            self._cues.add(cue, self._decided)

    def _decide(self, until: float, now: float, *, last: bool = False) -> Block:
        self._cues.forget(self._decided - _PAST)
        labels = Labelling(self._history, self._channel, self._cues.blocks(), now, last=last)
        times, strengths = labels.steps["start"], labels.steps["strength"]
        events = []
        if self._kind is None:
            self._decided = min(_OPENING, until)
            events.append(self._open(labels, now))
        for index in range(*times.searchsorted((self._decided, until))):
            kind = labels.kinds[index]
            if kind == self._kind:
                continue
            at_once = kind == PROGRAMME or (index and labels.kinds[index - 1] != kind)
            soon = strengths[index : times.searchsorted(times[index] + _CUT_WAIT)]
            # Black belongs to the advert block beside it, and never to the programme.
            after_black = kind == PROGRAMME or self._kind == ADVERT
            time = float(labels.steps["end" if after_black else "start"][index])
            if time > self._since and (at_once or strengths[index] >= 0 or soon.max() < 0):
                events.append(self._change(labels, index, time, now))
        self._note_adverts(until)
        self._decided = until
        return Block(events=events)

    def _open(self, labels: Labelling, now: float) -> Content:
        if count := int(labels.steps["start"].searchsorted(self._decided)):
            return self._change(labels, count - 1, 0.0, now)
        self._kind, reasons = PROGRAMME, ["no sign of anything else"]
        return Content(time=0.0, decided=now, kind="programme", confidence=0.5, reasons=reasons)

    def _change(self, labels: Labelling, index: int, time: float, now: float) -> Content:
        self._note_adverts(time)
        self._kind, self._since = int(labels.kinds[index]), time
        confidence, reasons = labels.explain(index)
        kind = KINDS[self._kind]
        return Content(time=time, decided=now, kind=kind, confidence=confidence, reasons=reasons)

    def _note_adverts(self, until: float) -> None:
        if self._kind == ADVERT:
            self._history.between(self._since, until)["advert"] = True
            self._channel.note_block(self._since, until)


def review(whole: Block) -> list[Content]:
    """The content of a whole source, from its evidence and cues.

    The detector goes through it twice without a deadline: once to learn the channel's logos, shots
    and advert blocks, and once more knowing them from the start.
    """
    channel, deadline = Channel(), math.ceil(whole.now) + 1
    ContentDetector(deadline, channel).finish(whole)
    channel.learning = False
    return ContentDetector(deadline, channel).finish(whole).select(Content)
