"""The file of a saved analysis: a line with its version, a checksum, then MessagePack."""

import os
import re
import zlib
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from streamsal.errors import StreamsalError, UsageError
from streamsal.events import Stream
from streamsal.frame_index import FrameIndex, FrameStamps
from streamsal.programme.programme import Programme
from streamsal.programme.recipe import Recipe
from streamsal.settings import Settings
from streamsal.stream.arrays import array_from
from streamsal.stream.block import Block

VERSION = 1

_MAGIC = b"streamsal analysis "


class SavedAnalysis(Struct):
    recipe: Recipe
    settings: dict[str, Any]  # Without any that may hold a secret.
    start: float
    origin: int
    stamps: list[FrameStamps]
    values: Block

    def programme(
        self,
        settings: Settings,
        source: str | None = None,
        name: str | None = None,
        url: str | None = None,
    ) -> Programme:
        """`name` and `url` are those that its source has now."""
        first = self.values.select(Stream)[0]
        started = replace(first, url=url or first.url, source=name or first.source)
        events = [started, *(replace(e, source=started.source) for e in self.values.events[1:])]
        index = FrameIndex(started, start=self.start)
        for stamps in self.stamps:
            index.add(stamps)
        return Programme(replace(self.values, events=events), index, self.origin, settings, source)


def is_analysis(path: str | Path) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def write_analysis(path: Path, programme: Programme, recipe: Recipe) -> None:
    settings, index = programme.settings, programme.index
    public = replace(settings, input=replace(settings.input, options={}), plugins={})
    kept = ("subtitles", "ratio", "input", "shots", "signals", "saliency", "text", "scenes", "skim")
    tables = {key: msgspec.to_builtins(getattr(public, key)) for key in (*kept, "breaks")}
    saved = SavedAnalysis(
        recipe, tables, index.start, programme.origin, index.stamps, programme.values
    )
    body = msgspec.msgpack.encode(saved, enc_hook=_encode_array)
    with path.open("wb") as file:
        file.writelines((b"%s%d\n" % (_MAGIC, VERSION), zlib.crc32(body).to_bytes(4), body))


class DamagedAnalysis(StreamsalError):
    pass


def read_analysis(path: str | Path) -> SavedAnalysis:
    if not is_analysis(path):
        raise UsageError(f"{path} is not a saved analysis")
    data = Path(path).read_bytes()
    head = re.match(rb"[a-z ]+(\d{1,9})\n(....)", data, re.DOTALL)
    if head and int(head[1]) != VERSION:
        raise StreamsalError(f"{path} has format {int(head[1])}, and this version reads {VERSION}")
    body = memoryview(data)[head.end() if head else 0 :]
    try:
        if not head or zlib.crc32(body).to_bytes(4) != head[2]:
            raise ValueError
        return msgspec.msgpack.decode(body, type=SavedAnalysis, dec_hook=_decode_array)
    except (ValueError, TypeError, RecursionError, msgspec.MsgspecError):
        raise DamagedAnalysis(f"the analysis in {path} is damaged or cut short") from None


def _encode_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return value.dtype.str, value.shape, np.ascontiguousarray(value).reshape(-1).data


def _decode_array(_: type, fields: Any) -> np.ndarray:
    dtype, shape, data = fields
    return array_from(data, dtype, shape)
