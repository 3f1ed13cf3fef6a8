"""The messages around events: topics, heartbeats, and replay requests with their replies."""

import re
from typing import Annotated, Any

import msgpack
import msgspec
from msgspec import Meta, Struct

from streamsal.bus.registry import Health
from streamsal.events import TYPES, VERSION, AnyEvent, from_dict
from streamsal.status import Status

HEARTBEAT_TOPIC = b"heartbeat/"
HEARTBEAT_SECONDS = 1.0
MAX_REQUEST_BYTES = 8192
MAX_REQUESTS_PER_SECOND = 1000  # For each connection.

_PLUGIN_TYPE = re.compile(r"[\w-]+(\.[\w-]+)+")

Seq = Annotated[int, Meta(ge=0, lt=2**62)]


class Cursor(Struct, frozen=True):
    """Names one event, and so a place in the stream of all sources."""

    source: str
    run: str
    seq: Seq


class Heartbeat(Struct, kw_only=True, tag="heartbeat"):
    v: int = VERSION
    engine: str
    wall: float
    replay_port: int | None
    sources: dict[str, Health]
    journal_failing: bool = False


class EventsRequest(
    Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True, tag="events"
):
    """Asks for what follows `after`; else from `from_seq` or `since`; else from the oldest."""

    after: Cursor | None = None
    from_seq: Seq = 0
    since: Annotated[float, Meta(ge=0)] | None = None
    source: str | None = None
    types: tuple[str, ...] | None = None
    until_end: bool = False

    def __post_init__(self) -> None:
        for name in self.types or ():
            if name not in TYPES and not _PLUGIN_TYPE.fullmatch(name):
                raise ValueError(
                    f"{name!r} is not an event type: use {', '.join(TYPES)},"
                    " or a plugin's, which has a dot"
                )

    def wants(self, source: str, kind: str, seq: int) -> bool:
        wanted_type = self.types is None or kind in self.types
        return wanted_type and self.source in (None, source) and seq >= self.from_seq


class StatusRequest(Struct, forbid_unknown_fields=True, tag="statuses"):
    pass


class Reply(Struct, kw_only=True):
    """The first frame of a reply. The second is an array of events."""

    v: int = VERSION
    engine: str
    error: str | None = None
    after: Cursor | None = None  # Where to go on from, if that has moved.
    gap: bool = False  # The request's `after` is not kept, so what followed it may be lost.
    ended: bool = False  # The sources asked for have ended, and nothing of them is left to send.
    closing: bool = False  # The engine is stopping, and nothing is left to send.
    stored: list[float] = []  # The Unix time at which each event was emitted.
    statuses: dict[str, Status] = {}


def topic(kind: str, source: str) -> bytes:
    """The closing slash keeps a subscription to `news` from matching `news2`."""
    return f"{kind}/{source.replace('%', '%25').replace('/', '%2F')}/".encode()


def pack(message: Any) -> bytes:
    return msgpack.packb(msgspec.to_builtins(message, builtin_types=[bytes]))


def pack_array(packed: list[bytes]) -> bytes:
    """An array of items that are packed already."""
    return msgpack.Packer().pack_array_header(len(packed)) + b"".join(packed)


def unpack(data: bytes, kind: Any) -> Any:
    """`data` as a `kind`. Raises `ValueError` for anything else."""
    try:
        return msgspec.convert(msgpack.unpackb(data), kind)
    except (ValueError, msgspec.ValidationError) as error:
        raise ValueError(str(error)[:200] or "not MessagePack") from None


def unpack_events(data: bytes) -> list[AnyEvent]:
    """An array of events, of any type. Raises `ValueError` for anything else."""
    try:
        return [from_dict(fields) for fields in msgspec.msgpack.decode(data, type=list)]
    except msgspec.DecodeError as error:
        raise ValueError(str(error)) from None


def replay_endpoint(endpoint: str, port: int | str | None) -> str:
    """Where the replay socket beside `endpoint` is."""
    if endpoint.startswith("tcp://"):
        return f"{endpoint.rpartition(':')[0]}:{port}"
    return f"{endpoint}.replay"
