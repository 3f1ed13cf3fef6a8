"""The advert blocks that incoming SCTE-35 messages announce."""

from dataclasses import dataclass

from streamsal.events import Cue

# The segmentation types that start an advertisement, a placement opportunity, a promo or an advert
# block, of a provider and of a distributor. The type after each is its end.
_STARTS = (0x30, 0x32, 0x34, 0x36, 0x3C, 0x3E, 0x44, 0x46)
_BREAK = 0x22  # Without a duration this may only offer a place for one.
_SPLICE_INSERT = 0
_UNTIMED = 300.0  # Seconds after which a block with no duration is taken to have lost its end.
_SAME_TIME = 0.1  # Seconds. Adverts that are cued one by one may leave a frame between them.
_MOST_SPANS = 1024


@dataclass
class _Span:
    family: int
    event_id: int | None
    start: float
    end: float


class CuedBlocks:
    def __init__(self) -> None:
        self._spans: list[_Span] = []

    def add(self, cue: Cue, earliest: float) -> None:
        """Nothing is dated before `earliest`, up to which all is decided."""
        time = max(cue.time, earliest)
        if cue.command == "splice_insert":
            if cue.cancel:
                self._cancel(cue.event_id, cue.decided, inserts=True)
            elif cue.out_of_network:
                self._start(_SPLICE_INSERT, cue.event_id, cue.time, cue.duration, earliest)
            else:
                self._end(_SPLICE_INSERT, cue.event_id, time)
        for segment in cue.segments:
            family, event_id = segment.get("type_id", -1), segment.get("event_id")
            if segment.get("cancel"):
                self._cancel(event_id, cue.decided, inserts=False)
            elif family in _STARTS or (family == _BREAK and segment.get("duration")):
                self._start(family, event_id, cue.time, segment.get("duration"), earliest)
            elif family - 1 in (*_STARTS, _BREAK):
                self._end(family - 1, event_id, time)

    def forget(self, before: float) -> None:
        self._spans = [span for span in self._spans if span.end >= before]

    def blocks(self) -> list[tuple[float, float]]:
        """Starts and ends in order, with those that touch joined."""
        blocks: list[tuple[float, float]] = []
        for start, end in sorted((span.start, span.end) for span in self._spans):
            if blocks and start <= blocks[-1][1] + _SAME_TIME:
                blocks[-1] = blocks[-1][0], max(end, blocks[-1][1])
            else:
                blocks.append((start, end))
        return blocks

    def _start(
        self, family: int, event_id: int | None, time: float, length: float | None, earliest: float
    ) -> None:
        start, end = max(time, earliest), time + (length or _UNTIMED)
        # A message is often sent several times.
        repeated = any(s.event_id == event_id for s in self._running(family, start + _SAME_TIME))
        if start < end and not repeated and len(self._spans) < _MOST_SPANS:
            self._spans.append(_Span(family, event_id, start, end))

    def _end(self, family: int, event_id: int | None, time: float) -> None:
        # Not every encoder gives the end its start's id.
        running = self._running(family, time - _SAME_TIME)
        for span in [span for span in running if span.event_id == event_id] or running:
            span.end = time

    def _cancel(self, event_id: int | None, now: float, *, inserts: bool) -> None:
        self._spans = [
            span
            for span in self._spans
            if span.start <= now
            or (span.event_id, span.family == _SPLICE_INSERT) != (event_id, inserts)
        ]

    def _running(self, family: int, time: float) -> list[_Span]:
        return [s for s in self._spans if s.family == family and s.start <= time < s.end]
