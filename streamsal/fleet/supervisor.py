"""Keeps the channels of a file running, and passes what their workers send to one hub."""

import secrets
import time
from concurrent.futures import Executor
from threading import Thread

import zmq

from streamsal.bus.hub import Hub
from streamsal.errors import StreamsalError
from streamsal.fleet.channel import Attempt, Channel
from streamsal.fleet.channel_task import run_channel
from streamsal.fleet.cluster import outcome
from streamsal.fleet.config import ChannelSpec, ServeSettings
from streamsal.fleet.messages import (
    DISMISSED,
    LOST_SECONDS,
    SILENT,
    STOP,
    Hello,
    Report,
    decode,
    encode,
)
from streamsal.fleet.process import pack_job

STOP_SECONDS = 10.0  # For a channel to flush its last events and finish its clips.

_ROUND_SECONDS = 0.1


class Supervisor:
    """One thread calls `step` for ever. `channels` may be copied by others."""

    def __init__(
        self, settings: ServeSettings, hub: Hub, collector: zmq.Socket, executor: Executor
    ) -> None:
        self._settings, self.hub = settings, hub
        self._collector, self._executor = collector, executor
        self._address = collector.getsockopt_string(zmq.LAST_ENDPOINT)
        self._wanted: dict[str, ChannelSpec] = {}
        self._by_ticket: dict[str, Channel] = {}
        self._by_relay: dict[bytes, Channel] = {}
        self.channels: dict[str, Channel] = {}
        self.last_round = time.monotonic()
        self._closing: list[Thread] = []  # The sinks of channels that are gone.

    @property
    def is_busy(self) -> bool:
        return bool(self.channels or self._closing)

    def want(self, channels: dict[str, ChannelSpec]) -> None:
        """Start those that are new, stop those that are gone, and restart those that changed."""
        self._wanted = channels
        for name, channel in self.channels.items():
            if channel.stop_asked is None and channel.spec != channels.get(name):
                channel.stop_asked = time.monotonic()
                if channel.attempt and channel.attempt.relay:
                    self._collector.send_multipart([channel.attempt.relay, STOP])

    def step(self) -> None:
        """Hear the workers for a moment, then tend every channel."""
        self.last_round = time.monotonic()
        self._listen()
        self._closing = [thread for thread in self._closing if thread.is_alive()]
        for channel in list(self.channels.values()):
            self._tend(channel)
        for name, spec in self._wanted.items():
            if name not in self.channels:
                self.channels[name] = Channel(name, spec, self.hub, self._settings.max_backoff)

    def dismiss_all(self) -> None:
        """Send away, without waiting for their last events, any workers that are left."""
        for relay in self._by_relay:
            self._collector.send_multipart([relay, DISMISSED])
        self._by_relay.clear()
        self._by_ticket.clear()
        self._listen()

    def _listen(self) -> None:
        until = time.monotonic() + _ROUND_SECONDS
        while (left := until - time.monotonic()) > 0 and self._collector.poll(int(1000 * left) + 1):
            relay, *_, message = self._collector.recv_multipart()
            if not self._hear(relay, message):
                self._collector.send_multipart([relay, DISMISSED])

    def _tend(self, channel: Channel) -> None:
        now, stop_asked = time.monotonic(), channel.stop_asked
        if attempt := channel.attempt:
            try:
                if attempt.future.done():  # If all went well, its last report ends the attempt.
                    outcome(attempt.future)
            except StreamsalError as error:
                self._finish(channel, str(error))
                return
            if stop_asked is not None and not attempt.relay:
                self._finish(channel, None)
            elif stop_asked is not None and now > stop_asked + STOP_SECONDS:
                self._finish(channel, "it did not stop in time")
            elif self.last_round - attempt.heard > LOST_SECONDS:
                self._finish(channel, SILENT if attempt.relay else "no worker took it up")
        elif stop_asked is not None:
            if not channel.ended:
                channel.end(None)
            del self.channels[channel.name]
            self._closing += filter(None, [channel.closing])
            self.hub.retire(channel.name)
        elif not channel.ended and now >= channel.start_at:
            ticket, bus = secrets.token_hex(16), encode(self._settings.bus)
            future = self._executor.submit(run_channel, self._address, ticket, bus)
            channel.attempt = Attempt(future, ticket)
            self._by_ticket[ticket] = channel

    def _finish(self, channel: Channel, error: str | None) -> None:
        assert channel.attempt
        self._by_ticket.pop(channel.attempt.ticket, None)
        if relay := channel.attempt.relay:
            del self._by_relay[relay]
            self._collector.send_multipart([relay, DISMISSED])
        channel.finish(error)

    def _hear(self, relay: bytes, data: bytes) -> bool:
        """Whether the sender holds a current ticket. Dask's own rerun of a lost task does not."""
        channel = self._by_relay.get(relay)
        try:
            message = decode(data, Report if channel else Hello)
        except StreamsalError as error:
            if channel:
                self._finish(channel, str(error))
            return False
        channel = channel or self._by_ticket.pop(message.ticket, None)
        if not (channel and channel.attempt) or (channel.stop_asked and not channel.attempt.relay):
            return False
        channel.attempt.heard = time.monotonic()
        if isinstance(message, Hello):
            channel.attempt.relay, self._by_relay[relay] = relay, channel
            numbers = self.hub.numbering.hand_over(channel.name)
            job = pack_job(channel.spec.source, channel.spec.settings, numbers)
            self._collector.send_multipart([relay, job])
            return True
        channel.take(message)
        if message.done:
            self._finish(channel, message.error)
        return True
