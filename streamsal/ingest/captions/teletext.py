"""Subtitles in DVB teletext (ETSI EN 300 472). PyAV's FFmpeg has no decoder for them."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from streamsal.ingest.captions.screen import speaking_time
from streamsal.ingest.captions.teletext_page import NIBBLES, Page, read_designation
from streamsal.ingest.protocols.program_map import split_descriptors
from streamsal.stream.block import Caption
from streamsal.text.languages import language_code

log = logging.getLogger(__name__)

_DESCRIPTOR_TAGS = (0x56, 0x46)
_SUBTITLES, _FOR_THE_HARD_OF_HEARING = 2, 5
_UNIT_KINDS, _UNIT_LENGTH = (0x02, 0x03), 44
_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_HEADER, _MAGAZINE_FORMAT = 0, 29

_PAUSE = 0.5  # The next header ends a page, but some senders have none until the next subtitle.
_SILENCE = 30.0  # After so long without text on the page in use, another may take its place.
_LONGEST = 15.0  # Of a subtitle that is never cleared.


class DeclaredPage(NamedTuple):
    page: int
    language: str | None
    hearing_impaired: bool


def is_teletext(descriptors: bytes) -> bool:
    return any(tag in _DESCRIPTOR_TAGS for tag, _ in split_descriptors(descriptors))


def declared_pages(descriptors: bytes) -> list[DeclaredPage]:
    """The subtitle pages that a track's entry in the programme map lists."""
    bodies = [body for tag, body in split_descriptors(descriptors) if tag in _DESCRIPTOR_TAGS]
    entries = [body[at : at + 5] for body in bodies for at in range(0, len(body) - 4, 5)]
    return [
        DeclaredPage(
            number,
            language_code(entry[:3].decode("latin-1")) if entry[:3].isalpha() else None,
            entry[3] >> 3 == _FOR_THE_HARD_OF_HEARING,
        )
        for entry in entries
        if entry[3] >> 3 in (_SUBTITLES, _FOR_THE_HARD_OF_HEARING)
        and (number := _page_number(entry[3] & 7, entry[4]))
    ]


@dataclass
class _Transmission:
    page: int
    latest: float | None  # When its newest packet came, unless that has been acted on.


@dataclass
class _Subtitle:
    start: float
    text: str
    language: str | None
    end: float = math.inf
    told: float | None = None  # The end that it was last given with.


class Teletext:
    """Follows the first of `pages` to have text; with none, of any that are flagged as subtitles.

    A subtitle's end is not sent until it is over, so it is given at once with an estimate. It is
    given again, with another end, on each tick that it outlasts, and when it is cleared.
    """

    def __init__(self, pages: Sequence[DeclaredPage]) -> None:
        self.pages = pages
        self._pages = {declared.page: Page(declared.language) for declared in pages}
        self._open: dict[int, _Transmission] = {}  # By magazine.
        self._designations: dict[int, int] = {}
        self._in_use: int | None = None
        self._spoke = -math.inf  # When the page in use last had text.
        self._subtitles: list[_Subtitle] = []
        self._shown: _Subtitle | None = None
        self._warned = False

    def feed(self, data: bytes, time: float) -> None:
        """Take one packet of the track."""
        self._settle(time - _PAUSE)
        for kind, unit in split_descriptors(data[1:]):  # Data units have the same form.
            if kind in _UNIT_KINDS and len(unit) == _UNIT_LENGTH:
                line = unit[2:].translate(_REVERSED)
                low, high = NIBBLES[line[0]], NIBBLES[line[1]]
                if low is not None and high is not None:
                    self._receive(low & 7, high << 1 | low >> 3, line[2:], time)

    def take(self, now: float, last: bool = False) -> list[Caption]:
        self._settle(math.inf if last else now - _PAUSE)
        captions = []
        for subtitle in self._subtitles:
            start, text = subtitle.start, subtitle.text
            if start > now:
                continue
            if now >= start + _LONGEST:
                subtitle.end = min(subtitle.end, start + _LONGEST)
            end = (
                max(start + speaking_time(text), now) if subtitle.end == math.inf else subtitle.end
            )
            if end != subtitle.told:
                subtitle.told = end
                captions.append(Caption(now, start, end, text, subtitle.language))
        self._subtitles = [
            subtitle for subtitle in self._subtitles if subtitle.told != subtitle.end
        ]
        return captions

    def _receive(self, magazine: int, row: int, data: bytes, time: float) -> None:
        if row == _HEADER:
            if ended := self._open.pop(magazine, None):
                self._show(magazine, ended)
            self._begin(magazine, [NIBBLES[byte] for byte in data[:8]], time)
        elif row == _MAGAZINE_FORMAT:
            if (designation := read_designation(data)) is not None:
                self._designations[magazine] = designation
        elif transmission := self._open.get(magazine):
            self._pages[transmission.page].add(row, data)
            transmission.latest = time

    def _begin(self, magazine: int, header: list[int | None], time: float) -> None:
        units, tens, _, erasing, _, kind, _, options = header
        if units is None or tens is None or erasing is None or kind is None or options is None:
            return
        if options & 1:  # Magazines are sent one after another, so any header ends a page.
            self._settle(math.inf)
            self._open.clear()
        number = _page_number(magazine, tens << 4 | units)
        if number and not self.pages and kind & 8:
            self._pages.setdefault(number, Page(None))
        if number and (page := self._pages.get(number)):
            if erasing & 8:
                page.erase()
            page.option, page.is_boxed = _REVERSED[options >> 1] >> 5, kind >= 4
            self._open[magazine] = _Transmission(number, time)

    def _settle(self, before: float) -> None:
        for magazine, sent in self._open.items():
            if sent.latest is not None and sent.latest < before:
                self._show(magazine, sent)

    def _show(self, magazine: int, sent: _Transmission) -> None:
        if sent.latest is None:
            return
        page, time, sent.latest = self._pages[sent.page], sent.latest, None
        text = page.text(self._designations.get(magazine))
        if text is None and not self._warned:
            self._warned = True
            log.warning("teletext in Arabic cannot be read; give --subtitles FILE")
        if text and sent.page != self._in_use and time - self._spoke > _SILENCE:
            self._in_use = sent.page
            log.info("reading the subtitles on teletext page %d", sent.page)
        if sent.page != self._in_use or (self._shown and self._shown.text == text):
            return
        if self._shown:
            self._shown.end = min(self._shown.end, time)
        self._shown = _Subtitle(time, text, page.language) if text else None
        if self._shown:
            self._subtitles.append(self._shown)
            self._spoke = time


def _page_number(magazine: int, page: int) -> int | None:
    """As viewers type it. Those with other than decimal digits are not for viewing."""
    digits = f"{magazine or 8}{page:02x}"
    return int(digits) if digits.isdigit() else None
