"""Fetching Debian packages, without installing them, and decoding the recordings in them."""

import io
import re
import struct
import subprocess
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np

from streamsal.stream.block import SAMPLE_RATE
from training.speech.silero import BUILD

_LONGEST = 120 * SAMPLE_RATE  # The rest of a piece of music adds little that is new.
# FFmpeg's format and options for each ending; files with no header need them spelt out.
_FORMATS: dict[str, tuple[str | None, dict[str, str]]] = {
    **dict.fromkeys((".flac", ".mp3", ".ogg", ".opus", ".wav"), (None, {})),
    ".g722": ("g722", {}),
    ".gsm": ("gsm", {}),
    ".ALS": ("u8", {"sample_rate": "11025"}),
    ".SB": ("mp3", {}),
    ".sample": ("s16le", {"sample_rate": "44100"}),
}


def recordings(package: str, pattern: str) -> Iterator[np.ndarray]:
    """Those whose path matches, in the order of their paths."""
    for name, file in _files(_fetch(package)):
        if (known := _FORMATS.get(Path(name).suffix)) and re.search(pattern, name):
            try:
                yield decode(file, *known)
            except av.FFmpegError:
                continue  # Games ship a few empty or broken files.


def decode(
    file: Path | BinaryIO, container_format: str | None, options: dict[str, str]
) -> np.ndarray:
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    parts, length = [np.empty(0, np.float32)], 0
    with av.open(file, format=container_format, options=options, metadata_errors="ignore") as media:
        for frame in media.decode(audio=0):
            for mono in resampler.resample(frame):
                parts.append(np.frombuffer(mono.planes[0], np.float32, mono.samples))
                length += mono.samples
            if length > _LONGEST:
                break
    return np.concatenate(parts)


def _fetch(package: str) -> Path:
    folder = BUILD / "packages" / package
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            subprocess.run(["apt-get", "download", "-qq", package], cwd=scratch, check=True)
            archive, unpacked = next(Path(scratch).glob("*.deb")), Path(scratch, "unpacked")
            subprocess.run(["dpkg-deb", "--extract", archive, unpacked], check=True)
            unpacked.rename(folder)
    return folder


def _files(folder: Path) -> Iterator[tuple[str, Path | BinaryIO]]:
    for path in sorted(folder.rglob("*")):
        if path.is_symlink() or not path.is_file():
            continue
        if path.suffix == ".pk3":
            with zipfile.ZipFile(path) as archive:
                for name in sorted(archive.namelist()):
                    yield f"/{name}", io.BytesIO(archive.read(name))
        elif path.name == "queen.1c":
            yield from _queen_files(path.read_bytes())
        elif path.suffix == ".sf2":
            yield from _sound_font_samples(path.read_bytes())
        else:
            yield f"/{path.relative_to(folder)}", path


def _queen_files(archive: bytes) -> Iterator[tuple[str, BinaryIO]]:
    """Flight of the Amazon Queen keeps everything in one file, which opens with its index."""
    entry = struct.Struct(">12sxII")
    (count,) = struct.unpack_from(">H", archive, 13)
    for name, at, size in entry.iter_unpack(archive[15 : 15 + count * entry.size]):
        yield name.rstrip(b"\0").decode(), io.BytesIO(archive[at : at + size])


def _sound_font_samples(font: bytes) -> Iterator[tuple[str, BinaryIO]]:
    """The recorded notes of a SoundFont, whose last chunk says where each one lies."""
    samples = font[font.index(b"smpl") + 8 :]
    for start, stop in struct.iter_unpack("<20xII18x", font[font.rindex(b"shdr") + 8 :]):
        yield f"{start}.sample", io.BytesIO(samples[2 * start : 2 * stop])
