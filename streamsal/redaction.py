"""Keeps secrets out of messages: a password, token or key can stand anywhere in a URL."""

import logging
import os
import re
from contextlib import suppress
from pathlib import PurePath
from typing import Any
from urllib.parse import urlsplit

# One slash is enough, since `Path` collapses two. Local schemes hold no secrets.
_URL_START = re.compile(
    r"(?<![\w+.-])(?!(?:file|ipc|inproc):)[\w+.-](?:[\w+.-]+:/|://)/*(?=[^\s/])", re.I
)
_CLAUSE = r"(?:(?!:[ /]).)*"
# A password or a path may hold spaces, so a URL runs on to the last word that could be part of it.
_URL = re.compile(
    rf"{_URL_START.pattern}(?:{_CLAUSE}@)?(?:[^\s/?]*[/?]{_CLAUSE}(?:/|[?&]\w+=))?\S*", re.I
)
_ADDRESS = re.compile(r"(\[[\w:.%]+\]|[\w.*-]*)(:(\d{1,5}|\*))?")
_NOT_A_LOGIN = re.compile(r"[\w-]+\.[\w.-]+|(\d+\.){3}\d+:\d+")
_LOGIN = re.compile(r"\w:[^/\\]+@")

_arguments: dict[str, str] = {}  # Those of the command line that hold secrets, and what to show.


def public_url(url: str) -> str:
    """The scheme, host and port, with `***` for an address that may be part of a password."""
    scheme, _, rest = url.partition(":")
    rest = rest.lstrip("/")
    try:
        authority = urlsplit(f"//{rest}").netloc
    except ValueError:
        return f"{scheme}://***"
    address = authority.rpartition("@")[2]
    # Before a later @ may stand a password with a / ? or # in it, which ends the authority early.
    certain = "@" not in rest[len(authority) :] or _NOT_A_LOGIN.fullmatch(authority)
    return f"{scheme}://{address if certain and _ADDRESS.fullmatch(address) else '***'}"


def public_argument(argument: str) -> str:
    """A path as it is, a URL as `public_url` has it, and nothing of what may hold a password."""
    if os.path.exists(argument):
        return argument
    if url := _URL_START.search(argument):
        return public_url(argument[url.start() :])
    return "***" if _LOGIN.search(argument) else argument


def hide(argument: str) -> None:
    """Have `redact` know this argument whole: no pattern can tell where a URL in text ends."""
    if (public := public_argument(argument)) != argument:
        for spelling in (argument.strip(), str(PurePath(argument.strip())), repr(argument)[1:-1]):
            _arguments[spelling] = public


def redact(text: str) -> str:
    """`text` with every URL cut down to its public part.

    >>> redact("cannot open 'rtmp://me:secret@example.org/live/key?token=1': refused")
    "cannot open 'rtmp://example.org': refused"
    """

    def replace(match: re.Match[str]) -> str:
        url = match[0].rstrip(".,:;'\"`)")
        return public_url(url) + match[0][len(url) :]

    for argument in sorted(_arguments, key=len, reverse=True):
        text = text.replace(argument, _arguments[argument])
    return _URL.sub(replace, text)


def redact_record(record: logging.LogRecord) -> logging.LogRecord:
    with suppress(TypeError, ValueError):  # A malformed message is for the handler to report.
        if (public := redact(message := record.getMessage())) != message:
            record.msg, record.args = public, ()
    return record


def redact_own_logs() -> None:
    """A logger's filter misses the records of its children, so this wraps the record factory."""
    make_record = logging.getLogRecordFactory()

    def make_redacted(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        return redact_record(record) if str(record.name).startswith("streamsal") else record

    logging.setLogRecordFactory(make_redacted)
