"""The health of a running source. It is not numbered, and only the latest counts."""

from collections.abc import Callable

from msgspec import Struct

# Called with the seconds (or items) done, and the total where it is known.
Progress = Callable[[float, float | None], None]

STALE_SECONDS = 4.0  # A feed's health comes several times a second. Older, it counts as down.


class Status(Struct, kw_only=True):
    now: float = 0.0  # Media time reached.
    duration: float | None = None
    frames: int = 0
    dropped: int = 0  # Frames that missed some or all analysis under overload.
    damaged: int = 0
    reconnections: int = 0
    connected: bool = False
    ended: bool = False  # As a hub knows it. An earlier engine's `ended` does not count.
    delay: float = 0.0  # Wall seconds from a frame's arrival to the last decision on it.
    queue: int = 0  # Ticks that wait for the costly analysis.
    # For how many seconds there has now been black, silence and freeze; empty if none is sought.
    signals: dict[str, float] = {}
    mute: bool = False  # It has no sound track, so it is never in silence.
    preview: bytes | None = None  # A recent key frame as JPEG, for live and paced sources.
