"""Subscribing from Python: every event once and in order, across stalls and restarts."""

import threading
import time
import weakref
from collections import deque
from collections.abc import Iterable
from contextlib import closing

import msgspec

from streamsal.bus.client import DEAD_SECONDS, Client
from streamsal.bus.follower import Follower
from streamsal.bus.registry import Health
from streamsal.bus.settings import BusSettings
from streamsal.bus.wire import Cursor, EventsRequest, StatusRequest
from streamsal.errors import StreamsalError, UsageError
from streamsal.events import TYPES, AnyEvent, Event
from streamsal.iteration import EventStream
from streamsal.status import Status

_READ_AHEAD = 20_000  # Events; past this, they wait in the engine's journal instead.
_LOCAL = BusSettings()


def subscribe(
    endpoint: str,
    *,
    types: str | Iterable[str] | None = None,
    source: str | None = None,
    from_start: bool = False,
    until_end: bool = False,
    after: Event | None = None,
    from_seq: int | None = None,
    bus: BusSettings = _LOCAL,
) -> "Subscription":
    """The events published on `endpoint` from now on. The engine need not be up yet.

    `from_start` begins with the oldest event that is kept, `from_seq` with that number, and `after`
    with what followed that event. `until_end` stops once the chosen sources have ended.
    """
    if isinstance(types, str):
        types = types.lower().replace(",", " ").split()
    fields = {"types": tuple(types or TYPES), "source": source, "until_end": until_end}
    try:
        request = msgspec.convert(fields | {"from_seq": from_seq or 0}, EventsRequest)
    except msgspec.ValidationError as error:
        raise UsageError(str(error)) from None
    if after:
        request.after = Cursor(after.source, after.run, after.seq)
    client = Client(endpoint, bus)
    from_now = not (from_start or after or from_seq is not None)
    return Subscription(client, Follower(client, request, from_now=from_now))


def statuses(endpoint: str, bus: BusSettings = _LOCAL) -> dict[str, Status]:
    """The latest health of every source behind `endpoint`."""
    deadline = time.monotonic() + DEAD_SECONDS
    with closing(Client(endpoint, bus)) as client:
        while (left := deadline - time.monotonic()) > 0:
            if not client.heartbeat:
                client.wait(left)
            elif answer := client.ask(StatusRequest()):
                return answer[0].statuses
    raise StreamsalError(f"no engine answers at {endpoint}")


class Subscription(EventStream):
    """A thread reads ahead, so a run that ends while the program is busy loses nothing."""

    def __init__(self, client: Client, follower: Follower) -> None:
        self._client, self._follower = client, follower
        self._inbox = _Inbox(client, follower)
        # The thread holds no reference to this object, so dropping it is enough to stop.
        weakref.finalize(self, self._inbox.stop)

    @property
    def alive(self) -> bool:
        """Whether the engine's heartbeat has come within the last 5 s."""
        return self._client.alive

    @property
    def sources(self) -> dict[str, Health]:
        """The last `seq` and the state of each source; empty if the engine is not alive."""
        beat = self._client.heartbeat
        return beat.sources if beat and self.alive else {}

    @property
    def gaps(self) -> int:
        """How often events were missed because the engine no longer kept them."""
        return self._follower.gaps

    def __next__(self) -> AnyEvent:
        return self._inbox.take()

    def close(self) -> None:
        self._inbox.stop()
        self._inbox.thread.join()


class _Inbox:
    def __init__(self, client: Client, follower: Follower) -> None:
        self._client = client
        self._events: deque[AnyEvent] = deque()
        self._changed = threading.Condition()
        self._end: Exception | None = None
        self.thread = threading.Thread(
            target=self._fill, args=[follower], name="streamsal-subscriber", daemon=True
        )
        self.thread.start()

    def take(self) -> AnyEvent:
        with self._changed:
            self._changed.wait_for(lambda: self._events or self._end)
            if self._client.interrupted:
                raise StopIteration
            if not self._events:
                raise self._end or StopIteration
            self._changed.notify_all()
            return self._events.popleft()

    def stop(self) -> None:
        with self._changed:
            self._client.interrupt()
            self._changed.notify_all()

    def _fill(self, follower: Follower) -> None:
        end: Exception = StopIteration()
        try:
            with closing(self._client):
                for page in follower.pages():
                    with self._changed:
                        self._events.extend(page)
                        self._changed.notify_all()
                        self._changed.wait_for(self._has_room)
        except Exception as error:
            end = error
        with self._changed:
            self._end = end
            self._changed.notify_all()

    def _has_room(self) -> bool:
        return len(self._events) < _READ_AHEAD or self._client.interrupted
