"""Reads an endpoint by cursor, so that a late start, a stall and a restart are all one case."""

import logging
import time
from collections.abc import Iterator

from streamsal.bus import wire
from streamsal.bus.client import DEAD_SECONDS, Client
from streamsal.bus.wire import EventsRequest
from streamsal.errors import StreamsalError
from streamsal.events import TYPES, AnyEvent

log = logging.getLogger(__name__)

_PACE_SECONDS = 2 / wire.MAX_REQUESTS_PER_SECOND


class Follower:
    """With `from_now`, the cursor starts at the moment of creation, on the engine's clock."""

    def __init__(self, client: Client, request: EventsRequest, *, from_now: bool) -> None:
        self._client, self._request = client, request
        self._created = time.monotonic()
        self._from_now = from_now
        self._filtered = set(request.types) != set(TYPES)
        self._seen: dict[tuple[str, str], int] = {}
        self._states: dict[str, str] = {}
        self._silent = False
        self._first = -1 if not (from_now or request.after or request.from_seq) else None
        self.gaps = 0
        if (cursor := request.after) and not self._filtered:
            self._seen[cursor.source, ""] = cursor.seq

    def pages(self) -> Iterator[list[AnyEvent]]:
        """Events as they come, until the client is interrupted or the end that was asked for."""
        client, request = self._client, self._request
        stopped = None
        while not client.interrupted:
            self._log_health()
            beat = client.heartbeat
            if not (beat and client.alive) or beat.engine == stopped:
                client.wait(wire.HEARTBEAT_SECONDS)
                continue
            if self._from_now and request.since is None:
                request.since = max(beat.wall - (client.heard - self._created), 0)
            asked = time.monotonic()
            if not (answer := client.ask(request)):
                continue
            reply, events = answer
            request.after = reply.after or request.after
            for event in events:
                self._check_continuity(event)
            if events and request.source:
                request.from_seq = 0  # An engine that restarts without a journal counts anew.
            yield events
            if reply.ended:
                return
            if reply.closing and request.until_end:
                what = request.source or "the stream"
                raise StreamsalError(f"{client.endpoint} closed before the end of {what}")
            if reply.closing:
                stopped = reply.engine
            time.sleep(max(asked + _PACE_SECONDS - time.monotonic(), 0))

    def _check_continuity(self, event: AnyEvent) -> None:
        key = event.source, event.type if self._filtered else ""
        before = event.previous if self._filtered else event.seq - 1
        seen = self._seen.get(key, self._first)
        if before is not None and seen is not None and before > seen:
            self.gaps += 1
            log.warning("%s: events before seq %d are no longer kept", event.source, event.seq)
        self._seen[key] = event.seq

    def _log_health(self) -> None:
        client = self._client
        silent = time.monotonic() - max(client.heard, self._created) >= DEAD_SECONDS
        if silent and not self._silent:
            log.warning("no heartbeat from %s for %.0f s; waiting", client.endpoint, DEAD_SECONDS)
        elif self._silent and not silent:
            log.info("%s is up", client.endpoint)
        self._silent = silent
        sources = client.heartbeat.sources if client.heartbeat else {}
        for name, health in sources.items():
            was = self._states.get(name)
            if was != health.state and self._request.source in (None, name):
                if was == "up" and health.state == "down":
                    log.warning("%s is down: its engine gets no feed", name)
                self._states[name] = health.state
