"""Shots, scenes, saliency and skims from live video, within a stated delay."""

from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from streamsal.errors import StreamsalError, UsageError
from streamsal.redaction import redact_own_logs

if TYPE_CHECKING:
    from streamsal.bus.subscriber import Subscription
    from streamsal.pipeline.run import Run

__all__ = ["StreamsalError", "UsageError", "analyze", "subscribe"]

redact_own_logs()


def analyze(
    source: str | PathLike[str], config: str | PathLike[str] | None = None, **settings: Any
) -> "Run":
    """The events of a file, URL or device, for `for` or `async for`.

    `config` is a TOML file. Keywords are its keys: `only="shots"`, `scenes={"deadline": 10}`.
    """
    from streamsal.pipeline.run import Run
    from streamsal.settings import load_settings

    return Run(fspath(source), load_settings(fspath(config) if config else None, **settings))


def subscribe(endpoint: str, **options: Any) -> "Subscription":
    """The events that an engine publishes; see `streamsal.bus.subscriber.subscribe`."""
    from streamsal.bus.subscriber import subscribe

    return subscribe(endpoint, **options)
