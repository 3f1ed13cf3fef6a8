"""What every codec is asked, and the answers of those that need no look into a packet."""

from enum import Enum, auto
from typing import Any


class Role(Enum):
    REFERENCE = auto()  # Later pictures may need it.
    DISPOSABLE = auto()
    SECOND_FIELD = auto()  # It shares the fate of the packet before it.


class Codec:
    """Drives one decoder. Of a codec that is not known, every packet is decoded in turn."""

    splits = False  # Whether new decoders can take over at its key frames.
    skips = False  # Whether it may have disposable packets.
    any_order = False  # Whether those may also be decoded after the ones that follow them.
    options: dict[str, str] = {}

    def __init__(self, context: Any) -> None:
        self.context = context

    def starts_afresh(self, key_frame: memoryview) -> bool:
        """Whether a new decoder gives the same pictures from here on as an old one."""
        return self.splits

    def may_be_open(self, key_frame: memoryview) -> bool:
        """Whether frames may follow that need the group before, and only their times tell it."""
        return False

    def role(self, packet: Any) -> Role:
        """Ask once for each packet, in order."""
        return Role.REFERENCE

    def size(self, packet: Any) -> int:
        """That of the disposable part of the packet that was last asked about."""
        return packet.size

    def keeps_references(self) -> bool:
        """Whether those that wait can still be decoded after that packet."""
        return self.any_order

    def awaits_field(self) -> bool:
        """Whether that packet holds only the first field of a frame."""
        return False

    def defer(self, packet: Any) -> None:
        """That packet waits, and may be left out. Decode what is not disposable in it."""

    def hasten(self) -> None:
        """Have each picture as soon as it is decoded, whatever its time. Call it first."""

    def decode(self, packet: Any) -> list[Any]:
        return self.context.decode(packet)

    def reset(self) -> None:
        self.context.flush_buffers()


class KeyFramed(Codec):
    splits = True


class IntraOnly(Codec):
    splits = skips = any_order = True

    def role(self, packet: Any) -> Role:
        return Role.DISPOSABLE
