"""Reads an endpoint by cursor, so that a late start, a stall and a restart are all one case."""

import logging
import time
from collections.abc import Iterator

from streamsal.bus import wire
from streamsal.bus.client import DEAD_SECONDS, Client
from streamsal.bus.wire import Cursor, EventsRequest
from streamsal.errors import StreamsalError
from streamsal.events import AnyEvent, Event, is_state

log = logging.getLogger(__name__)

_PACE_SECONDS = 2 / wire.MAX_REQUESTS_PER_SECOND


class Follower:
    """With `from_now`, the cursor starts `back` seconds before creation, on the engine's clock."""

    def __init__(
        self,
        client: Client,
        request: EventsRequest,
        after: Event | None,
        *,
        from_now: bool,
        back: float = 0,
    ) -> None:
        self._client, self._request = client, request
        self._created = time.monotonic()
        self._from_now, self._back = from_now, back
        # The last `seq` seen, by source and, under a filter, by type. "" stands for any type.
        self._seen: dict[tuple[str, str], int] = {}
        self._first = None if from_now or after else request.from_seq - 1  # For other sources.
        self._settled: Cursor | None = None  # What followed it is nothing, or a gap now counted.
        self._states: dict[str, str] = {}
        self._silent = self._journal_failing = False
        self.gaps = 0
        self.stored: list[float] = []  # When each event of the latest page was emitted.
        if after:
            request.after = Cursor(after.source, after.run, after.seq)
            self._seen[after.source, ""] = after.seq
            self._settled = request.after if is_state(after, "ended") else None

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
                request.since = max(beat.wall - (client.heard - self._created) - self._back, 0)
            asked = time.monotonic()
            if not (answer := client.ask(request)):
                continue
            reply, events = answer
            if reply.gap and request.after and request.after != self._settled:
                self._note_lost_place(request.after)
            request.after = reply.after or request.after
            for event in events:
                self._check_continuity(event)
            if events and request.source:
                request.from_seq = 0  # An engine that restarts without a journal counts anew.
            self.stored = reply.stored
            yield events
            if reply.ended:
                return
            if reply.closing and request.until_end:
                what = request.source or "the stream"
                raise StreamsalError(f"{client.endpoint} closed before the end of {what}")
            if reply.closing:
                stopped, self._settled = reply.engine, request.after
            time.sleep(max(asked + _PACE_SECONDS - time.monotonic(), 0))

    def _note_lost_place(self, place: Cursor) -> None:
        self.gaps += 1
        log.warning(
            "%s: events after seq %d may be missing; they are no longer kept, or the engine"
            " restarted without a journal",
            place.source,
            place.seq,
        )
        self._settled, self._seen, self._first = place, {}, None  # Count it only once.

    def _check_continuity(self, event: AnyEvent) -> None:
        filtered = self._request.types is not None
        key = event.source, event.type if filtered else ""
        before = event.previous if filtered else event.seq - 1
        seen = self._seen.get(key, self._seen.get((event.source, ""), self._first))
        if before is not None and seen is not None and before > seen:
            self.gaps += 1
            log.warning("%s: events before seq %d are no longer kept", event.source, event.seq)
        self._seen[key] = event.seq
        if is_state(event, "ended"):
            self._settled = Cursor(event.source, event.run, event.seq)

    def _log_health(self) -> None:
        client = self._client
        silent = time.monotonic() - max(client.heard, self._created) >= DEAD_SECONDS
        if silent and not self._silent:
            log.warning("no heartbeat from %s for %.0f s; waiting", client.endpoint, DEAD_SECONDS)
        elif self._silent and not silent:
            log.info("%s is up", client.endpoint)
        self._silent = silent
        if not (beat := client.heartbeat):
            return
        if beat.journal_failing and not self._journal_failing:
            log.warning("%s cannot write its journal; a restart would lose events", client.endpoint)
        self._journal_failing = beat.journal_failing
        for name, health in beat.sources.items():
            was = self._states.get(name)
            if was != health.state and self._request.source in (None, name):
                if was == "up" and health.state == "down":
                    log.warning("%s is down: its engine gets no feed", name)
                self._states[name] = health.state
