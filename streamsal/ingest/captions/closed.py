"""Closed captions: CEA-608, and CEA-708 where there is none or where it is asked for."""

from streamsal.ingest.captions.dtvcc import Dtvcc
from streamsal.ingest.captions.line21 import Line21
from streamsal.stream.block import Caption
from streamsal.text.settings import TextSettings

_SILENCE = 30.0  # Seconds without a character after which CEA-608 is taken to be absent.


class ClosedCaptions:
    def __init__(self, settings: TextSettings) -> None:
        self._line21 = Line21(settings.channel, settings.delay)
        self._dtvcc = Dtvcc(settings.service or 1, settings.delay)
        self._wants_708 = settings.service is not None
        self._falls_back = settings.channel == 1  # The others need not match any service.

    def feed(self, triples: bytes, time: float) -> None:
        if not self._wants_708:
            self._line21.feed(triples, time)
        if self._uses_708(time):
            self._dtvcc.feed(triples, time)

    def take(self, now: float, last: bool = False) -> list[Caption]:
        spare = self._dtvcc.take(now, last)
        return self._line21.take(now, last) + (spare if self._uses_708(now) else [])

    def _uses_708(self, time: float) -> bool:
        return self._wants_708 or (self._falls_back and time - self._line21.written > _SILENCE)
