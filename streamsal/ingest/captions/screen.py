"""The rows that closed captions are written into. Each line is given when it is complete."""

from msgspec.structs import replace

from streamsal.stream.block import Caption

_LONGEST_ROW = 128  # Rows have 32 or 42 columns, but encoders overrun them.
_PAUSE = 2.0  # A line that has stopped growing for this long is complete.
_CHARACTERS_PER_SECOND = 15
_SHORTEST = 0.5


def speaking_time(text: str) -> float:
    """Stands in for the length of a caption whose end is not sent until it is over."""
    return max(len(text) / _CHARACTERS_PER_SECOND, _SHORTEST)


class Screen:
    """Captions are moved `delay` seconds earlier."""

    def __init__(self, delay: float) -> None:
        self.direct = False  # Whether characters show at once, as in roll-up and paint-on.
        self.row = 0
        self.written = -float("inf")  # When the newest character came.
        self._delay = delay
        self._rows: dict[int, str] = {}
        self._first = 0.0  # When the line's first character came.
        self._shown: Caption | None = None
        self._ready: list[Caption] = []

    def write(self, text: str, time: float, erase: int = 0) -> None:
        row = self._rows.get(self.row, "")
        if not row.strip():
            self._first = time
        if text.strip():
            self.written = time
        self._rows[self.row] = (row[: max(len(row) - erase, 0)] + text)[:_LONGEST_ROW]

    def move(self, row: int, time: float) -> None:
        if row != self.row:
            self.end_line(time)
        self.row = row
        self.write(" ", time)

    def end_line(self, time: float) -> None:
        if self.direct:
            self.show(time)

    def show(self, time: float) -> None:
        """What has been written is now complete."""
        lines = [" ".join(row.split()) for _, row in sorted(self._rows.items()) if row.strip()]
        self._rows = {}
        if not lines:
            return
        text = "\n".join(lines)
        start = self._first if self.direct else time
        end = max(start + speaking_time(text), self.written)
        caption = Caption(time, max(start - self._delay, 0), max(end - self._delay, 0), text)
        self._shown = None if self.direct else caption
        self._ready.append(caption)

    def hide(self, time: float) -> None:
        """A pop-on caption gets its true end. If it has been taken already, it is given again."""
        if shown := self._shown:
            is_waiting = bool(self._ready) and self._ready[-1] is shown
            known = self._ready.pop().known if is_waiting else time
            self._ready.append(replace(shown, known=known, end=max(time - self._delay, 0)))
        self._shown = None
        self.end_line(time)

    def discard(self) -> None:
        """Forget what has been written and not shown."""
        if not self.direct:
            self._rows = {}

    def take(self, now: float, last: bool) -> list[Caption]:
        """The lines that were complete by `now`."""
        if last or now - self.written >= _PAUSE:
            self.end_line(min(now, self.written + _PAUSE))
        ready = [caption for caption in self._ready if caption.known <= now]
        self._ready = [caption for caption in self._ready if caption.known > now]
        return ready
