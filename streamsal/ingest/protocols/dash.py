"""DASH through the system's `ffmpeg`, since PyAV's wheel cannot read it."""

import logging
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event
from typing import Any, NamedTuple

from streamsal.errors import StreamsalError, UsageError
from streamsal.ingest.protocols.pipes import read_descriptor
from streamsal.ingest.settings import InputSettings

log = logging.getLogger(__name__)

MANIFEST_BYTES = 1 << 20  # As much of one as is looked at.
_UNREAD = re.compile(
    rb"""EventStream\b|Type=["'](?:text|application/ttml)|codecs=["'](?:stpp|wvtt)"""
)
_PROTOCOLS = "http,https,httpproxy,tcp,tls,crypto"
_PASSED_ON = ("headers", "user_agent", "referer", "cookies", "tls_verify", "ca_file", "http_proxy")
_ROOT = re.compile(rb"<(?:\w+:)?MPD\s[^>]*")
_PERIOD = re.compile(r"P(?:0+Y)?(?:0+M)?(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:(\d+\.?\d*)S)?")
_SEGMENT_FAILED, _MOST_MESSAGES = b"Failed to open fragment", 1 << 20
_MOST_REORDERED = 0.5  # Seconds.
_USUAL_SEGMENT, _LONGEST_SEGMENT = 6.0, 60.0


class Manifest(NamedTuple):
    dynamic: bool
    duration: float | None
    cadence: float


class Bridge(NamedTuple):
    chunks: Iterator[bytes]  # Of a NUT stream.
    failure: Callable[[], BaseException | None]  # Once FFmpeg has passed over a segment.


def with_true_decoding_times(packets: Iterator[Any], video: Any) -> Iterator[Any]:
    """NUT stores none. Those that FFmpeg makes up leap some packets after a lost segment."""
    delay = last = None
    for packet in packets:
        if packet.stream is video and None not in (packet.pts, packet.dts):
            delay = packet.pts - packet.dts if delay is None else delay
            late = (packet.pts - packet.dts - delay) * packet.time_base
            if packet.is_keyframe and late > _MOST_REORDERED:
                packet.dts = packet.pts - delay
            elif last is not None and packet.dts <= last:
                packet.dts = min(last + (packet.duration or 1), packet.pts)
            last = packet.dts
        yield packet


def is_manifest(head: bytes) -> bool:
    return head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and bool(_ROOT.search(head))


def read_manifest(head: bytes) -> Manifest:
    """What the root element says, which is all that FFmpeg's output does not tell."""
    if _UNREAD.search(head):
        log.warning("the subtitles and events of a DASH manifest are not read")
    root = found[0].decode(errors="replace") if (found := _ROOT.search(head)) else ""
    attributes = dict(re.findall(r"""\b(\w+)\s*=\s*["']([^"']*)""", root))
    dynamic = attributes.get("type") == "dynamic"
    duration = None if dynamic else _seconds(attributes.get("mediaPresentationDuration", ""))
    segment = _seconds(attributes.get("maxSegmentDuration", "")) or _USUAL_SEGMENT
    return Manifest(dynamic, duration, min(segment, _LONGEST_SEGMENT) if dynamic else 0.0)


@contextmanager
def dash_bridge(
    address: str, settings: InputSettings, stop: Event, idle: Callable[[], None], *, ends: bool
) -> Iterator[Bridge]:
    """Every track of the manifest at a URL or at `file:PATH`."""
    from streamsal.ingest.protocols.web import tls_options

    if not (ffmpeg := shutil.which("ffmpeg")):
        raise StreamsalError("DASH needs ffmpeg on the PATH")
    options = {name: settings.options[name] for name in _PASSED_ON if name in settings.options}
    options["rw_timeout"] = str(round(settings.timeout * 1e6))
    protocols = _PROTOCOLS
    if address.startswith("file:"):
        protocols += ",file"
    else:  # Older versions skip the list of protocols for segments, and test only this.
        options["allowed_extensions"] = "none"
    if address.startswith("http"):
        options |= tls_options(settings.options)
    # The address goes in through a script on standard input, to stay out of the process list.
    script = ["ffconcat version 1.0", f"file {_quote(address)}"]
    script += [f"option {name} {_quote(value)}" for name, value in options.items()]
    command = [ffmpeg, "-nostdin", "-v", "warning", "-protocol_whitelist", f"pipe,{protocols}"]
    command += ["-f", "concat", "-safe", "0", "-auto_convert", "0", "-i", "pipe:0"]
    command += ["-map", "0:v?", "-map", "0:a?", "-c", "copy", "-flush_packets", "1"]
    command += ["-write_index", "0", "-f", "nut", "pipe:1"]
    pipe = subprocess.PIPE
    # In a session of its own, a Ctrl-C does not reach it first and pass for a failure.
    with (
        # Its messages repeat the address, so they go to a file without a name. A feed's never end.
        tempfile.TemporaryFile() if ends else open(os.devnull, "r+b") as messages,
        subprocess.Popen(
            command, bufsize=0, stdin=pipe, stdout=pipe, stderr=messages, start_new_session=True
        ) as bridge,
    ):
        assert bridge.stdin and bridge.stdout

        def failure() -> BaseException | None:
            said = os.pread(messages.fileno(), _MOST_MESSAGES, 0) if ends else b""
            return ConnectionError("a segment is lost") if _SEGMENT_FAILED in said else None

        def chunks(descriptor: int) -> Iterator[bytes]:
            yield from read_descriptor(descriptor, stop, idle)
            if not stop.is_set() and bridge.wait():
                raise ConnectionError("ffmpeg cannot read the DASH manifest or its segments")

        try:
            with suppress(BrokenPipeError), bridge.stdin:
                bridge.stdin.write("\n".join([*script, ""]).encode(errors="surrogateescape"))
            yield Bridge(chunks(bridge.stdout.fileno()), failure)
        finally:
            bridge.kill()


def _quote(text: str) -> str:
    if re.search(r"[\r\n\0]", text := text.strip()):
        raise UsageError("for DASH, the address and each of input.options must be one line")
    return "'" + text.replace("'", r"'\''") + "'"


def _seconds(period: str) -> float | None:
    """Of an ISO 8601 duration."""
    if not (match := _PERIOD.fullmatch(period)):
        return None
    days, hours, minutes, seconds = map(float, match.groups("0"))
    return ((24 * days + hours) * 60 + minutes) * 60 + seconds or None
