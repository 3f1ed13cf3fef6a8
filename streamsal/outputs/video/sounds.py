"""All the sound of a source, as the tracks that a clip of it gets."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import cached_property
from typing import NamedTuple

import numpy as np

from streamsal.ingest.mixes import MixChooser, SoundTrack, bundles, candidates
from streamsal.ingest.sound import Audition
from streamsal.outputs.video.packets import CodedTrack, FootagePacket, Packets
from streamsal.outputs.video.sound_reader import SoundReader

_AAC_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 88200, 96000)
_ENOUGH_CONTENT, _LONGEST_AUDITION = 20.0, 300.0  # Seconds; line-up and a clock take up to 150.


class ClipTrack(NamedTuple):
    rows: list[int]  # Of `Sounds.samples`.
    source: SoundTrack


class Sounds:
    """Every channel of every track is a row of samples, so that all are cut and faded alike."""

    def __init__(
        self,
        feeds: Sequence[CodedTrack],
        read: Callable[[float], bool],
        reopen: Callable[[], Packets],
    ) -> None:
        rate = max((feed.decoder.sample_rate for feed in feeds), default=0)
        self.rate = rate if rate in _AAC_RATES else 48_000
        self.readers: list[SoundReader] = []
        self._read, self._reopen = read, reopen
        self._tracks: list[SoundTrack] = []
        self._choosers: list[tuple[range, MixChooser]] = []
        self.extend([f.format.sound or SoundTrack(("",) * f.decoder.channels) for f in feeds])

    def extend(self, tracks: list[SoundTrack]) -> None:
        """Add tracks, before any sound is asked for."""
        for bundle in bundles(tracks):
            chooser, first = MixChooser(tracks[bundle.start : bundle.stop]), len(self.readers)
            self._choosers.append((range(first, first + len(bundle)), chooser))
            self.readers += [
                SoundReader(self.rate, width, self._read, apart=not chooser.is_plain)
                for width in chooser.widths
            ]
        self._tracks += tracks

    @cached_property
    def clip_tracks(self) -> list[ClipTrack]:
        """One for each mix, the main one first."""
        tracks = []
        for bundle, chooser in self._main_first():
            first = sum(reader.channels for reader in self.readers[: bundle.start])
            if chooser.is_plain:
                rows = range(first, first + self.readers[bundle.start].channels)
                tracks.append(ClipTrack(list(rows), self._tracks[bundle.start]))
                continue
            mixes, lead = chooser.mixes(), self._tracks[bundle.start]
            if lead.coded and len(bundle) > 1 and not lead.picked:  # They may be two languages.
                mixes = [(channel,) for mix in mixes for channel in mix]
            for mix in mixes:
                source = self._tracks[bundle[chooser.owners[mix[0]]]]
                tracks.append(ClipTrack([first + channel for channel in mix], source))
        return tracks

    def samples(self, start: float, count: int) -> Iterator[np.ndarray]:
        """`count` samples from `start`, a second at a time, with silence for what is missing."""
        seconds = zip(*(reader.samples(start, count) for reader in self.readers), strict=True)
        return map(np.vstack, seconds)

    def _main_first(self) -> list[tuple[range, MixChooser]]:
        """The bundles, each heard if that tells its mixes, or whether it is the main one."""
        contenders, main = candidates(self._tracks), None
        for bundle, chooser in self._choosers:
            contends = not main and len(contenders) > 1 and bundle in contenders
            if chooser.listens or contends:
                self._audition(bundle, chooser)
            if contends and chooser.has_content:
                main = bundle
        return sorted(self._choosers, key=lambda pair: pair[0] != main)

    def _audition(self, bundle: range, chooser: MixChooser) -> None:
        audition = Audition(chooser)
        with closing(self._reopen()) as items:
            for time, packet, feed in (item for item in items if isinstance(item, FootagePacket)):
                if feed.decoder.type == "audio" and feed.place in bundle:
                    audition.add(feed.place - bundle.start, feed.decoder, packet, time)
                sure = chooser.content_seconds > _ENOUGH_CONTENT and not chooser.awaits_centre
                if sure or audition.seconds > _LONGEST_AUDITION:
                    break
        audition.finish()
