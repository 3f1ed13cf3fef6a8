"""The one reader of full-quality pictures and sound."""

import logging
import math
from collections.abc import Callable
from fractions import Fraction
from itertools import chain
from typing import Self

from streamsal.events import Stream
from streamsal.ingest.mixes import SoundTrack
from streamsal.outputs.video.packets import CodedTrack, FootagePacket, Packets
from streamsal.outputs.video.picture_reader import PictureReader
from streamsal.outputs.video.sound_reader import SoundReader
from streamsal.outputs.video.sounds import Sounds
from streamsal.programme import Programme

log = logging.getLogger(__name__)


class Footage:
    """Pictures and sound between media times, asked for in time order.

    It passes over every packet, which is cheap and is the only way to keep the engine's clock
    through wraps and jumps, but it decodes only what is asked for.
    """

    def __init__(self, open_packets: Callable[[], Packets], *, sound: bool = True) -> None:
        self.pictures: PictureReader | None = None
        self._packets = open_packets()
        self._wants_sound = sound
        self._reached = -math.inf
        head: list[CodedTrack | FootagePacket] = []
        for item in self._packets:
            head.append(item)
            if isinstance(item, FootagePacket):
                break
        feeds = {
            t.place: t for t in head if isinstance(t, CodedTrack) and t.decoder.type == "audio"
        }
        self._sounds = Sounds(list(feeds.values()) if sound else [], self._read, open_packets)
        self._items = chain(head, self._packets)
        while self._reached == -math.inf and self._read():
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._packets.close()

    @property
    def sound(self) -> Sounds | None:
        return self._sounds if self._sounds.readers else None

    @property
    def readers(self) -> list[PictureReader | SoundReader]:
        return [*([self.pictures] if self.pictures else []), *self._sounds.readers]

    def expect(self, programme: Programme, *, every_sound: bool) -> None:
        """Go by what the analysis found: a track may start late, or be declared and never come."""
        late = PictureReader(programme.rate, self._read)
        self.pictures = (self.pictures or late) if programme.has_picture else None
        if not self._wants_sound:
            return
        for event in programme.values.select(Stream):
            listed = [
                track
                for track in event.tracks or ()
                if track["kind"] == "audio" and (track["used"] or track["program"] == event.program)
            ]
            # An HLS rendition that is not analysed is not fetched, and has no codec.
            kept = [t for t in listed if t["codec"] and (every_sound or t["used"])]
            if every_sound and event is programme.started and len(kept) < len(listed):
                log.warning("clips have only the sound rendition that is analysed")
            coming = kept[len(self._sounds.readers) :]
            self._sounds.extend([SoundTrack((), language=track["language"]) for track in coming])

    def seek(self, time: float) -> None:
        """Nothing before `time` will be asked for again."""
        for reader in self.readers:
            reader.seek(time)

    def _read(self, horizon: float = math.inf) -> bool:
        """Hand the next packet to its reader, unless the source has ended or passed `horizon`."""
        if self._reached > horizon or (item := next(self._items, None)) is None:
            return False
        if isinstance(item, CodedTrack):
            if item.decoder.type == "video" and not self.pictures:
                self.pictures = PictureReader(Fraction(*item.format.rate), self._read)
            return True
        self._reached, feed = item.time, item.feed
        if feed.decoder.type == "video":
            if self.pictures:
                self.pictures.add(item)
        elif feed.place < len(self._sounds.readers):
            self._sounds.readers[feed.place].add(item)
        return True
