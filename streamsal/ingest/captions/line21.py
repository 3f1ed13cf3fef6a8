"""CEA-608 closed captions, as lines of text.

FFmpeg's decoder draws screens: it mixes the two channels of a field, and repeats every roll-up
line. This one follows a single channel and gives each line once, as soon as it is complete.
"""

from streamsal.ingest.captions.screen import Screen
from streamsal.stream.block import Caption

_BASIC = str.maketrans("*\\^_`{|}~\x7f", "áéíóúç÷Ññ ")
_SPECIAL = "®°½¿™¢£♪à èâêîôû"
_EXTENDED = {
    0x12: "ÁÉÓÚÜü'¡*'—©℠•“”ÀÂÇÈÊËëÎÏïÔÙùÛ«»",
    0x13: "ÃãÍÌìÒòÕõ{}\\^_|~ÄäÖöß¥¤¦ÅåØø┌┐└┘",
}
# The row that an address code's first byte names; a bit of its second byte means the next one.
_ROWS = {0x11: 1, 0x12: 3, 0x15: 5, 0x16: 7, 0x17: 9, 0x10: 11, 0x13: 12, 0x14: 14}
_LOWEST_ROW = 15

_POP_ON, _BACKSPACE, _PAINT_ON, _ERASE_SHOWN, _RETURN = 0x20, 0x21, 0x29, 0x2C, 0x2D
_ERASE_HIDDEN, _SHOW = 0x2E, 0x2F
_ROLL_UP, _TEXT_SERVICE = (0x25, 0x26, 0x27), (0x2A, 0x2B)


class Line21:
    def __init__(self, channel: int, delay: float = 0.0) -> None:
        self._field, self._channel = divmod(channel - 1, 2)
        self._selected = self._channel == 0  # Whether the pairs now passing are this channel's.
        self._captioning = True  # False during the channel's text service.
        self._screen = Screen(delay)
        self._screen.row = _LOWEST_ROW
        self._code = (0, 0, 0.0)

    @property
    def written(self) -> float:
        """When the channel last had a character."""
        return self._screen.written

    def feed(self, triples: bytes, time: float) -> None:
        """Take the `cc_data` of one picture."""
        for at in range(0, len(triples) - 2, 3):
            if triples[at] & 7 != 4 + self._field:
                continue
            high, low = triples[at + 1], triples[at + 2]
            if (high | low) & 0x7F and high.bit_count() & low.bit_count() & 1:
                self._pair(high & 0x7F, low & 0x7F, time)

    def take(self, now: float, last: bool = False) -> list[Caption]:
        """The lines that were complete by `now`."""
        return self._screen.take(now, last)

    def _pair(self, high: int, low: int, time: float) -> None:
        previous, self._code = self._code, (high, low, time)
        if 0 < high < 0x10:  # Extended data services interrupt the captions.
            self._selected = False
        elif not 0x10 <= high < 0x20:
            if self._selected and self._captioning:
                text = "".join(chr(code) for code in (high, low) if code >= 0x20)
                self._screen.write(text.translate(_BASIC), time)
        elif previous[:2] == (high, low) and time - previous[2] < 0.25:  # Codes are sent twice.
            self._code = (0, 0, time)
        else:
            self._selected = high >> 3 & 1 == self._channel
            if self._selected and low >= 0x20:
                self._control(high & 0x17, low, time)

    def _control(self, high: int, low: int, time: float) -> None:
        if high in (0x14, 0x15) and low < 0x30:
            self._command(low, time)
        elif not self._captioning:
            return
        elif low >= 0x40:
            self._screen.move(_ROWS[high] + (low >= 0x60), time)
        elif high == 0x11:
            self._screen.write(_SPECIAL[low - 0x30] if low >= 0x30 else " ", time)
        elif high in _EXTENDED:  # It replaces a plainer character, sent for older decoders.
            self._screen.write(_EXTENDED[high][low - 0x20], time, erase=1)

    def _command(self, code: int, time: float) -> None:
        screen = self._screen
        if code in _TEXT_SERVICE:
            self._captioning = False
        elif code in (_POP_ON, _PAINT_ON, *_ROLL_UP):
            if code == _POP_ON:
                screen.end_line(time)
            self._captioning, screen.direct = True, code != _POP_ON
        elif code == _SHOW:
            screen.hide(time)
            screen.show(time)
            screen.direct = False
        elif code == _ERASE_SHOWN:
            screen.hide(time)
        elif code == _ERASE_HIDDEN:
            screen.discard()
        elif code == _RETURN and self._captioning:
            screen.end_line(time)
        elif code == _BACKSPACE and self._captioning:
            screen.write("", time, erase=1)
