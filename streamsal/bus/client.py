"""The client's side of an endpoint: it follows heartbeats and puts requests to the engine."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import zmq
from zmq.utils.monitor import recv_monitor_message

from streamsal.bus import sockets, wire
from streamsal.bus.settings import BusSettings
from streamsal.bus.waker import Waker
from streamsal.bus.wire import EventsRequest, Heartbeat, Reply, StatusRequest
from streamsal.errors import StreamsalError, UsageError
from streamsal.events import VERSION, AnyEvent

log = logging.getLogger(__name__)

DEAD_SECONDS = 5.0

_REFUSALS = {
    zmq.EVENT_HANDSHAKE_FAILED_AUTH: "our key is not among its allowed clients",
    zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL: "only one side uses CURVE keys, or it is another service",
    zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL: "check the keys, and that it is a streamsal endpoint",
}
# An engine that dies in the middle of a handshake looks like a refusal, but not time after time.
_MAX_FAILED_HANDSHAKES = 10


class Client:
    """For one thread at a time, except for `interrupt`."""

    def __init__(self, endpoint: str, settings: BusSettings) -> None:
        if endpoint.startswith("inproc://"):
            raise UsageError(f"cannot subscribe to {endpoint}: use tcp:// or ipc://")
        self.endpoint, self._settings = endpoint, settings
        self.heartbeat: Heartbeat | None = None
        self.heard = -math.inf  # When that came, on the monotonic clock.
        self.interrupted = False
        self._dealer: zmq.Socket | None = None
        self._failed_handshakes = 0
        with ExitStack() as stack:
            self._context = stack.enter_context(zmq.Context())
            self._beats = stack.enter_context(
                sockets.connect(
                    self._context, zmq.SUB, endpoint, settings, subscribe=wire.HEARTBEAT_TOPIC
                )
            )
            self._handshakes = stack.enter_context(self._beats.get_monitor_socket(sum(_REFUSALS)))
            stack.callback(self._beats.disable_monitor)
            self._waker = Waker()
            stack.callback(self._waker.close)
            stack.callback(self._hang_up)
            self.close = stack.pop_all().close

    @property
    def alive(self) -> bool:
        return time.monotonic() - self.heard < DEAD_SECONDS

    def interrupt(self) -> None:
        self.interrupted = True
        self._waker.wake()

    def wait(self, seconds: float) -> bool:
        """Wait for a heartbeat or a reply, and return whether a reply is there."""
        poller = zmq.Poller()
        for source in filter(None, (self._beats, self._handshakes, self._dealer)):
            poller.register(source, zmq.POLLIN)
        poller.register(self._waker.fileno(), zmq.POLLIN)
        ready = dict(poller.poll(math.ceil(1000 * max(seconds, 0))))
        if self._handshakes in ready:
            self._note_refusal(recv_monitor_message(self._handshakes)["event"])
        if self._beats in ready:
            beat = self._decode(wire.unpack, self._beats.recv_multipart()[-1], Heartbeat)
            if not self.heartbeat or beat.engine != self.heartbeat.engine:
                self._hang_up()
            self.heartbeat, self.heard, self._failed_handshakes = beat, time.monotonic(), 0
        return self._dealer in ready

    def ask(self, request: EventsRequest | StatusRequest) -> tuple[Reply, list[AnyEvent]] | None:
        """The answer of the engine last heard; None if it gave none, or another took its place."""
        assert self.heartbeat
        if not self._dealer:
            beside = wire.replay_endpoint(self.endpoint, self.heartbeat.replay_port)
            self._dealer = sockets.connect(self._context, zmq.DEALER, beside, self._settings)
        self._dealer.send(wire.pack(request))
        deadline = time.monotonic() + DEAD_SECONDS
        while self._dealer and not self.interrupted and (left := deadline - time.monotonic()) > 0:
            if self.wait(left):
                frames = self._dealer.recv_multipart()
                reply = self._decode(wire.unpack, frames[0], Reply)
                if reply.engine != self.heartbeat.engine:
                    break  # Its port has gone to another engine.
                if reply.error:
                    raise StreamsalError(f"{self.endpoint} {reply.error}")
                return reply, self._decode(wire.unpack_events, frames[-1])
        if self._dealer and self.alive and not self.interrupted:
            log.warning("%s beats, but its replay socket is silent or blocked", self.endpoint)
        self._hang_up()  # A late reply must not pass for that of the next request.
        return None

    def _note_refusal(self, event: int) -> None:
        self._failed_handshakes += 1
        uncertain = event == zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL
        if not uncertain or self._failed_handshakes >= _MAX_FAILED_HANDSHAKES:
            reason = _REFUSALS[zmq.Event(event)]
            raise StreamsalError(f"{self.endpoint} refused the connection: {reason}")

    def _decode(self, unpack: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return unpack(*arguments)
        except ValueError as error:
            raise StreamsalError(
                f"{self.endpoint} does not speak version {VERSION} of the wire format: {error}"
            ) from None

    def _hang_up(self) -> None:
        if self._dealer:
            self._dealer.close()
            self._dealer = None
