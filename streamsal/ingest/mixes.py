"""Which channels play together, and which of those mixes is the main one.

Broadcasters deliver uncompressed sound as a bundle of numbered channels, in one track or in many.
Its labels are often missing or only a muxer's default, so what the channels carry decides.
"""

from collections.abc import Sequence

import numpy as np
from av.stream import Disposition
from msgspec import Struct

from streamsal.stream.block import SAMPLE_RATE

Mix = tuple[int, ...]  # Channels of a bundle, from 0, in the order of `SPEAKERS`.

SPEAKERS = ("FL", "FR", "FC", "LFE", "BL", "BR", "SL", "SR")
LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}
ASIDES = Disposition.visual_impaired | Disposition.comment | Disposition.descriptions

_BLOCK = SAMPLE_RATE // 50
_AUDIBLE = 1e-6  # A mean square of -60 dBFS.
# Mean square over squared peak is 0.5 for tone, more for timecode, and about 0.1 for the rest.
_STEADY = 0.4
_LEAST_BLOCKS = 8  # Of varied sound in one hearing; the edges of an interrupted tone make fewer.
# The power of a signal's differences over its own, at 250 Hz: twice the top of an LFE channel.
_ABOVE_LFE = (2 * np.pi * 250 / SAMPLE_RATE) ** 2
_SETTLED = 60 * 50  # Blocks of content, after which the channels' balance is known.


class SoundTrack(Struct, frozen=True):
    """What a container and the settings say of a track."""

    speakers: tuple[str, ...]  # One for each channel, whether or not it names a loudspeaker.
    discrete: bool = False  # Its channels need not belong together.
    joins: bool = False  # It goes on with the bundle of the track before it.
    picked: tuple[int, ...] | None = None  # On a bundle's first track: the user's channels.
    language: str | None = None
    title: str | None = None
    disposition: int = 0
    coded: bool = False  # With loss, as sound for players is.


def with_width(samples: np.ndarray, width: int) -> np.ndarray:
    """Where a track's channels change in number, they are repeated or left out."""
    return samples if samples.shape[1] == width else samples[:, np.arange(width) % samples.shape[1]]


def bundles(tracks: Sequence[SoundTrack]) -> list[range]:
    starts = [at for at, track in enumerate(tracks) if not (at and track.joins)]
    return list(map(range, starts, [*starts[1:], len(tracks)]))


def candidates(tracks: Sequence[SoundTrack]) -> list[range]:
    """The bundles that may hold the main mix: the first, and any that is not said to differ."""

    def may_stand_in(track: SoundTrack) -> bool:
        languages = {tracks[0].language, track.language} - {None, "und"}
        return len(languages) < 2 and not track.disposition & ASIDES

    return [b for b in bundles(tracks) if not b.start or may_stand_in(tracks[b.start])]


class MixChooser:
    """Let it `hear` a bundle. Content is sound that is neither silence nor steady, as tone is.

    A channel that has once carried content keeps that standing, so a main mix that falls silent
    is not given up for another.
    """

    def __init__(self, tracks: Sequence[SoundTrack]) -> None:
        self.widths = [len(track.speakers) for track in tracks]
        self._speakers = [speaker for track in tracks for speaker in track.speakers]
        self.owners = [at for at, width in enumerate(self.widths) for _ in range(width)]
        self._picked = tracks[0].picked if tracks else None
        several = len(tracks) > 1 or len(self._speakers) > 2
        self.listens = several and tracks[0].discrete and not self._picked
        self.is_plain = not (self.listens or self._picked)  # One track, to be taken as it says.
        self.content = np.zeros(len(self._speakers) or 1, bool)  # A late track's are not known.
        self._forget()

    @property
    def has_content(self) -> bool:
        return bool(self.content.any())

    @property
    def content_seconds(self) -> float:
        return self._blocks * _BLOCK / SAMPLE_RATE if self.has_content else 0.0

    @property
    def awaits_centre(self) -> bool:
        """Whether this may yet prove to be surround sound, once somebody speaks."""
        return len(self.content) >= 6 and not self._ever_audible[2]

    def hear(self, samples: np.ndarray) -> None:
        """Take half a second or so, with a column for each channel; or a plain track's downmix."""
        whole = with_width(samples[: len(samples) // _BLOCK * _BLOCK], len(self.content))
        blocks = np.ascontiguousarray(whole.T).reshape(len(self.content), -1, _BLOCK)
        squares = blocks**2
        power = squares.mean(axis=2)
        audible = power > _AUDIBLE
        steady = audible & (power > _STEADY * squares.max(axis=2))
        content = (audible & ~steady).sum(axis=1) >= _LEAST_BLOCKS
        if content.any() and not self.has_content:
            self._forget()  # Line-up tone says nothing of what follows it.
        self.content |= content
        if self.has_content and not content.any():
            return
        self._ever_audible |= audible.any(axis=1)
        if self._blocks < _SETTLED or not self.has_content:
            high = audible & ((np.diff(blocks) ** 2).mean(axis=2) > _ABOVE_LFE * power)
            self._blocks += blocks.shape[1]
            self._high += high.sum(axis=1)
            self._tone += (high & steady).sum(axis=1)
            self._energy += power.sum(axis=1)

    def mixes(self) -> list[Mix]:
        """Every mix, the main one first: that is the first with content."""
        if picked := self._picked:
            if len(picked) in LAYOUTS:
                return [picked]
            return [picked[at : at + 2] for at in range(0, len(picked), 2)]
        if self.is_plain:
            return [tuple(range(len(self.content)))]
        mixes: list[Mix] = []
        while (at := sum(map(len, mixes))) < len(self.content):
            mixes.append(self._surround(at) or self._pair(at) or (at,))
        main = next((mix for mix in mixes if self.content[list(mix)].any()), mixes[0])
        return [main, *(mix for mix in mixes if mix != main)]

    def heard(self) -> Mix:
        """The channels to analyse."""
        main = self._picked or self.mixes()[0]
        audible = self._ever_audible[list(main)]
        return main[:2] if audible[:2].any() and not audible[2:].any() else main

    def _forget(self) -> None:
        self._ever_audible = np.zeros_like(self.content)
        self._blocks = 0
        self._high, self._tone, self._energy = np.zeros((3, len(self.content)))

    def _is_spare(self, channel: int) -> bool:
        """Whether it has only tone, while others have content."""
        has_tone = self._tone[channel] > self._blocks / 2
        return bool(has_tone and self.has_content and not self.content[channel])

    def _pair(self, at: int) -> Mix | None:
        owners = self.owners[at : at + 2]
        if len(owners) < 2 or (owners[0] != owners[1] and self.widths[owners[1]] > 1):
            return None
        for one, other in ((at, at + 1), (at + 1, at)):
            if self.content[one] and self._is_spare(other):
                return None
        return at, at + 1

    def _labelled(self, at: int, count: int) -> Mix | None:
        names = self._speakers[at : at + count]
        if len({*names} & {*SPEAKERS}) < count or not {*SPEAKERS[:4]} <= {*names}:
            return None
        return tuple(sorted(range(at, at + count), key=lambda c: SPEAKERS.index(self._speakers[c])))

    def _surround(self, at: int) -> Mix | None:
        """A centre with sound of its own, beside an LFE channel with nothing but bass."""
        if at + 6 > len(self.content):
            return None
        labelled, eight = self._labelled(at, 6), self._labelled(at, 8)
        mix = labelled or tuple(range(at, at + 6))
        _, _, centre, lfe, *back = mix
        if self._high[lfe] > self._high[centre] / 2 or any(map(self._is_spare, (centre, *back))):
            return None
        audible = self._ever_audible
        if labelled and not audible[at + 2 : at + len(eight or mix)].any():
            return eight or mix
        in_use = labelled or audible[lfe] or (at == 0 and self.content[back].all())
        if not (audible[centre] and in_use):
            return None
        # Two more channels that rival the front are a downmix or another language.
        quiet = self._energy[at + 6 : at + 8].sum() < self._energy[list(mix[:3])].sum() / 4
        return eight if eight and quiet and not any(map(self._is_spare, eight[4:])) else mix
