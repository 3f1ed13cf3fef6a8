"""Opening the output that the user named."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

from streamsal.errors import StreamsalError, UsageError
from streamsal.files import whole_file
from streamsal.ingest.source import scheme
from streamsal.outputs.marking.cues import Output, Splice
from streamsal.outputs.marking.frames import Frame
from streamsal.outputs.marking.hls import open_hls, segment_files
from streamsal.outputs.marking.udp import open_udp, parse_address


class Destination:
    """A transport stream file, a UDP address or an HLS playlist. It may be none of `inputs`."""

    def __init__(self, name: str, inputs: Sequence[str]) -> None:
        self._path, self._inputs = Path(name), inputs
        self.is_udp = scheme(name) == "udp"
        self._address = parse_address(name) if self.is_udp else None
        self._is_hls = self._path.suffix.lower() == ".m3u8"
        is_file = not scheme(name) and (self._is_hls or self._path.suffix.lower() == ".ts")
        if not (self.is_udp or is_file):
            raise UsageError(f"the output must be a .ts file, a .m3u8 playlist or UDP, not {name}")

    def files(self) -> list[Path]:
        """Those that would be replaced, if they exist."""
        if self.is_udp:
            return []
        return [self._path, *(segment_files(self._path) if self._is_hls else ())]

    def open(self, *, live: bool) -> AbstractContextManager[Output]:
        if self._address:
            return open_udp(*self._address)
        if self._is_hls:
            return open_hls(self._path, self._inputs, live)
        return _open_file(self._path, self._inputs)


class FileOutput:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def write(self, frame: Frame, splices: list[Splice], due: float) -> None:
        self._file.write(frame.data)


@contextmanager
def _open_file(path: Path, inputs: Sequence[str]) -> Iterator[FileOutput]:
    with whole_file(path, inputs) as partial, partial.open("wb", 1 << 20) as file:
        yield FileOutput(file)
        if not file.tell():
            raise StreamsalError(f"nothing was received, so {path} was not written")
