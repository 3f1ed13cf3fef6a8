"""The timeline page of a whole programme, as one file."""

import base64
import os
from bisect import bisect_right
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from urllib.parse import quote

from msgspec.structs import replace

from streamsal.events import Shot, Skim, Stream
from streamsal.outputs.page.document import for_page, render
from streamsal.plugins import load_embedder
from streamsal.settings import Settings
from streamsal.skim.whole import select_skim
from streamsal.stream.block import Block


def with_whole_skim(programme: Block, settings: Settings) -> Block:
    """The values, with any skim chosen with all of them in view, as `streamsal skim` does."""
    if "skim" not in (programme.select(Stream)[0].analyses or ()):
        return programme
    others = [event for event in programme.events if not isinstance(event, Skim)]
    embed = load_embedder(settings.plugins, settings.skim.about)
    skim = select_skim(
        programme,
        settings.saliency,
        settings.skim,
        ratio=settings.ratio,
        duration=None,
        embed=embed,
    )
    return replace(programme, events=[*others, *skim])


def shot_middles(programme: Block) -> list[float]:
    """The middle of each shot, between its transitions."""
    shots = programme.select(Shot)
    starts, ends = (
        [0, *(shot.end for shot in shots)],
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
        "origin": float((started.pts or 0) * Fraction(started.time_base or 0)),
    }
    return render("report", started.source, data)
