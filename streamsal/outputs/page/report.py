"""The timeline page of a whole programme, as one file."""

import base64
import html
import math
import os
from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from pathlib import Path
from urllib.parse import quote

from msgspec.structs import replace

from streamsal.events import AnyEvent, Scene, Shot, Skim, Stream
from streamsal.outputs.page.document import for_page, render
from streamsal.programme import Programme
from streamsal.programme.parts import Part, list_parts
from streamsal.stream.block import Block, Word


def page_values(programme: Programme, listed: list[Part] | None = None) -> Block:
    """What the page shows, in the source's time.

    Parts that are `listed` replace the shots if they cover the programme, and else the skim.
    """
    events = programme.with_skim()
    if listed:
        starts, ends = [*(p.start for p in listed), programme.end], [p.end for p in listed]
        if all(map(partial(math.isclose, abs_tol=0.002), starts, [programme.start, *ends])):
            events = _with_shots(events, starts[1:-1], programme)
        else:
            spans = sorted((part.start, part.end) for part in listed)
            skim = [Skim(time=start, decided=end, end=end, score=1) for start, end in spans]
            events = [*(event for event in events if not isinstance(event, Skim)), *skim]
    words = [Word(0, word.start, word.end, word.text, word.weight) for word in programme.words]
    return Block(now=programme.end, events=events, words=words)


def _with_shots(events: list[AnyEvent], times: list[float], programme: Programme) -> list[AnyEvent]:
    """A boundary that was found keeps its event, and its scene."""
    starts = [part.start for part in list_parts(programme, "shots")[1:]]
    found = dict(zip(map(programme.nearest, starts), programme.transitions, strict=False))
    shots = [
        found.get(t) or Shot(time=t, decided=t, transition="cut", start=t, end=t, confidence=1)
        for t in times
    ]
    numbers = {shot.time: number for number, shot in enumerate(shots, 1)}
    scenes = [
        replace(s, shot=numbers[s.time]) for s in programme.scene_changes if s.time in numbers
    ]
    return [*(event for event in events if not isinstance(event, Shot | Scene)), *shots, *scenes]


def notebook_frame(programme: Programme) -> str:
    page = render_report(page_values(programme), [], None).decode()
    style = "width: 100%; height: 40rem; border: 0"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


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


def render_report(programme: Block, thumbnails: Sequence[bytes], video: str | None) -> bytes:
    """The page. `thumbnails` holds a JPEG for each shot, or nothing."""
    started = programme.select(Stream)[0]
    starts = [0, *(shot.time for shot in programme.select(Shot))]
    words: list[list[str]] = [[] for _ in starts]
    for word in sorted(programme.words, key=lambda word: word.start):
        words[max(bisect_right(starts, (word.start + word.end) / 2) - 1, 0)].append(word.text)
    images = [f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}" for jpeg in thumbnails]
    data = {
        "events": [for_page(event) for event in programme.events],
        "shots": [
            {"thumbnail": image, "words": " ".join(said)}
            for image, said in zip(images or [""] * len(starts), words, strict=True)
        ],
        "video": video,
        # Browsers count by a file's own timestamps, which need not begin at zero.
        "origin": float((started.pts or 0) * Fraction(started.time_base or 0)) - started.time,
    }
    return render("report", started.source, data)
