"""Shots, scenes, saliency and skims from live video, within a stated delay."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from streamsal.errors import IncompleteError, StreamsalError, UsageError
from streamsal.redaction import redact_own_logs

if TYPE_CHECKING:
    from streamsal.analyses import Analysis, Setup
    from streamsal.bus.subscriber import subscribe
    from streamsal.events import Content, Custom, Event, Saliency, Scene, Shot, Signal, Skim
    from streamsal.library import analyze, load
    from streamsal.programme import Programme, Row
    from streamsal.scenes.describer import StillEmbedder
    from streamsal.stream.block import Block, Caption, Features, Track
    from streamsal.stream.conformance import check_operator
    from streamsal.stream.operator import Operator, Ticked

__all__ = [
    "Analysis", "Block", "Caption", "Content", "Custom", "Event", "Features", "IncompleteError",
    "Operator", "Programme", "Row", "Saliency", "Scene", "Setup", "Shot", "Signal", "Skim",
    "StillEmbedder", "StreamsalError", "Ticked", "Track", "UsageError", "analyze",
    "check_operator", "load", "subscribe",
]  # fmt: skip

# Each name is imported on first use, so that a command loads only what it needs.
_MODULES = {
    "library": ("analyze", "load"),
    "bus.subscriber": ("subscribe",),
    "events": ("Event", "Shot", "Scene", "Saliency", "Skim", "Signal", "Content", "Custom"),
    "analyses": ("Analysis", "Setup"),
    "programme": ("Programme", "Row"),
    "scenes.describer": ("StillEmbedder",),
    "stream.block": ("Block", "Caption", "Features", "Track"),
    "stream.conformance": ("check_operator",),
    "stream.operator": ("Operator", "Ticked"),
}

redact_own_logs()


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"streamsal.{module}"), name)
    raise AttributeError(f"module 'streamsal' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
