"""Lets a source be read a second time, after its analysis, even where it cannot seek."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from tempfile import TemporaryDirectory

from msgspec import structs

from streamsal.ingest.recording import Recording
from streamsal.ingest.source import scheme, source_name
from streamsal.outputs.video.footage import Footage
from streamsal.outputs.video.packets import recorded_packets, source_packets
from streamsal.outputs.video.settings import channel_folder
from streamsal.programme import Programme
from streamsal.settings import Settings


def is_stream(source: str) -> bool:
    """Whether the source is anything but a file."""
    if kind := scheme(source):
        return kind != "file"
    return source == "-" or (os.path.exists(source) and not os.path.isfile(source))


@contextmanager
def spooled(source: str, settings: Settings, *, reread: bool = False) -> Iterator[Settings]:
    """Settings under which analysis records any source but a file, for `open_footage`."""
    settings = structs.replace(settings, input=settings.input.for_cutting())
    if reread or not is_stream(source):
        yield structs.replace(settings, clips=structs.replace(settings.clips, folder=None))
        return
    with TemporaryDirectory(prefix="streamsal-") as folder:
        spool = structs.replace(settings.clips, folder=folder, keep=math.inf, keep_clips=math.inf)
        yield structs.replace(settings, clips=spool)


def open_footage(
    source: str, settings: Settings, programme: Programme, *, sound: bool = True
) -> Footage:
    """The source from its beginning: from its spool, if the settings are those of `spooled`."""
    if math.isinf(settings.clips.keep):
        folder = channel_folder(settings.clips, source_name(source, settings.name))
        packets = partial(recorded_packets, Recording(folder))
    else:
        packets = partial(source_packets, source, settings, programme.origin)
    footage = Footage(packets, sound=sound)
    chosen = settings.input.audio, settings.input.channels
    footage.expect(programme, every_sound=chosen == (None, None))
    return footage
