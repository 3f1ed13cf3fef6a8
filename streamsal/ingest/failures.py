"""Why reading a source failed, and whether another try may help."""

import errno
from http.client import responses

import av

from streamsal.errors import StreamsalError
from streamsal.ingest.source import public_name
from streamsal.redaction import redact

READ_ERRORS = (av.FFmpegError, OSError, EOFError, StreamsalError)

_FFMPEG_STATUSES: dict[type, int] = {
    av.error.HTTPBadRequestError: 400,
    av.error.HTTPUnauthorizedError: 401,
    av.error.HTTPForbiddenError: 403,
    av.error.HTTPNotFoundError: 404,
}


class HttpError(OSError):
    def __init__(self, status: int) -> None:
        super().__init__(f"the server answered {status} {responses.get(status, '')}".strip())
        self.status = status


def is_refusal(error: BaseException) -> bool:
    """Whether access was denied. Unless it was once granted, no later try will change that."""
    return isinstance(error, PermissionError) or _status(error) in (401, 403)


def may_pass(error: BaseException, *, is_feed: bool) -> bool:
    """Whether the same request may succeed later. A feed may also be absent or garbled for now."""
    if isinstance(error, StreamsalError | av.error.ProtocolNotFoundError) or is_refusal(error):
        return False
    if status := _status(error):
        return status >= 500 or status in (408, 429) or (status == 404 and is_feed)
    if isinstance(error, av.error.InvalidDataError):
        return is_feed
    return getattr(error, "errno", None) != errno.EINVAL


def _status(error: BaseException) -> int | None:
    return error.status if isinstance(error, HttpError) else _FFMPEG_STATUSES.get(type(error))


def describe(source: str) -> str:
    return "standard input" if source == "-" else public_name(source)


def explain(error: BaseException) -> str:
    """Why reading failed, in words that hold no secret."""
    if isinstance(error, TimeoutError | av.error.ExitError):
        return "no data arrived in time"
    if isinstance(error, av.error.InvalidDataError | EOFError):
        return "it is not video or sound in a known format, or it is damaged or cut short"
    reason = redact(getattr(error, "strerror", None) or str(error))
    return reason if reason[:2].isupper() else reason[:1].lower() + reason[1:]
