"""The typed events of the public contract. Times are seconds of media time.

Kinds and states are plain strings, so that a reader can pass over those of a later version.
"""

from fractions import Fraction
from typing import Any, TypeVar, get_args

import msgspec
from msgspec import Struct

VERSION = 1


class Event(Struct, kw_only=True, tag_field="type"):
    """What every event has. Operators set `time` and `decided`; the pipeline fills in the rest."""

    v: int = VERSION
    source: str = ""
    seq: int = 0
    time: float
    decided: float
    frame: int | None = None
    pts: int | None = None
    timecode: str | None = None
    wall: float | None = None
    run: str = ""
    previous: int | None = None

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)

    def to_dict(self) -> dict[str, Any]:
        """The event as it is written in JSON and MessagePack."""
        return msgspec.to_builtins(self)


class Shot(Event, kw_only=True, tag="shot"):
    """A new shot: `time` is its first frame, or the middle of a gradual transition."""

    transition: str  # cut, fade, dissolve or wipe
    start: float
    end: float
    confidence: float


class Scene(Event, kw_only=True, tag="scene"):
    """A new scene, starting with the shot of zero-based index `shot`."""

    shot: int
    confidence: float


class Saliency(Event, kw_only=True, tag="saliency"):
    """How salient the interval from `time` is, from 0 to 1; None for an absent modality."""

    audio: float | None
    visual: float | None
    text: float | None
    fused: float | None
    speech: float | None = None  # The share of the interval in which someone speaks.


class Skim(Event, kw_only=True, tag="skim"):
    """A segment that belongs in the skim."""

    end: float
    score: float


class Signal(Event, kw_only=True, tag="signal"):
    """Black, silence or a frozen picture began or ended."""

    kind: str  # black, silence or freeze
    state: str  # start or end


class Content(Event, kw_only=True, tag="content"):
    """What is on from `time` until the next such event. The first is at 0."""

    kind: str  # programme, advert, credits, bars or slate
    confidence: float
    reasons: list[str]


class Break(Event, kw_only=True, tag="break"):
    """A good point for an advert or a chapter, with its SCTE-35 message in base64.

    It opens a placement opportunity, or at the end of an advert block closes the one from `start`.
    """

    score: float
    reasons: list[str]
    scte35: str | None = None
    command: str = "time_signal"  # or splice_insert
    event_id: int | None = None
    out_of_network: bool = True  # False where it closes one.
    start: float | None = None
    duration: float | None = None
    auto_return: bool = True  # False where `duration` is a guess, and a closing break will follow.


class Keywords(Event, kw_only=True, tag="keywords"):
    """The names and noun phrases that are spoken from `time` for `duration`, in order."""

    duration: float
    phrases: list[str]


class Cue(Event, kw_only=True, tag="cue"):
    """An incoming SCTE-35 message; `time` is its splice time."""

    command: str
    scte35: str
    event_id: int | None = None
    cancel: bool = False
    out_of_network: bool | None = None
    immediate: bool = False
    splice_pts: int | None = None
    duration: float | None = None
    auto_return: bool | None = None
    segments: list[dict[str, Any]] = []


JUMP = "the timestamps jumped"  # The reason for a gap in which no time is lost.


class Stream(Event, kw_only=True, tag="stream"):
    """News of the stream itself. Details that do not apply to `state` are None."""

    state: str  # started, format, gap, dropped, reconnected or ended
    # started and format
    url: str | None = None
    live: bool | None = None
    realtime: bool | None = None
    frame_rate: str | None = None
    width: int | None = None
    height: int | None = None
    time_base: str | None = None
    program: int | None = None
    tracks: list[dict[str, Any]] | None = None
    # started
    start_timecode: str | None = None
    pixel_aspect: str | None = None  # A pixel's width over its height, unless it is square.
    rotation: int | None = None  # Degrees by which a player turns the picture, anticlockwise.
    lead: float | None = None  # Seconds that a player shows at time zero, where sound comes first.
    analyses: list[str] | None = None  # Those that were asked for.
    delays: dict[str, float] | None = None
    # The expected length when started; else the length of what was missed.
    duration: float | None = None
    # gap, dropped, and an end that came early
    reason: str | None = None
    # gap and dropped: when it began, which is before `time` if it was told out of turn
    start: float | None = None
    # dropped and ended
    frames: int | None = None
    damaged: int | None = None

    @property
    def rate(self) -> Fraction:
        """The frame rate; 25 where there is no picture."""
        return Fraction(self.frame_rate or 25)

    @property
    def is_mute(self) -> bool:
        """Whether no sound is among the tracks that it lists as used."""
        return not any(t.get("kind") == "audio" and t.get("used") for t in self.tracks or ())

    @property
    def is_feed(self) -> bool:
        """Whether the source cannot be slowed down, so that nothing may wait for a slow reader."""
        return bool(self.live or self.realtime)

    def to_dict(self) -> dict[str, Any]:
        return {
            key: value
            for key, value in super().to_dict().items()
            if value is not None or key in Event.__struct_fields__
        }


class Custom(Event, kw_only=True, tag="custom"):
    """An event of a plugin's type, or of a later version's. Its `fields` read as attributes.

    >>> event = Custom(name="logo.seen", time=1, decided=2, fields={"corner": "left"})
    >>> event.type, event.corner, from_dict(event.to_dict()) == event
    ('logo.seen', 'left', True)
    """

    name: str
    fields: dict[str, Any] = {}

    @property
    def type(self) -> str:
        return self.name

    def __getattr__(self, field: str) -> Any:
        if field == "fields" or field not in self.fields:
            raise AttributeError(field)
        return self.fields[field]

    def to_dict(self) -> dict[str, Any]:
        common = {key: getattr(self, key) for key in Event.__struct_fields__}
        common = {"type": self.name} | common
        return common | msgspec.to_builtins(self.fields) | common


E = TypeVar("E", bound=Event)
BuiltIn = Shot | Scene | Saliency | Skim | Signal | Content | Break | Keywords | Cue | Stream
AnyEvent = BuiltIn | Custom
TYPES: tuple[str, ...] = tuple(kind.__struct_config__.tag for kind in get_args(BuiltIn))


def from_dict(fields: Any) -> AnyEvent:
    """The inverse of `Event.to_dict`. Raises `msgspec.ValidationError` for anything else."""
    name = fields.get("type") if isinstance(fields, dict) else None
    if not isinstance(name, str) or name in TYPES:
        return msgspec.convert(fields, BuiltIn)
    own = {key: value for key, value in fields.items() if key != "type"}
    common = {key: own.pop(key) for key in Event.__struct_fields__ if key in own}
    return msgspec.convert(common | {"name": name, "fields": own}, Custom)


def shifted(event: E, seconds: float) -> E:
    """A copy whose times are so much later."""
    times = {key: getattr(event, key, None) for key in ("time", "decided", "start", "end")}
    own = event.__struct_fields__
    moved = {k: round(t + seconds, 6) for k, t in times.items() if k in own and t is not None}
    return msgspec.structs.replace(event, **moved)


def is_state(event: Event, *states: str) -> bool:
    """Whether this is a stream event in one of these states."""
    return isinstance(event, Stream) and event.state in states
