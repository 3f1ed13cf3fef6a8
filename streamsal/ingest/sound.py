"""The mono sound that is analysed: the main mix of a bundle, with its channels in phase."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from streamsal.ingest.mixes import Mix, MixChooser
from streamsal.ingest.samples import BundleBuffer, TrackBuffer, reached
from streamsal.ingest.sound_tracks import SoundTracks
from streamsal.stream.block import SAMPLE_RATE, TICK, Track

# As FFmpeg mixes 5.1 and 7.1 down, so that a coded copy of the same sound is heard alike.
_SURROUND = np.array([0.5**0.5, 0.5**0.5, 1, 0, 0.5, 0.5, 0.5, 0.5], np.float32)
_OPPOSED = -0.6  # A correlation at which the sum of two channels is 6 dB below their difference.
_TURN = SAMPLE_RATE // 50  # A channel is inverted at the least of so many samples, lest it click.
_AUDITION, _FEED_AUDITION = 5.0, 1.0  # Seconds.
_AUDITION_BYTES = 128 << 20


class SoundBuffer:
    """Holds sound from where it was last taken. All is decided per take, which is once a tick."""

    def __init__(self) -> None:
        self.errors = 0
        self._sound = SoundTracks([], None, None)
        self._buffers = [BundleBuffer()]  # One for each contender.
        self._tracks: dict[int, TrackBuffer] = {}  # Theirs, by the identity of the stream.
        self._taken = 0.0
        self._main = 0
        self._heard: Mix = ()
        self._polarity = 1  # Of the right channel.
        self._sounding = False

    @property
    def reached(self) -> float:
        return reached([track for buffer in self._buffers for track in buffer.tracks])

    @property
    def format(self) -> object:
        """Changes with the sound's format, or the channels that are heard."""
        format = self._buffers[self._main].tracks[0].format
        return format and (format, self._main, self._heard)

    def attach(self, sound: SoundTracks) -> None:
        self._sound = sound
        self._follow_contenders()

    def decode(self, packet: Any, time: float) -> bool:
        """Add a packet that plays at `time`, and return whether it decoded."""
        if (track := self._tracks.get(id(stream := packet.stream))) is None:
            return False
        decoded = track.decode(stream.codec_context, packet, time)
        self.errors += not decoded and track in self._buffers[self._main].tracks
        return decoded

    def take(self, until: float, *, missing: bool) -> Track | None:
        """The sound up to `until`. What has not come is silence, unless it is `missing`."""
        sound, self._taken = self._sound, until
        tracks = [buffer.take(until, missing=missing) for buffer in self._buffers]
        if sound.listens or len(tracks) > 1:  # The audition may have settled it since.
            for bundle, track in zip(sound.contenders, tracks, strict=False):
                if track:
                    bundle.chooser.hear(track.values)
            self._follow_contenders()
        if not (track := tracks[self._main]):
            return None
        chooser = sound.main.chooser
        samples = track.values if chooser.is_plain else track.values[:, self._heard]
        return Track(track.start, self._mono(samples), SAMPLE_RATE)

    def _follow_contenders(self) -> None:
        contenders, main = self._sound.contenders, self._sound.main
        self._buffers += [BundleBuffer(self._taken) for _ in contenders[len(self._buffers) :]]
        del self._buffers[len(contenders) :]
        self._tracks = {}
        for (streams, chooser), buffer in zip(contenders, self._buffers, strict=True):
            buffer.expect(chooser)
            self._tracks |= zip(map(id, streams), buffer.tracks, strict=False)
        self._main = contenders.index(main)
        self._heard = () if main.chooser.is_plain else main.chooser.heard()

    def _mono(self, samples: np.ndarray) -> np.ndarray:
        count = samples.shape[1]
        if count != 2:
            weights = _SURROUND[:count] if count in (6, 8) else np.ones(count, np.float32)
            return (samples * (weights / weights.sum())).sum(axis=1)
        left, right = samples.T.copy()
        energy, turn = left @ left + right @ right, 0
        if 2 * self._polarity * (left @ right) < _OPPOSED * energy:
            self._polarity *= -1
            turn = int(abs(right[:_TURN]).argmin()) if self._sounding else 0
        right[slice(turn) if self._polarity > 0 else slice(turn, None)] *= -1
        self._sounding = energy > 0
        return (left + right) / 2


class Audition:
    """Lets a chooser hear a bundle before anything is made of it."""

    def __init__(self, chooser: MixChooser) -> None:
        self.seconds = 0.0  # That have been heard.
        self._chooser, self._buffer = chooser, BundleBuffer()
        self._buffer.expect(chooser)
        self._start: float | None = None

    def add(self, track: int, decoder: Any, packet: Any, time: float) -> None:
        self._start = time if self._start is None else self._start
        self._buffer.tracks[track].decode(decoder, packet, time - self._start)
        if reached(self._buffer.tracks) >= self.seconds + TICK:
            self.finish()

    def finish(self) -> None:
        """Hear what is held."""
        self.seconds = reached(self._buffer.tracks)
        if held := self._buffer.take(self.seconds, missing=True):
            self._chooser.hear(held.values)


def auditioned(packets: Iterator[Any], sound: SoundTracks, *, is_feed: bool) -> Iterator[Any]:
    """The same packets. The first are held until it is known which mix to begin with."""
    auditions = [(Audition(chooser), streams) for streams, chooser in sound.contenders]
    chooser, longest = sound.main.chooser, _FEED_AUDITION if is_feed else _AUDITION
    held, size = [], 0
    try:
        for packet in packets:
            held.append(packet)
            size += packet.size
            time = float((packet.pts or 0) * packet.time_base)
            for audition, streams in auditions:
                if (stream := packet.stream) in streams:
                    audition.add(streams.index(stream), stream.codec_context, packet, time)
            sure = chooser.content[0] and chooser.content_seconds >= _FEED_AUDITION
            waited = time - float((held[0].pts or 0) * held[0].time_base)
            if sure or abs(waited) >= longest or size > _AUDITION_BYTES:
                break
    except Exception:
        yield from held  # What came before a failure is still good.
        raise
    for audition, streams in auditions:
        audition.finish()
        for stream in streams:
            stream.codec_context.flush_buffers()
    yield from held
    held.clear()
    yield from packets
