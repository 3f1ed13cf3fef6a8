"""Subscribing from Python: every event once and in order, across stalls and restarts."""

import threading
import time
import weakref
from collections.abc import Iterable
from contextlib import closing

import msgspec

from streamsal.bus.client import DEAD_SECONDS, Client
from streamsal.bus.follower import Follower
from streamsal.bus.registry import Health
from streamsal.bus.settings import BusSettings
from streamsal.bus.wire import EventsRequest, StatusRequest
from streamsal.errors import StreamsalError, UsageError
from streamsal.events import Event
from streamsal.iteration import EventQueue, EventStream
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
    fields = {"types": tuple(types or ()) or None, "source": source, "until_end": until_end}
    try:
        request = msgspec.convert(fields | {"from_seq": from_seq or 0}, EventsRequest)
    except msgspec.ValidationError as error:
        raise UsageError(str(error)) from None
    client = Client(endpoint, bus)
    from_now = not (from_start or after or from_seq is not None)
    return Subscription(client, Follower(client, request, after, from_now=from_now))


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
        self._queue = EventQueue(_READ_AHEAD)
        self._thread = threading.Thread(
            target=_read_ahead,
            args=[client, follower, self._queue],
            name="streamsal-subscriber",
            daemon=True,
        )
        self._thread.start()
        # The thread holds no reference to this object, so dropping it is enough to stop.
        self._stop = weakref.finalize(self, _stop, client, self._queue)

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
        """How often events were missed: they had expired, or went with an engine's restart."""
        return self._follower.gaps

    def _events(self) -> EventQueue:
        return self._queue

    def close(self) -> None:
        self._stop()
        self._thread.join()


def _read_ahead(client: Client, follower: Follower, queue: EventQueue) -> None:
    try:
        with closing(client):
            for page in follower.pages():
                for event in page:
                    queue.put(event)
    except Exception as error:
        queue.finish(error)
    else:
        queue.finish()


def _stop(client: Client, queue: EventQueue) -> None:
    client.interrupt()
    queue.close()
