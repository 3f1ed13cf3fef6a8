"""The two ends of the ZeroMQ link between stages: bounded, stoppable, and aware of a dead peer."""

import sys
import threading
from collections.abc import Iterator, Sequence

import zmq

from streamsal.bus import sockets
from streamsal.bus.settings import BusSettings
from streamsal.errors import StreamsalError
from streamsal.ingest.message import Begin, End, StageMessage
from streamsal.pipeline.wire import pack, unpack

_POLL_MS = 50
_FINAL_LINGER_MS = 60_000  # How long a finished stage waits for the next to take its last messages.
# Files outrun analysis, so a longer queue only wastes memory. A feed's must outlast a compilation.
_FILE_BATCHES, _FEED_BATCHES = 64, 512
_WATCHED = zmq.EVENT_ACCEPTED | zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED


class Abandoned(Exception):
    """Nobody wants the results any more."""


class _LinkEnd:
    def __init__(self, socket: zmq.Socket, peer: str, abort: threading.Event, remote: bool) -> None:
        self._socket, self._peer, self._abort = socket, peer, abort
        self._monitor = socket.get_monitor_socket(_WATCHED) if remote else None
        self._accepted = 0  # Below zero once a connection that this end made is lost.
        self._met = self._gone = False

    def close(self) -> None:
        if self._monitor:
            self._socket.disable_monitor()
            self._monitor.close(0)
        self._socket.close()

    def _check(self) -> None:
        if self._abort.is_set():
            raise Abandoned
        if self._gone:
            raise StreamsalError(f"the {self._peer} stage went away")

    def _watch(self) -> None:
        """Count connections, so that a port check that comes and goes is not taken for the peer."""
        while self._monitor and self._monitor.poll(0):
            event = int.from_bytes(self._monitor.recv_multipart()[0][:2], sys.byteorder)
            if event == zmq.EVENT_HANDSHAKE_SUCCEEDED:
                self._met = True
            else:
                self._accepted += 1 if event == zmq.EVENT_ACCEPTED else -1
                self._gone |= self._accepted < (1 if self._met else 0)


class Outlet(_LinkEnd):
    """Sends to the stage named `peer`, from any thread. It waits while that stage is behind."""

    def __init__(
        self,
        context: zmq.Context,
        endpoint: str,
        peer: str,
        bus: BusSettings,
        abort: threading.Event,
    ) -> None:
        socket = sockets.connect(
            context, zmq.PUSH, endpoint, bus, sndhwm=_FILE_BATCHES, sndtimeo=_POLL_MS, immediate=1
        )
        super().__init__(socket, peer, abort, not endpoint.startswith("inproc"))
        self._lock = threading.Lock()

    def send(self, batch: Sequence[StageMessage]) -> None:
        frames = pack(batch)
        with self._lock:
            if isinstance(batch[0], Begin) and batch[0].started.is_feed:
                self._socket.sndhwm = _FEED_BATCHES
            while True:
                self._watch()
                self._check()
                try:
                    self._socket.send_multipart(frames)
                    break
                except zmq.Again:
                    continue
            if isinstance(batch[-1], End) and self._monitor:
                self._socket.linger = _FINAL_LINGER_MS


class Inlet(_LinkEnd):
    """Yields the batches of messages from the stage named `peer`, up to its last."""

    def __init__(
        self,
        context: zmq.Context,
        endpoint: str,
        peer: str,
        bus: BusSettings,
        abort: threading.Event,
    ) -> None:
        socket = sockets.bind(
            context, zmq.PULL, endpoint, bus, rcvhwm=_FILE_BATCHES, rcvtimeo=_POLL_MS
        )
        super().__init__(socket, peer, abort, not endpoint.startswith("inproc"))

    def __iter__(self) -> Iterator[list[StageMessage]]:
        while not self._abort.is_set():
            self._watch()
            try:
                batch = unpack(self._socket.recv_multipart())
            except zmq.Again:
                self._check()
                continue
            yield batch
            if isinstance(batch[-1], End):
                return
        raise Abandoned
