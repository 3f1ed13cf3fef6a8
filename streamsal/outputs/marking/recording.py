"""Marking a source that ends, whose breaks are all known before its first packet goes out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from streamsal.errors import StreamsalError
from streamsal.events import Break
from streamsal.ingest.protocols.bytestream import CHUNK
from streamsal.outputs.marking.cues import CueInserter, Locator, Output
from streamsal.outputs.marking.frames import Frame, read_frames
from streamsal.scte35 import PTS_RATE, PTS_WRAP

_NEIGHBOURS = (-PTS_RATE, 0, PTS_RATE)  # A break's frame may lie in the second next to its own.


@contextmanager
def spool(chunks: Iterable[bytes]) -> Iterator[str]:
    """The path of a temporary file that holds the stream, which is read more than once."""
    with TemporaryDirectory(prefix="streamsal-") as folder:
        path = Path(folder, "source.ts")
        try:
            with path.open("wb") as file:
                file.writelines(chunks)
        except OSError as error:
            raise StreamsalError(f"cannot keep a copy in {folder}: {error.strerror}") from None
        yield str(path)


def mark_recording(
    path: str,
    program: int | None,
    breaks: list[Break],
    preroll: float,
    output: Output,
) -> None:
    """Write the transport stream at `path`, with cues."""
    inserter, locator = CueInserter(preroll), Locator()
    by_second = defaultdict(list)
    for frame in _frames(path, program):
        if frame.pts is not None:
            by_second[frame.pts // PTS_RATE].append(replace(frame, data=b"", tables=b""))
    if not by_second:
        raise StreamsalError("the stream has no programme map that names its picture or sound")
    for found in breaks:
        around = {((found.pts or 0) + step) % PTS_WRAP // PTS_RATE for step in _NEIGHBOURS}
        if splice := locator.splice(found, chain(*(by_second[second] for second in around))):
            inserter.add(splice)
    for frame in _frames(path, program):
        output.write(frame, inserter.mark(frame), 0.0)


def _frames(path: str, program: int | None) -> Iterator[Frame]:
    with open(path, "rb") as file:
        yield from read_frames(iter(lambda: file.read(CHUNK), b""), program)
