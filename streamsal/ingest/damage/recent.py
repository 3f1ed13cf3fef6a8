"""The last bytes of a transport stream, to tell lost packets from a leap of its timestamps."""

from collections import deque

import numpy as np

_PACKET, _SYNC, _NULL = 188, 0x47, 0x1FFF
_KEPT = 8 << 20  # More than FFmpeg reads ahead.
_LOOKED_AT = 4 << 20


class RecentBytes:
    """Positions count from the start of the source."""

    def __init__(self) -> None:
        self._chunks: deque[bytes] = deque()
        self._start = self._end = 0

    def add(self, chunk: bytes) -> None:
        self._chunks.append(chunk)
        self._end += len(chunk)
        while self._end - self._start - len(self._chunks[0]) > _KEPT:
            self._start += len(self._chunks.popleft())

    def has_junk(self, start: int, stop: int) -> bool:
        """Whether more than a stray packet or two up to the one at `stop` are none."""
        return int((self._packets(start, stop)[:, 0] != _SYNC).sum()) > 2 * _PACKET

    def breaks(self, start: int, stop: int, pid: int | None = None) -> bool:
        """Whether packets are missing up to that at `stop`; with `pid`, within a frame of it."""
        packets = self._packets(start, stop)
        if (packets[:, 0] != _SYNC).any():
            return True
        pids = (packets[:, 1].astype(int) << 8 | packets[:, 2]) & _NULL
        for each in set(pids.tolist()) - {_NULL} if pid is None else [pid]:
            heads = packets[(pids == each) & (packets[:, 3] & 0x10 > 0), :4]
            missing = np.diff(heads[:, 3] & 0xF) & 0xF > 1
            if pid is not None:  # A frame's last packet is filled up with an adaptation field.
                missing &= (heads[1:, 1] & 0x40 == 0) | (heads[:-1, 3] & 0x20 == 0)
            if missing.any():
                return True
        return False

    def junk_after(self, position: int) -> int:
        """The bytes from there to the end, unless the source ends with packets."""
        tail = self._read(self._end - 8 * _PACKET, self._end)
        ends_well = any(not tail[at::_PACKET].strip(b"\x47") for at in range(_PACKET))
        return 0 if ends_well else self._end - position

    def _packets(self, start: int, stop: int) -> np.ndarray:
        stop += _PACKET
        data = self._read(max(start, stop - _LOOKED_AT), stop)
        return np.frombuffer(data[len(data) % _PACKET :], np.uint8).reshape(-1, _PACKET)

    def _read(self, start: int, stop: int) -> bytes:
        pieces, at = [], self._start
        for chunk in self._chunks:
            pieces.append(chunk[max(start - at, 0) : max(stop - at, 0)])
            at += len(chunk)
        return b"".join(pieces)
