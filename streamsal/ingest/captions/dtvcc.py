"""CEA-708 closed captions, as lines of text. FFmpeg has no decoder for them."""

from streamsal.ingest.captions.screen import Screen
from streamsal.stream.block import Caption

_PACKET_DATA, _PACKET_START = 6, 7  # The valid bit and the type of a `cc_data` triple.
_LONGEST_PACKET = 128
_EXTENDED_SERVICE = 7
_WINDOWS, _ROWS = 8, 16

_BACKSPACE, _FORM_FEED, _RETURN, _REWRITE_ROW, _EXTEND, _WIDE = 0x08, 0x0C, 0x0D, 0x0E, 0x10, 0x18
_SELECT, _CLEAR, _DISPLAY, _HIDE, _TOGGLE, _DELETE = 0x80, 0x88, 0x89, 0x8A, 0x8B, 0x8C
_DELAY, _CANCEL_DELAY, _RESET, _MOVE_PEN, _DEFINE = 0x8D, 0x8E, 0x8F, 0x92, 0x98
# The bytes that follow each code from 0x80 to 0x9F.
_PARAMETERS = (0,) * 8 + (1,) * 6 + (0, 0, 2, 3, 2, 0, 0, 0, 0, 4) + (6,) * 8
_NOTE = 0x7F
_EXTENDED = dict(zip(b" !%*,012345", "  …ŠŒ█\u2018\u2019“”•", strict=True))
_EXTENDED |= dict(zip(b"9:<=?vwxy", "™šœ℠Ÿ⅛⅜⅝⅞", strict=True))


class Dtvcc:
    """Follows one service. A window that is shown is a `Screen` that is written to directly."""

    def __init__(self, service: int, delay: float = 0.0) -> None:
        self._service = service
        self._packet = bytearray()
        self._windows = [Screen(delay) for _ in range(_WINDOWS)]
        self._heights: dict[int, int] = {}  # Of the windows that are defined, from the top.
        self._current: int | None = None
        self._resumes = 0.0  # When a delay that the service asked for is over.

    def feed(self, triples: bytes, time: float) -> None:
        """Take the `cc_data` of one picture."""
        packet = self._packet
        for at in range(0, len(triples) - 2, 3):
            kind = triples[at] & 7
            if kind == _PACKET_START and packet:  # The one before was cut short.
                self._read_packet(time)
            if kind == _PACKET_START or (kind == _PACKET_DATA and packet):
                packet += triples[at + 1 : at + 3]
                if len(packet) == (2 * (packet[0] & 0x3F) or _LONGEST_PACKET):
                    self._read_packet(time)

    def take(self, now: float, last: bool = False) -> list[Caption]:
        order = sorted(range(_WINDOWS), key=lambda number: self._heights.get(number, 0))
        captions = [
            caption for number in order for caption in self._windows[number].take(now, last)
        ]
        return sorted(captions, key=lambda caption: caption.start)

    def _read_packet(self, time: float) -> None:
        data = bytes(self._packet[1:])
        self._packet.clear()
        while len(data) > 1 and data[0]:
            service, size, start = data[0] >> 5, data[0] & 0x1F, 1
            if service == _EXTENDED_SERVICE:
                service, start = data[1] & 0x3F, 2
            block, data = data[start : start + size], data[start + size :]
            while service == self._service and block and (size := _length(block)) <= len(block):
                self._obey(block[0], block[1:size], time)
                block = block[size:]

    def _obey(self, code: int, parameters: bytes, arrived: float) -> None:
        time = max(arrived, self._resumes)
        if self._current is None:
            self._join(code, parameters, time)
        if _SELECT <= code < _CLEAR:
            self._current = code - _SELECT
        elif _CLEAR <= code <= _DELETE:
            self._change(code, parameters[0], time)
        elif code == _RESET:
            self._change(_DELETE, 0xFF, time)
        elif code in (_DELAY, _CANCEL_DELAY):
            self._resumes = arrived + parameters[0] / 10 if parameters else 0.0
        elif _DEFINE <= code < _DEFINE + _WINDOWS:
            number = self._current = code - _DEFINE
            self._heights[number] = parameters[1] & 0x7F
            self._change(_DISPLAY if parameters[0] & 0x20 else _HIDE, 1 << number, time)
        elif self._current in self._heights:
            self._write(self._current, code, parameters, time)

    def _join(self, code: int, parameters: bytes, time: float) -> None:
        """Text whose window was defined before we joined is for the first window to be shown."""
        windows = self._windows
        if code in (_DISPLAY, _TOGGLE) and parameters[0]:
            number = self._current = parameters[0].bit_length() - 1
            windows[0], windows[number] = windows[number], windows[0]
            self._heights[number] = 0
        elif _SELECT <= code < _CLEAR or _DEFINE <= code < _DEFINE + _WINDOWS:
            windows[0].discard()
        else:
            self._write(0, code, parameters, time)

    def _change(self, command: int, chosen: int, time: float) -> None:
        """Apply a command to the windows whose bits are set."""
        for number in [number for number in self._heights if chosen >> number & 1]:
            window = self._windows[number]
            if command == _DISPLAY or (command == _TOGGLE and not window.direct):
                if not window.direct:
                    window.show(time)
                window.direct = True
                continue
            window.hide(time)
            if command in (_CLEAR, _DELETE):
                window.discard()
            if command != _CLEAR:
                window.direct = False
            if command == _DELETE:
                window.row = 0
                del self._heights[number]

    def _write(self, number: int, code: int, parameters: bytes, time: float) -> None:
        window = self._windows[number]
        if code == _MOVE_PEN:
            window.move(parameters[0] % _ROWS, time)
        elif code == _RETURN:
            window.end_line(time)
            window.move(min(window.row + 1, _ROWS), time)
        elif code == _FORM_FEED:
            self._change(_CLEAR, 1 << number, time)
            window.row = 0
        elif code == _REWRITE_ROW:
            window.end_line(time)
            window.write("", time, erase=_LONGEST_PACKET)
        elif code == _BACKSPACE:
            window.write("", time, erase=1)
        else:
            window.write(_character(code, parameters), time)


def _character(code: int, parameters: bytes) -> str:
    """Empty for a code that only sets the look of the text."""
    if code == _EXTEND:
        return _EXTENDED.get(parameters[0], "")
    if code == _NOTE:
        return "♪"
    character = chr(int.from_bytes(parameters) if code == _WIDE else code)
    return character if character.isprintable() else " " * (character in "\xa0\u3000")


def _length(block: bytes) -> int:
    """Of the code at the start, with its parameters. Reserved codes have their lengths too."""
    code, extended = block[0], block[1] if len(block) > 1 else 0
    if code != _EXTEND:
        if code < 0x20:
            return max(code >> 3, 1)
        return 1 + (_PARAMETERS[code - 0x80] if 0x80 <= code < 0xA0 else 0)
    if extended < 0x20:
        return 2 + (extended >> 3)
    if 0x80 <= extended < 0x90:
        return 6 + (extended >= 0x88)
    return 3 + (sum(block[2:3]) & 0x1F) if 0x90 <= extended < 0xA0 else 2
