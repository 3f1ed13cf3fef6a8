"""In MPEG-2, nothing refers to a B frame."""

import re
from typing import Any

from av.codec.context import Flags

from streamsal.ingest.decoding.codecs.codec import Codec, Role

_PICTURE_START = b"\0\0\1\0"
_B_FRAME = 3
_HEAD = 1024
# Any user data but ATSC's captions and the active format may be captions of another kind.
_OTHER_DATA = re.compile(b"\0\0\1\xb2(?!GA94|DTG1)")


class Mpeg2(Codec):
    splits = skips = True

    def role(self, packet: Any) -> Role:
        is_bare = not _OTHER_DATA.search(memoryview(packet)[:_HEAD])
        return Role.DISPOSABLE if self.is_b_frame(packet) and is_bare else Role.REFERENCE

    def hasten(self) -> None:
        self.context.flags |= Flags.low_delay

    @staticmethod
    def is_b_frame(packet: Any) -> bool:
        header = bytes(memoryview(packet)[:_HEAD]).partition(_PICTURE_START)[2]
        return len(header) > 1 and header[1] >> 3 & 7 == _B_FRAME
