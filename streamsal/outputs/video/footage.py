"""The one reader of full-quality pictures and sound."""

import math
from fractions import Fraction
from typing import Self

from streamsal.outputs.video.packets import CodedTrack, Packets
from streamsal.outputs.video.picture_reader import PictureReader
from streamsal.outputs.video.sound_reader import SoundReader
from streamsal.programme import Programme


class Footage:
    """Pictures and sound between media times, asked for in time order.

    It passes over every packet, which is cheap and is the only way to keep the engine's clock
    through wraps and jumps, but it decodes only what is asked for.
    """

    def __init__(self, packets: Packets, *, sound: bool = True) -> None:
        self.pictures: PictureReader | None = None
        self.sound: SoundReader | None = None
        self._packets = packets
        self._wants_sound = sound
        self._reached = -math.inf
        while self._reached == -math.inf and self._read():
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._packets.close()

    @property
    def readers(self) -> list[PictureReader | SoundReader]:
        return [reader for reader in (self.pictures, self.sound) if reader]

    def expect(self, programme: Programme) -> None:
        """Go by what the analysis found: a track may start late, or be declared and never come."""
        late = PictureReader(programme.rate, self._read)
        self.pictures = (self.pictures or late) if programme.has_picture else None
        if programme.has_sound and self._wants_sound:
            self.sound = self.sound or SoundReader(0, 0, self._read)

    def seek(self, time: float) -> None:
        """Nothing before `time` will be asked for again."""
        for reader in self.readers:
            reader.seek(time)

    def _read(self, horizon: float = math.inf) -> bool:
        """Hand the next packet to its reader, unless the source has ended or passed `horizon`."""
        if self._reached > horizon or (item := next(self._packets, None)) is None:
            return False
        if isinstance(item, CodedTrack):
            if (decoder := item.decoder).type == "video":
                self.pictures = self.pictures or PictureReader(
                    Fraction(*item.format.rate), self._read
                )
            elif self._wants_sound:
                self.sound = self.sound or SoundReader(
                    decoder.sample_rate, decoder.channels, self._read
                )
            return True
        self._reached = item.time
        if reader := self.pictures if item.feed.decoder.type == "video" else self.sound:
            reader.add(item)
        return True
