"""The timeline page of a whole programme, as one file."""

import base64
import hashlib
import html
import os
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from streamsal.events import Shot, Stream
from streamsal.frame_index import ABSENT
from streamsal.outputs.page.corrections import LIST_TYPE, corrected
from streamsal.outputs.page.document import for_page, render
from streamsal.programme import Programme
from streamsal.stream.block import Block, Word


def page_values(programme: Programme, edit: Path | None = None) -> Block:
    """What the page shows, in the source's time."""
    events = corrected(programme, edit) if edit else programme.with_skim()
    words = [Word(0, word.start, word.end, word.text, word.weight) for word in programme.words]
    return Block(now=programme.end, events=events, words=words)


def uneven_frames(programme: Programme) -> list[float]:
    """When each frame is shown, unless that follows from the rate."""
    found = [stamps.times[stamps.numbers != ABSENT] for stamps in programme.index.stamps]
    times = np.concatenate([[], *found])
    is_even = np.allclose(times * float(programme.rate), np.arange(len(times)), rtol=0, atol=0.1)
    return [] if is_even else (programme.start + times).round(4).tolist()


def notebook_frame(programme: Programme) -> str:
    page = render_report(page_values(programme), [], None, uneven_frames(programme)).decode()
    style, allowed = "width: 100%; height: 40rem; border: 0", "allow-scripts allow-downloads"
    return f'<iframe sandbox="{allowed}" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


def shot_middles(programme: Block) -> list[float]:
    """The middle of each shot, between its transitions."""
    shots = programme.select(Shot)
    starts, ends = (
        [programme.events[0].time, *(shot.end for shot in shots)],
        [*(shot.start for shot in shots), programme.now],
    )
    return [(start + end) / 2 for start, end in zip(starts, ends, strict=True)]


def thumbnail_width(shots: int) -> int:
    """Sharp on a dense screen where there are few, and small where there are thousands."""
    return 384 if shots <= 200 else 240 if shots <= 1000 else 160


def video_link(source: str, page: Path) -> str | None:
    """A relative link, so that page and video can move together. A URL may hold a secret."""
    if not os.path.isfile(source):
        return None
    try:
        relative = os.path.relpath(os.path.realpath(source), page.parent.resolve())
    except ValueError:  # On Windows, another drive.
        return Path(source).resolve().as_uri()
    return quote(os.fsencode(relative.replace(os.sep, "/")))


def render_report(
    programme: Block,
    thumbnails: Sequence[bytes],
    video: str | None,
    frames: Sequence[float] = (),
    *,
    is_part: bool = False,
) -> bytes:
    """The page. `thumbnails` holds a JPEG for each shot, or nothing. See `uneven_frames`."""
    started = programme.select(Stream)[0]
    events = [for_page(event) for event in programme.events]
    corrigible = [event for event in events if event["type"] in ("shot", "scene", "skim")]
    words = sorted(programme.words, key=lambda word: word.start + word.end)
    result = repr((started.source, started.time, programme.now, corrigible)).encode()
    data = {
        # The browser keeps edits under this key, so they never land on another result.
        "key": hashlib.sha256(b"".join([result, *thumbnails])).hexdigest(),
        "name": started.source,
        "end": programme.now,
        "events": events,
        "words": [{"time": round((w.start + w.end) / 2, 3), "text": w.text} for w in words],
        "thumbnails": [
            {"time": time, "src": f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"}
            for time, jpeg in zip(shot_middles(programme), thumbnails, strict=False)
        ],
        "frames": frames,
        "video": video,
        "videoName": video and unquote(video.rpartition("/")[2]),
        "isPart": is_part,
        "lead": started.lead or 0,
        "listType": LIST_TYPE,
    }
    return render("report", started.source, data)
