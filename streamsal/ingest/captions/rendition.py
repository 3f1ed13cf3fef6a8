"""WebVTT renditions of HLS.

FFmpeg loses their first cues and ignores the map from cue times to picture timestamps, so they are
fetched here. As in a player, a cue starts when the pictures reach its timestamp.
"""

import logging
import math
import re
import threading
from base64 import b64encode
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from queue import Empty, Full, Queue
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import Request, urlopen

from streamsal.ingest.captions.formats import parse_cues
from streamsal.ingest.captions.markup import MAX_CUE_CHARACTERS
from streamsal.ingest.captions.ttml import TimedText
from streamsal.stream.block import Caption

log = logging.getLogger(__name__)

_WRAP = 2**33 / 90_000
_TIMEOUT = 5.0
_MAX_BYTES = 8 * 2**20
_AHEAD = 4.0  # How far a finished playlist is read past the pictures.
_LATE = 10.0  # How long after its end a cue is still taken.
_LIVE_SEGMENTS = 5  # Players join three segments from the end.
_ENTRY = re.compile(r"^#EXTINF: *(\d+\.?\d*).*\n(?:#(?!EXTINF).*\n|\n)*([^#\n].*)", re.M)
_FAILURES = (OSError, ValueError, HTTPException)


class _Segment(NamedTuple):
    reach: float  # Its end in a finished playlist, in seconds. A live one has no known start.
    cues: list[TimedText]
    stamped: bool  # Whether the cues' times are timestamps, or else media time.


class Rendition:
    """Follows the rendition called `name` on a thread, so that a live feed never waits for it."""

    def __init__(self, source: str, name: str, language: str | None, live: bool) -> None:
        self._remote = urlsplit(source).scheme in ("http", "https")
        self._master = source if self._remote else Path(source).absolute().as_uri()
        self._name, self._language = name, language
        self._segments: Queue[_Segment] = Queue(16)
        self._waiting: deque[tuple[TimedText, bool]] = deque(maxlen=10_000)
        self._reach = math.inf if live else 0.0
        self._closed = threading.Event()
        self._warned = False
        threading.Thread(target=self._follow, name="subtitles", daemon=True).start()

    def take(self, now: float, offset: float) -> list[Caption]:
        """The cues that have started, where timestamps are `offset` ahead of media time."""
        while not self._closed.is_set() and (
            self._reach < now + _AHEAD or (self._reach == math.inf and not self._segments.empty())
        ):
            with suppress(Empty):
                segment = self._segments.get(timeout=0.2)
                self._reach = segment.reach
                self._waiting.extend((cue, segment.stamped) for cue in segment.cues)
        started = []
        for _ in range(len(self._waiting)):
            (first, last, text), stamped = entry = self._waiting.popleft()
            start = now + math.remainder(first - offset - now, _WRAP) if stamped else first
            start, end = round(start, 3), round(start + last - first, 3)
            if start > now or end < now - _LATE:
                self._waiting.append(entry)  # Its time may come after a discontinuity.
            elif end > 0:
                started.append(Caption(now, max(start, 0.0), end, text, self._language))
        return started

    def close(self) -> None:
        self._closed.set()

    def _follow(self) -> None:
        try:
            for segment in self._read():
                self._put(segment)
        finally:
            self._put(_Segment(math.inf, [], False))

    def _put(self, segment: _Segment) -> None:
        while not self._closed.is_set():
            with suppress(Full):
                return self._segments.put(segment, timeout=0.2)
        return None

    def _read(self) -> Iterator[_Segment]:
        address, following, pause = None, None, 1.0
        seen: deque[TimedText] = deque(
            maxlen=64
        )  # A cue is repeated in each segment that it touches.
        while not self._closed.is_set():
            try:
                address = address or self._locate()
                playlist, base = self._fetch(address)
            except _FAILURES as error:
                self._warn(error)
                playlist = base = ""
            entries = _ENTRY.findall(playlist)
            sequence = re.search(r"^#EXT-X-MEDIA-SEQUENCE: *(\d+)", playlist, re.M)
            first = int(sequence[1]) if sequence else 0
            ended = "#EXT-X-ENDLIST" in playlist
            finished = ended and following is None
            if not finished:
                yield _Segment(math.inf, [], False)
            if entries and (following is None or following > first + len(entries) + _LIVE_SEGMENTS):
                following = first if finished else first + len(entries) - _LIVE_SEGMENTS
            reach = 0.0 if finished else math.inf
            for number, (length, name) in enumerate(entries, first):
                if following is None or number < following or self._closed.is_set():
                    continue
                following, pause, reach = number + 1, float(length) / 2, reach + float(length)
                cues, shift = self._segment(urljoin(base, name.strip()))
                fresh = [
                    cue for cue in cues if cue not in seen and len(cue[2]) <= MAX_CUE_CHARACTERS
                ]
                seen.extend(fresh)
                moved = [(a + (shift or 0), b + (shift or 0), text) for a, b, text in fresh]
                yield _Segment(reach, moved, shift is not None or not finished)
            if ended:
                return
            self._closed.wait(min(max(pause, 0.25), 2.0))

    def _locate(self) -> str:
        master, base = self._fetch(self._master)
        for line in re.findall(r"^#EXT-X-MEDIA:(.*)", master, re.M):
            fields = {
                key: a or b for key, a, b in re.findall(r'([A-Z-]+)=(?:"(.*?)"|([^,]*))', line)
            }
            # FFmpeg keeps only the start of a long name.
            if fields.get("TYPE") == "SUBTITLES" and fields.get("NAME", "")[:63] == self._name:
                return urljoin(base, fields.get("URI", ""))
        raise ValueError("the playlist no longer lists them")

    def _segment(self, address: str) -> tuple[list[TimedText], float | None]:
        """A segment's cues, and what its header adds to their times to make them timestamps."""
        try:
            text, _ = self._fetch(address)
            cues = parse_cues(text)
        except _FAILURES as error:
            self._warn(error)
            return [], None
        stamp = re.search(r"^X-TIMESTAMP-MAP=.*MPEGTS: *(\d+)", text, re.M)
        local = re.search(r"^X-TIMESTAMP-MAP=.*LOCAL: *(?:(\d+):)?(\d+):(\d+\.?\d*)", text, re.M)
        if not stamp or not local:
            return cues, None
        hours, minutes, seconds = map(float, local.groups("0"))
        return cues, int(stamp[1]) / 90_000 - 3600 * hours - 60 * minutes - seconds

    def _fetch(self, address: str) -> tuple[str, str]:
        """The text at an address, and where it was found after redirections."""
        parts, master = urlsplit(address), urlsplit(self._master)
        if parts.scheme not in (("http", "https") if self._remote else ("file",)):
            raise PermissionError("local and remote playlists may not name each other's files")
        host = parts.netloc.rpartition("@")[2]
        request = Request(parts._replace(netloc=host).geturl())
        if master.username and (parts.scheme, host) == (
            master.scheme,
            master.netloc.split("@")[-1],
        ):
            login = b64encode(unquote(f"{master.username}:{master.password or ''}").encode())
            request.add_unredirected_header("Authorization", f"Basic {login.decode()}")
        with urlopen(request, timeout=_TIMEOUT) as response:
            text = response.read(_MAX_BYTES).decode("utf-8-sig", "replace")
            return text.replace("\r\n", "\n"), response.url

    def _warn(self, error: Exception) -> None:
        if not self._warned and not self._closed.is_set():
            # An error's own text may quote the address, and with it a token.
            cause = f"HTTP {error.code}" if hasattr(error, "code") else type(error).__name__
            log.warning("some of the HLS subtitles cannot be read (%s); going on", cause)
        self._warned = True
