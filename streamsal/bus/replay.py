"""The replay service: answers requests from the journal, and holds those that must wait."""

import logging
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any

import zmq

from streamsal.bus import wire
from streamsal.bus.journal import PAGE, Journal, Row
from streamsal.bus.registry import SourceRegistry
from streamsal.bus.wire import Cursor, EventsRequest, Reply, StatusRequest
from streamsal.errors import StreamsalError

log = logging.getLogger(__name__)

MAX_READERS = 1000

_HOLD_SECONDS = 1.0  # A request with no news is answered, empty, after this long.
_ABSENT_SECONDS = 5.0  # A reader that does not come back within this long has left.


@dataclass
class _Held:
    envelope: list[bytes]
    request: EventsRequest
    deadline: float
    position: int | None = None
    gap: bool = False
    after: Cursor | None = None


class Replay:
    """Serves a ROUTER socket. It never waits: a client that does not read loses its replies."""

    def __init__(
        self, socket: zmq.Socket, journal: Journal, registry: SourceRegistry, engine: str
    ) -> None:
        self._socket, self._journal, self._registry, self._engine = (
            socket,
            journal,
            registry,
            engine,
        )
        self._held: dict[bytes, _Held] = {}
        self._expected: dict[bytes, float] = {}  # Readers that will ask again, and by when.
        self._requests: Counter[bytes] = Counter()
        self._second = 0

    @property
    def is_idle(self) -> bool:
        """Whether no reader is waiting or part of the way through."""
        return not (self._held or self._expected)

    def receive(self) -> None:
        """Take one request from the socket."""
        *envelope, body = self._socket.recv_multipart()
        client = envelope[0]
        try:
            self._admit(client)
            if envelope[1:] not in ([], [b""]):  # A REQ socket sends an empty frame first.
                raise ValueError("a request is one frame")
            request = wire.unpack(body, EventsRequest | StatusRequest)
        except ValueError as error:
            self._send(
                envelope[:2] if envelope[1:2] == [b""] else [client], [], error=f"refused: {error}"
            )
            return
        if isinstance(request, StatusRequest):
            self._send(envelope, [], statuses=self._registry.statuses())
        else:
            self._held[client] = _Held(envelope, request, time.monotonic() + _HOLD_SECONDS)

    def answer(self, *, closing: bool) -> None:
        """Answer each held request that has news, or has waited long enough."""
        now = time.monotonic()
        self._expected = {client: due for client, due in self._expected.items() if due > now}
        for client, held in list(self._held.items()):
            try:
                self._answer(client, held, now, closing)
            except StreamsalError as error:  # A damaged page fails its reader alone.
                log.error("a replay failed: %s", error)
                self._send(held.envelope, [], error=str(error))
                del self._held[client]

    def _answer(self, client: bytes, held: _Held, now: float, closing: bool) -> None:
        request = held.request
        if held.position is None:
            held.position, held.gap = self._journal.locate(request)
        # Before reading, so that the last event is sure to be among the rows.
        ended = request.until_end and self._registry.has_ended(request.source)
        rows = self._journal.read(held.position)
        wanted = [row for row in rows if request.wants(row.source, row.type, row.seq)]
        if rows:
            held.position, held.after = rows[-1].id, rows[-1].cursor
        behind = len(rows) == PAGE
        last = (ended or closing) and not behind
        if wanted or behind or last or now >= held.deadline:
            flags = {"gap": held.gap, "ended": ended and last, "closing": closing and last}
            self._send(held.envelope, wanted, after=held.after, **flags)
            del self._held[client]
            self._expected[client] = now if last else now + _ABSENT_SECONDS

    def _admit(self, client: bytes) -> None:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._requests = second, Counter()
        self._requests[client] += 1
        if self._requests[client] > wire.MAX_REQUESTS_PER_SECOND:
            raise ValueError(f"over {wire.MAX_REQUESTS_PER_SECOND} requests a second")
        if len(self._held) >= MAX_READERS and client not in self._held:
            raise ValueError(f"over {MAX_READERS} readers at once")

    def _send(self, envelope: list[bytes], rows: list[Row], **fields: Any) -> None:
        header = wire.pack(Reply(engine=self._engine, stored=[r.stored for r in rows], **fields))
        self._socket.send_multipart([*envelope, header, wire.pack_array([r.body for r in rows])])
