"""Sends a stream over UDP at its own pace."""

import logging
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

import numpy as np

from streamsal.errors import StreamsalError, UsageError
from streamsal.outputs.marking.cues import Splice
from streamsal.outputs.marking.frames import HASTE, Frame, seconds_between
from streamsal.outputs.marking.packets import PACKET, as_rows, pcr_of

log = logging.getLogger(__name__)

DATAGRAM = 7 * PACKET  # The most that fits an Ethernet frame.
_LONGEST_PCR_GAP = 0.5  # Five times what the standard allows.
_SHORTEST_SLEEP = 0.001


class UdpOutput:
    """Spreads packets evenly between clock references, as a receiver's buffers expect."""

    def __init__(self, sender: socket.socket, address: tuple) -> None:
        self._sender, self._address = sender, address
        self._pending = bytearray()
        self._pcr: int | None = None  # At the start of what is pending.
        self._length = 0.0  # Of what is pending, by its frames.
        self._clock = 0.0  # The wall time up to which everything has been sent.
        self._sent = self._failing = False

    def write(self, frame: Frame, splices: list[Splice], due: float) -> None:
        self._clock = max(self._clock or time.monotonic(), due)
        rows, pids = as_rows(frame.data)
        pcr_pid = frame.layout.pcr_pid if frame.layout else -1
        taken = 0
        for index in np.flatnonzero((pids == pcr_pid) & (rows[:, 3] & 0x20 > 0)).tolist():
            if (pcr := pcr_of(rows[index].tobytes())) is not None:
                self._pending += frame.data[taken : index * PACKET]
                step = -1 if self._pcr is None else seconds_between(self._pcr, pcr)
                self._send(step if 0 <= step <= _LONGEST_PCR_GAP else self._length)
                taken, self._pcr = index * PACKET, pcr
        self._pending += frame.data[taken:]
        self._length += frame.end - frame.time
        if self._length > _LONGEST_PCR_GAP or frame.pts is None:
            self._send(self._length)
            self._pcr = None

    def finish(self) -> None:
        self._send(self._length)
        if self._pending:
            self._transmit(self._pending)

    def _send(self, seconds: float) -> None:
        """The whole datagrams that are pending, over so many seconds."""
        count, seconds = len(self._pending) // DATAGRAM, seconds * HASTE
        for index in range(count):
            if (wait := self._clock + seconds * index / count - time.monotonic()) > _SHORTEST_SLEEP:
                time.sleep(wait)
            self._transmit(self._pending[index * DATAGRAM : (index + 1) * DATAGRAM])
        del self._pending[: count * DATAGRAM]
        self._clock, self._length = self._clock + seconds, 0.0

    def _transmit(self, datagram: bytearray) -> None:
        try:
            self._sender.sendto(datagram, self._address)
        except OSError as error:
            if not self._sent:
                raise StreamsalError(f"cannot send the output: {error.strerror}") from None
            if not self._failing:  # A route that has worked may come back.
                log.warning("cannot send the output for now: %s", error.strerror)
            self._failing = True
        else:
            self._sent, self._failing = True, False


@contextmanager
def open_udp(host: str, port: int, ttl: int | None) -> Iterator[UdpOutput]:
    try:
        family, kind, _, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)[0]
    except (OSError, UnicodeError):
        raise StreamsalError("cannot find the host that the output names") from None
    with socket.socket(family, kind) as sender:
        if ttl is not None and family == socket.AF_INET6:
            sender.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_HOPS, ttl)
        elif ttl is not None:
            sender.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_TTL, ttl)
        output = UdpOutput(sender, address)
        yield output
        output.finish()


def parse_address(url: str) -> tuple[str, int, int | None]:
    """The host, the port, and any limit on the hops of a multicast."""
    try:
        parts = urlsplit(url)
        options = dict(parse_qsl(parts.query))
        ttl = int(options.pop("ttl")) if "ttl" in options else None
        usual = options in ({}, {"pkt_size": str(DATAGRAM)})  # FFmpeg's users add it by habit.
        if parts.hostname and parts.port and usual and 0 <= (ttl or 0) <= 255:
            return parts.hostname, parts.port, ttl
    except ValueError:
        pass
    raise UsageError("a UDP output needs a host and a port, and its only option is ttl, up to 255")
