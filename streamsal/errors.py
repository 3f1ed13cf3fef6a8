"""Failures that a user can act on. Each message is one line that names the cause."""

from typing import Any

from streamsal.redaction import redact


class StreamsalError(Exception):
    """A job failed. URLs in the message lose their secrets."""

    exit_status = 1

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


class UsageError(StreamsalError):
    """An argument or a setting is wrong."""

    exit_status = 2


class IncompleteError(StreamsalError):
    """A source has lost its end or much of its length. `programme` is what there is of it."""

    programme: Any
