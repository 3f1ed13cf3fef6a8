"""Puts the page together as one HTML document that loads nothing else."""

import base64
import hashlib
import html
from importlib.resources import files
from string import Template
from typing import Any, Literal

import msgspec

from streamsal.events import Custom, Event, Stream

_COMMON = ("programme", "lanes", "timeline", "panels")
_SCRIPTS = {
    "report": ("frames", "edits", "footage", "player", "gallery", "desk", "report"),
    "live": ("wall", "live"),
}
# The fields that the page shows. It never sees the others, such as the source's URL.
_FIELDS = {
    *("type", "time", "start", "end", "state", "kind", "transition", "confidence", "shot"),
    *("audio", "visual", "text", "fused", "score", "reasons", "reason", "command", "duration"),
    *("frame_rate", "width", "height", "analyses", "speech"),
}


def render(mode: Literal["report", "live"], title: str, data: Any = None) -> bytes:
    script = "\n".join(_static(f"{name}.js") for name in (*_COMMON, *_SCRIPTS[mode]))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    reach = "connect-src 'self'" if mode == "live" else "media-src * blob: file:"
    page = Template(_static("page.html")).substitute(
        policy=f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        f"img-src 'self' data:; {reach}",
        mode=mode,
        title=html.escape(title),
        style=_static("page.css"),
        script=script,
        # With no "<" in it, no text can end the element that holds the data.
        data=msgspec.json.encode(data).decode().replace("<", "\\u003c"),
    )
    return page.encode(errors="replace")


def for_page(event: Event) -> dict[str, Any]:
    """As much of an event as the page needs."""
    if isinstance(event, Custom):  # Its fields need not mean what ours of the same name do.
        return {"type": event.type, "time": round(event.time, 4)}
    fields = {
        key: round(value, 4) if isinstance(value, float) else value
        for key, value in event.to_dict().items()
        if key in _FIELDS and value is not None
    }
    if isinstance(event, Stream) and event.tracks:
        fields["mute"] = event.is_mute
    return fields


def _static(name: str) -> str:
    return files(__package__).joinpath("static", name).read_text("utf-8")
