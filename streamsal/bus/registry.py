"""What a hub knows of each of its sources right now."""

import time
from dataclasses import dataclass

from msgspec import Struct, structs

from streamsal.events import Event, Stream
from streamsal.status import STALE_SECONDS, Status


class Health(Struct):
    """What a heartbeat says of one source."""

    seq: int | None = None
    state: str = "down"  # up, down or ended
    signals: dict[str, float] = {}  # For how many seconds each that is on has lasted.


@dataclass
class _Entry:
    status: Status | None = None
    seq: int | None = None
    ended: bool = False
    retired: bool = False
    heard: float = 0.0

    @property
    def up(self) -> bool:
        fresh = time.monotonic() - self.heard < STALE_SECONDS
        return fresh and not self.ended and (self.status is None or self.status.connected)

    @property
    def health(self) -> Health:
        signals = self.status.signals if self.status and self.up else {}
        lasting = {kind: seconds for kind, seconds in signals.items() if seconds}
        return Health(self.seq, "ended" if self.ended else "up" if self.up else "down", lasting)


class SourceRegistry:
    """Readers work on copies, so any thread may read while others write."""

    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}

    def note(self, event: Event) -> None:
        entry = self._heard(event.source)
        entry.seq = event.seq
        entry.ended = isinstance(event, Stream) and event.state == "ended"

    def report(self, source: str, status: Status) -> None:
        self._heard(source).status = status

    def retire(self, source: str) -> None:
        self._entries[source] = _Entry(ended=True, retired=True)

    def has_ended(self, source: str | None) -> bool:
        """Whether `source` has ended; for None, whether there are sources and all have."""
        entries = [entry for name, entry in self._entries.copy().items() if source in (None, name)]
        return bool(entries) and all(entry.ended for entry in entries)

    def health(self) -> dict[str, Health]:
        return {
            name: entry.health for name, entry in self._entries.copy().items() if not entry.retired
        }

    def statuses(self) -> dict[str, Status]:
        return {
            name: structs.replace(entry.status or Status(), connected=entry.up, ended=entry.ended)
            for name, entry in self._entries.copy().items()
            if not entry.retired
        }

    def _heard(self, source: str) -> _Entry:
        entry = self._entries.setdefault(source, _Entry())
        if entry.retired:
            entry = self._entries[source] = _Entry()
        entry.heard = time.monotonic()
        return entry
