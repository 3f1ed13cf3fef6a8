"""The thread behind an endpoint: it publishes what is journalled, beats, and serves replay."""

import logging
import math
import os
import threading
import time
from contextlib import ExitStack

import zmq

from streamsal.bus import sockets, wire
from streamsal.bus.journal import Journal
from streamsal.bus.registry import SourceRegistry
from streamsal.bus.replay import Replay
from streamsal.bus.settings import BusSettings
from streamsal.bus.waker import Waker
from streamsal.errors import StreamsalError, UsageError

log = logging.getLogger(__name__)

_JOIN_SECONDS = 0.3  # A waiting SUB socket tries to connect every 0.1 to 0.2 s.
_SHORTEST_LIFE = 1.0
_GREETING_SECONDS = 0.5  # From the heartbeat that greets a subscriber to its first request.
_POLL_MILLISECONDS = 100


class Publisher:
    def __init__(
        self, endpoint: str, journal: Journal, registry: SourceRegistry, settings: BusSettings
    ) -> None:
        if endpoint.startswith("inproc://"):
            raise UsageError(f"cannot publish on {endpoint}: use tcp:// or ipc://")
        self._journal, self._registry, self._linger = journal, registry, settings.linger
        self._engine = os.urandom(6).hex()
        self._position = journal.head
        self._close_by = math.inf
        with ExitStack() as stack:
            context = stack.enter_context(zmq.Context())
            limits = {"maxmsgsize": wire.MAX_REQUEST_BYTES, "linger": 1000}
            self._events = stack.enter_context(
                sockets.bind(
                    context, zmq.XPUB, endpoint, settings, sndhwm=10_000, xpub_verbose=1, **limits
                )
            )
            beside = wire.replay_endpoint(endpoint, settings.replay_port or "*")
            self._requests = stack.enter_context(
                sockets.bind(context, zmq.ROUTER, beside, settings, sndhwm=8, rcvhwm=8, **limits)
            )
            self._waker = Waker()
            stack.callback(self._waker.close)
            self._resources = stack.pop_all()
        self.endpoint = self._events.getsockopt_string(zmq.LAST_ENDPOINT)
        _, port = sockets.parse(self._requests.getsockopt_string(zmq.LAST_ENDPOINT))
        self._replay_port = int(port) if port else None
        self._thread = threading.Thread(target=self._run, name="streamsal-bus", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._waker.wake()

    def close(self) -> None:
        """Return once every reader has all the events, or after the linger time."""
        self._close_by = time.monotonic() + self._linger
        try:
            self.wake()
            self._thread.join()
        finally:  # A second Ctrl-C does not wait for readers.
            self._close_by = 0
            self._thread.join()

    def _run(self) -> None:
        with self._resources:
            self._serve()

    def _serve(self) -> None:
        replay = Replay(self._requests, self._journal, self._registry, self._engine)
        poller = zmq.Poller()
        for source in (self._events, self._requests, self._waker.fileno()):
            poller.register(source, zmq.POLLIN)
        opened = last_beat = now = time.monotonic()
        next_beat = opened + wire.HEARTBEAT_SECONDS
        stay_until = opened + _SHORTEST_LIFE
        while True:
            joined = now >= opened + _JOIN_SECONDS
            behind = joined and self._position < self._journal.head
            wait = 0 if behind else min(max(1000 * (next_beat - now), 1), _POLL_MILLISECONDS)
            ready = dict(poller.poll(int(wait)))
            now, closing = time.monotonic(), self._close_by < math.inf
            if self._waker.fileno() in ready:
                self._waker.clear()
            if self._requests in ready:
                replay.receive()
            if self._events in ready and self._events.recv() == b"\1" + wire.HEARTBEAT_TOPIC:
                # A newcomer needs a heartbeat to find the replay socket.
                next_beat = min(next_beat, last_beat + 0.02)
                stay_until = max(stay_until, now + _GREETING_SECONDS)
            replay.answer(closing=closing)
            if joined or now >= self._close_by:
                self._publish()
            if now >= next_beat:
                self._beat()
                last_beat, next_beat = now, now + wire.HEARTBEAT_SECONDS
            served = now >= stay_until and replay.is_idle and self._position == self._journal.head
            if (closing and served) or now >= self._close_by:
                return

    def _publish(self) -> None:
        try:
            rows = self._journal.read(self._position)
        except StreamsalError as error:
            log.error("%s; some events were not published", error)
            rows, self._position = [], self._journal.head
        for row in rows:
            self._events.send_multipart([wire.topic(row.type, row.source), row.body])
            self._position = row.id

    def _beat(self) -> None:
        beat = wire.Heartbeat(
            engine=self._engine,
            wall=time.time(),
            replay_port=self._replay_port,
            sources=self._registry.health(),
            journal_failing=self._journal.error is not None,
        )
        self._events.send_multipart([wire.HEARTBEAT_TOPIC, wire.pack(beat)])
