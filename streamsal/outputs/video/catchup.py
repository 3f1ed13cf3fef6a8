"""The catch-up skim: the segments that a live run selected in its last minutes."""

from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import msgspec

from streamsal.errors import StreamsalError, UsageError
from streamsal.ingest.recording import Recording
from streamsal.outputs.video.footage import Footage
from streamsal.outputs.video.live import CLIP_NAMES, MARGIN, NOTE_VERSION, Note
from streamsal.outputs.video.packets import recorded_packets
from streamsal.outputs.video.render import render_skim
from streamsal.settings import Settings
from streamsal.status import Progress
from streamsal.stream.spans import Span


def catch_up(
    folder: Path,
    path: Path,
    settings: Settings,
    minutes: float,
    duration: float | None = None,
    progress: Progress = lambda done, total: None,
) -> tuple[list[Span], float]:
    """Write the skim, of at most `duration`. Returns its spans and the seconds that it covers."""
    folder = _channel(folder)
    recording = Recording(folder)
    if not (latest := recording.latest()):
        raise StreamsalError(f"nothing has been recorded in {folder} yet")
    end = latest[1]
    with recording.hold(end - 60 * minutes):
        start = max(end - 60 * minutes, recording.chunks()[0][0])
        notes = list(takewhile(lambda note: note.end > start + 1, _newest_notes(folder)))
        spans = _best(notes, start, duration or float("inf"))
        if not spans:
            raise StreamsalError(f"no segment was selected in the last {minutes:g} minutes")
        cuts = [cut for note in notes for cut in note.cuts]
        jumps = [cut for note in notes for cut in note.jumps]

        def reopen(*, sound: bool) -> Footage:
            return Footage(lambda: recorded_packets(recording, spans[0][0] - MARGIN), sound=sound)

        render_skim(
            reopen,
            path,
            spans,
            settings.clips,
            overlap=settings.skim.overlap,
            cuts=cuts,
            jumps=jumps,
            captions=recording.captions(spans[0][0], spans[-1][1]),
            progress=progress,
        )
    return spans, end - start


def _channel(folder: Path) -> Path:
    """The folder itself, or the only channel in it."""
    if Recording(folder).folder.is_dir():
        return folder
    channels = sorted(path for path in folder.glob("*") if Recording(path).folder.is_dir())
    if len(channels) > 1:
        raise UsageError(f"name one channel's folder: {', '.join(map(str, channels))}")
    if not channels:
        raise StreamsalError(f"{folder} holds no recording; a run makes one with clips.folder")
    return channels[0]


def _newest_notes(folder: Path) -> Iterator[Note]:
    for path in sorted(folder.glob(f"{CLIP_NAMES}.json"), reverse=True):
        try:
            note = msgspec.json.decode(path.read_bytes(), type=Note)
        except FileNotFoundError:
            continue  # Pruned just now.
        except (OSError, msgspec.DecodeError) as error:
            raise StreamsalError(f"cannot read {path}: {error}") from None
        if note.v != NOTE_VERSION:
            raise StreamsalError(f"{path} is not a note of version {NOTE_VERSION}")
        yield note


def _best(notes: list[Note], earliest: float, budget: float) -> list[Span]:
    spans: list[Span] = []
    for note in sorted(notes, key=lambda note: -note.event.score):
        start = max(note.start, earliest)
        length = min(note.end - start, budget)
        if length >= 1 or length == note.end - start or not spans:
            spans.append((start, start + length))
            budget -= length
    return sorted(spans)
