"""The sound tracks of a programme, and the user's choice among them and their channels."""

import re
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from av.stream import Disposition
from msgspec.structs import replace

from streamsal.errors import UsageError
from streamsal.ingest.mixes import ASIDES, MixChooser, SoundTrack, bundles, candidates

# Other codecs exploit or filter channels by their loudspeakers, so their labels hold.
_TRANSPARENT = ("pcm_", "s302m", "flac", "alac", "wavpack")
_MOST_LABELLED = 8


class Bundle(NamedTuple):
    streams: list[Any]
    chooser: MixChooser


class SoundTracks:
    """`streams` are those that clips keep, beginning with the default track's bundle."""

    def __init__(
        self, offered: list[Any], audio: int | str | None, channels: int | str | None
    ) -> None:
        named = [_named(offered, name) for name in track_names(audio)]
        self._is_chosen, self._offered = bool(named) or channels is not None, len(offered)
        first = named[0] if named else min(offered, key=_rank, default=None)
        at = offered.index(first) if first else 0
        streams = offered[at:] + offered[:at]
        by_number = len(named) > 1 or str(audio).strip().isdecimal()
        streams = list(dict.fromkeys(named)) if by_number else streams
        joins = [False, *(by_number or _continues(*pair) for pair in pairwise(streams))]
        tracks = list(map(describe_sound, streams, joins))
        size = len(bundles(tracks)[0]) if tracks else 0
        count = sum(len(track.speakers) for track in tracks[:size])
        if count and (channels is not None or (by_number and size > 1)):
            tracks[0] = replace(tracks[0], picked=_picked(channels, count))
        kept = size if self._is_chosen else len(tracks)
        self.streams, self.tracks = streams[:kept], tracks[:kept]
        self._candidates = [
            Bundle(streams[bundle.start : bundle.stop], MixChooser([tracks[at] for at in bundle]))
            for bundle in candidates(self.tracks) or [range(0)]
        ]

    @property
    def main(self) -> Bundle:
        """The one that is analysed: the first that has had content, or else the first."""
        return max(self._candidates, key=lambda bundle: bundle.chooser.has_content)

    @property
    def contenders(self) -> list[Bundle]:
        """Those that are the main one, or may yet become it."""
        main, every = self.main, self._candidates
        return every[: every.index(main) + 1] if main.chooser.has_content else every

    @property
    def listens(self) -> bool:
        """Whether what is analysed depends on what the channels carry."""
        return len(self.contenders) > 1 or self.main.chooser.listens

    def heard(self) -> dict[Any, list[int]]:
        """The streams that are analysed, each with the channels that are, from 1."""
        streams, chooser = self.main
        if chooser.is_plain:
            return {s: [*range(1, s.codec_context.channels + 1)] for s in streams}
        owners = chooser.owners
        return {
            streams[owner]: [channel - owners.index(owner) + 1 for channel in channels]
            for owner, channels in groupby(sorted(chooser.heard()), owners.__getitem__)
        }

    def explain(self) -> str | None:
        """What is analysed, if it was one of several things that the user might have meant."""
        if self._is_chosen or not self.streams:
            return None
        heard, count = self.heard(), len(self.main.chooser.owners)
        (first, channels), *_ = heard.items()
        if len(channels) < first.codec_context.channels:
            which = f"{_numbers('channel', channels)} of sound track {first.index}"
            return f"analysing {which}; input.channels chooses among its {count}"
        if self._offered == 1:
            return None
        language = f" ({first.language})" if first.language not in (None, "und") else ""
        which = _numbers("sound track", [stream.index for stream in heard]) + language
        return f"analysing {which}; input.audio chooses among the {self._offered}"


def track_names(audio: int | str | None) -> list[str]:
    return [] if audio is None else [name.strip() for name in re.split("[,+]", str(audio))]


def describe_sound(stream: Any, joins: bool = False) -> SoundTrack:
    return SoundTrack(
        speakers=tuple(channel.name for channel in stream.codec_context.layout.channels),
        discrete=_is_discrete(stream),
        joins=joins,
        language=stream.language,
        title=_title(stream),
        disposition=int(stream.disposition & (ASIDES | Disposition.hearing_impaired)),
        coded=not _is_transparent(stream),
    )


def is_named(stream: Any, name: int | str | None) -> bool:
    return name is not None and str(name).lower() in (str(stream.index), stream.language)


def no_such_track(streams: list[Any], name: int | str, kind: str) -> UsageError:
    known = ", ".join(f"{s.index} {s.language or ''}".strip() for s in streams) or "none"
    return UsageError(f"it has no {kind} track {name} (it has: {known})")


def _named(streams: list[Any], name: str) -> Any:
    if not (named := [stream for stream in streams if is_named(stream, name)]):
        raise no_such_track(streams, name, "audio")
    return min(named, key=_rank)


def _rank(stream: Any) -> tuple[bool, bool]:
    return bool(stream.disposition & ASIDES), not stream.disposition & Disposition.default


def _title(stream: Any) -> str | None:
    return stream.metadata.get("title") or stream.metadata.get("name")


def _is_transparent(stream: Any) -> bool:
    return stream.codec_context.codec.canonical_name.startswith(_TRANSPARENT)


def _is_discrete(stream: Any) -> bool:
    """Broadcast channels come singly or in pairs. A proxy of them has mono tracks in any codec."""
    count, layout = stream.codec_context.channels, stream.codec_context.layout
    unlabelled = count > 2 and {channel.name for channel in layout.channels} == {"NONE"}
    is_numbered = count in (2, 4, 6, 8) and (unlabelled or _is_transparent(stream))
    return count == 1 or count > _MOST_LABELLED or is_numbered


def _continues(before: Any, stream: Any) -> bool:
    def kind(stream: Any) -> tuple[Any, ...]:
        context = stream.codec_context
        coding = None if _is_transparent(stream) else (context.name, _title(stream))
        return coding, context.sample_rate, stream.language, stream.disposition & ASIDES

    discrete = _is_discrete(before) and _is_discrete(stream)
    return discrete and kind(before) == kind(stream) and before.index < stream.index


def _picked(channels: int | str | None, count: int) -> tuple[int, ...]:
    """The channels that a text such as "3,4" or "1-6" names, from 0; without one, all."""
    picked: list[int] = []
    for name in track_names(channels):
        low, _, high = name.partition("-")
        first, last = int(low), int(high or low)
        if not 1 <= first <= last <= count:
            raise UsageError(f"it has no sound channel {name} (it has: 1 to {count})")
        picked += range(first - 1, last)
    return tuple(dict.fromkeys(picked or range(count)))


def _numbers(noun: str, numbers: list[int]) -> str:
    *others, last = map(str, numbers)
    return f"{noun}s {', '.join(others)} and {last}" if others else f"{noun} {last}"
