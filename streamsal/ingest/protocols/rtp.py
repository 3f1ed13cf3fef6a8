"""The payloads of RTP datagrams (RFC 3550), back in the order in which they were sent."""

import time
from collections.abc import Iterator

_WAIT = 0.1  # Seconds for which a missing datagram is awaited, as in FFmpeg,
_MOST_HELD = 500  # and behind how many later ones.
_RTCP = range(192, 224)  # The second byte of a control packet (RFC 5761).
_WRAP = 1 << 16


def rtp_payloads(datagrams: Iterator[bytes]) -> Iterator[bytes]:
    """Chunks for a `ByteStream`: one for each datagram, and empty if it completes nothing."""
    held: dict[int, tuple[float, bytes]] = {}  # By sequence number, in the order of arrival.
    sender, due = b"", 0

    def release(everything: bool = False) -> Iterator[bytes]:
        nonlocal due
        while held:
            if due not in held:
                waited = time.monotonic() - next(iter(held.values()))[0]
                if not everything and waited < _WAIT and len(held) < _MOST_HELD:
                    return
                due = min(held, key=lambda number: (number - due) % _WRAP)
            yield held.pop(due)[1]
            due = (due + 1) % _WRAP

    for datagram in datagrams:
        ready = b""
        if len(datagram) > 12 and datagram[0] >> 6 == 2 and datagram[1] not in _RTCP:
            number = int.from_bytes(datagram[2:4])
            ahead = (number - due + _WRAP // 2) % _WRAP - _WRAP // 2
            if datagram[8:12] != sender or abs(ahead) > 2 * _MOST_HELD:  # A new sender.
                ready = b"".join(release(everything=True))
                sender, due, ahead = datagram[8:12], number, 0
            if ahead >= 0:
                held.setdefault(number, (time.monotonic(), _payload(datagram)))
        yield ready + b"".join(release())


def _payload(datagram: bytes) -> bytes:
    start = 12 + 4 * (datagram[0] & 0x0F)
    if datagram[0] & 0x10:  # An extension, with its length in words.
        start += 4 + 4 * int.from_bytes(datagram[start + 2 : start + 4])
    padding = datagram[-1] if datagram[0] & 0x20 else 0
    return datagram[start : len(datagram) - padding]
