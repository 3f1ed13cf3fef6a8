"""Senders on loopback that fail on a schedule. Media time `t` is on air at `epoch + t`."""

import random
import socket
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

from benchmarks.chaos.material import DEAD_AIR, SEGMENT

_PACKET = 188
_NULLS = (b"\x47\x1f\xff\x10" + b"\xff" * 184) * 7
_WINDOW = 8  # Segments in a live playlist.

# The shortest and longest that each kind lasts, in seconds.
LENGTHS = {
    "short outage": (2, 4),
    "outage": (12, 60),
    "null packets": (12, 30),
    "failover": (0, 0),
    "restart": (12, 20),
    "flaky segment": (2, 2),
    "lost segment": (2, 2),
    "failing segments": (14, 30),
    "frozen playlist": (20, 40),
    "playlist away": (8, 12),
    "advert": (20, 30),
}
HARMLESS = ("flaky segment", "playlist away", "advert")  # Nothing may be lost to these.


class Fault(NamedTuple):
    kind: str
    start: float
    end: float


def schedule(kinds: list[str], seconds: int, chance: random.Random, grid: float) -> list[Fault]:
    """Every kind in turn, in a new order each round, with calm between and round the dead air."""
    faults, at, waiting = [], 20.0, []
    while True:
        waiting = waiting or chance.sample(kinds, len(kinds))
        kind = waiting.pop()
        at, length = at // grid * grid, chance.uniform(*LENGTHS[kind]) // grid * grid
        if at < DEAD_AIR[1] + 5 and at + length > DEAD_AIR[0] - 15:
            at = DEAD_AIR[1] + 6
        if at + length > seconds - 25:
            return faults
        faults.append(Fault(kind, at, at + length))
        at += length + chance.uniform(22, 40)


def fault_at(faults: list[Fault], at: float) -> str | None:
    return next((fault.kind for fault in faults if fault.start <= at < fault.end), None)


def send_datagrams(
    folder: Path, port: int, faults: list[Fault], epoch: float, drift: float
) -> None:
    """The transport stream, a frame at a time. Its sound's timestamps gain `drift` a second."""
    frames = {name: _frames(folder / f"{name}.ts") for name in ("main", "backup", "restarted")}
    name, switches = "main", [fault for fault in faults if fault.kind in ("failover", "restart")]
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for index in range(len(frames["main"])):
            at = index / 25
            time.sleep(max(epoch + at - time.time(), 0))
            if switches and at >= switches[0].end:
                other = "backup" if switches.pop(0).kind == "failover" else "restarted"
                name = "main" if name == other else other
            kind = fault_at(faults, at)
            data = _NULLS if kind == "null packets" else b"" if kind else frames[name][index]
            data = _shift_sound(data, round(90_000 * drift * at))
            for start in range(0, len(data), 7 * _PACKET):
                sender.sendto(data[start : start + 7 * _PACKET], ("127.0.0.1", port))


def _frames(path: Path) -> list[bytes]:
    data = path.read_bytes()
    starts = [at for at in range(0, len(data), _PACKET) if _stream_id(data, at)[0] == 0xE0]
    return [data[a:b] for a, b in zip([0, *starts[1:]], [*starts[1:], None], strict=True)]


def _stream_id(data: bytes | bytearray, at: int) -> tuple[int | None, int]:
    """That of the PES packet that begins in this packet, and where it begins."""
    start = at + (5 + data[at + 4] if data[at + 3] & 0x20 else 4)
    begins = data[at + 1] & 0x40 and data[start : start + 3] == b"\0\0\1"
    return data[start + 3] if begins else None, start


def _shift_sound(frame: bytes, ticks: int) -> bytes:
    data = bytearray(frame)
    for at in range(0, len(data) if ticks else 0, _PACKET):
        stream, start = _stream_id(data, at)
        if stream == 0xC0:
            field = int.from_bytes(data[start + 9 : start + 14])
            pts = (field >> 3 & 7 << 30 | field >> 2 & 0x7FFF << 15 | field >> 1 & 0x7FFF) + ticks
            field = 0x21_0001_0001 | (pts >> 30) << 33 | (pts >> 15 & 0x7FFF) << 17
            data[start + 9 : start + 14] = (field | (pts & 0x7FFF) << 1).to_bytes(5)
    return bytes(data)


class Origin(ThreadingHTTPServer):
    """A live playlist behind a master that also lists a dead variant. It opens with a 503."""

    def __init__(self, folder: Path, ending: str, faults: list[Fault], seconds: int) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.epoch = float("inf")
        self.url = f"http://127.0.0.1:{self.server_port}/master.m3u8"
        self._folder, self._ending, self._faults = folder, ending, faults
        self._count = seconds // SEGMENT
        self._requests: Counter[str] = Counter()

    def page(self, name: str) -> bytes | int:
        self._requests[name] += 1
        now = time.time() - self.epoch
        if name == "master.m3u8" and self._requests[name] > 1 and now >= SEGMENT:
            variants = (("live", 400_000, "320x184"), ("dead", 5_000_000, "1920x1080"))
            entry = "#EXT-X-STREAM-INF:BANDWIDTH={1},RESOLUTION={2}\n{0}.m3u8\n"
            return ("#EXTM3U\n" + "".join(entry.format(*each) for each in variants)).encode()
        if name == "live.m3u8" and fault_at(self._faults, now) != "playlist away":
            frozen = (
                f.start
                for f in self._faults
                if f.kind == "frozen playlist" and f.start <= now < f.end
            )
            return self._playlist(min(int(next(frozen, now) // SEGMENT), self._count))
        if name.endswith(".m3u8"):
            return 404 if name == "dead.m3u8" else 503
        number = int("".join(filter(str.isdigit, name.partition(".")[0])) or -1)
        kind = fault_at(self._faults, number * SEGMENT)
        if kind == "flaky segment" and self._requests[name] == 1:
            return 503
        if kind in ("lost segment", "failing segments"):
            return 404 if kind == "lost segment" else 500
        return (self._folder / name).read_bytes()

    def _playlist(self, count: int) -> bytes:
        def name(number: int) -> str:
            return "advert" if fault_at(self._faults, number * SEGMENT) == "advert" else "programme"

        first = max(count - _WINDOW, 0)
        splices = sum(name(number) != name(number - 1) for number in range(first))
        lines = ["#EXTM3U", "#EXT-X-VERSION:6", f"#EXT-X-TARGETDURATION:{SEGMENT}"]
        lines += [f"#EXT-X-MEDIA-SEQUENCE:{first}", f"#EXT-X-DISCONTINUITY-SEQUENCE:{splices}"]
        for number in range(first, count):
            spliced = name(number) != name(number - 1)
            lines += ["#EXT-X-DISCONTINUITY"] * spliced
            if self._ending == "m4s" and (spliced or number == first):
                lines.append(f'#EXT-X-MAP:URI="{name(number)}-init.mp4"')
            lines += [f"#EXTINF:{SEGMENT},", f"{name(number)}{number}.{self._ending}"]
        return "\n".join([*lines, *["#EXT-X-ENDLIST"] * (count == self._count), ""]).encode()


class _Handler(BaseHTTPRequestHandler):
    server: Origin

    def do_GET(self) -> None:
        page = self.server.page(self.path.lstrip("/"))
        status, body = (page, b"") if isinstance(page, int) else (200, page)
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
