"""Posts events to a URL, signed as the Standard Webhooks specification describes."""

import hmac
import logging
import os
import random
import threading
import time
import uuid
from base64 import b64decode, b64encode
from collections import deque
from contextlib import suppress
from http.client import HTTPException
from typing import Annotated, Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request, build_opener

import msgspec
from msgspec import Meta

from streamsal.errors import UsageError
from streamsal.events import TYPES, Event
from streamsal.ingest.source import public_name
from streamsal.settings import validate
from streamsal.stream.options import Options, Seconds

log = logging.getLogger("streamsal.webhook")

SECRET_VARIABLE = "STREAMSAL_WEBHOOK_SECRET"
_KEY_PREFIX = "whsec_"
_LONGEST_PAUSE = 30.0


class WebhookSettings(Options, frozen=True):
    url: str
    secret: str | None = None
    types: tuple[str, ...] = TYPES
    batch: Annotated[int, Meta(ge=1, le=10_000)] = 500
    queue: Annotated[int, Meta(ge=1, le=1_000_000)] = 50_000
    retries: Annotated[int, Meta(ge=0, le=100)] = 6
    backoff: Seconds = 0.5
    timeout: Annotated[float, Meta(gt=0, le=600)] = 10.0
    linger: Seconds = 10.0

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise ValueError("url: give an http or https address, without a user name")
        for name in self.types:
            if name not in TYPES:
                raise ValueError(f"types: {name!r} is not one of {', '.join(TYPES)}")


def webhook(**table: Any) -> "Webhook":
    return Webhook(validate(table, WebhookSettings))


def sign(key: bytes, message_id: str, timestamp: str, body: bytes) -> str:
    """The value of the `webhook-signature` header."""
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{b64encode(digest).decode()}"


class Webhook:
    """Posts whatever has queued up, in order, from a thread of its own."""

    def __init__(self, settings: WebhookSettings) -> None:
        self._settings = settings
        self._key = _key(settings.secret or os.environ.get(SECRET_VARIABLE))
        self._opener = build_opener(_NoRedirects)
        self._queue: deque[Event] = deque(maxlen=settings.queue)
        self._changed = threading.Condition()
        self._closing = False
        self._abandoned = threading.Event()
        self._taken = self._delivered = 0
        self._overflowing = False
        self._thread = threading.Thread(target=self._deliver, name="webhook", daemon=True)
        self._thread.start()

    def send(self, event: Event) -> None:
        if event.type not in self._settings.types:
            return
        with self._changed:
            full = len(self._queue) == self._settings.queue
            if full and not self._overflowing:
                self._warn("the queue is full, so the oldest events are dropped")
            self._overflowing = full
            self._queue.append(event)
            self._taken += 1
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join(self._settings.linger)
        self._abandoned.set()
        if lost := self._taken - self._delivered:
            self._warn(f"{lost} of {self._taken} events were not delivered")

    def _deliver(self) -> None:
        while not self._abandoned.is_set():
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._closing)
                count = min(len(self._queue), self._settings.batch)
                events = [self._queue.popleft() for _ in range(count)]
            if not events:
                return
            body = msgspec.json.encode({"events": [event.to_dict() for event in events]})
            if fault := self._post_with_retries(body):
                self._warn(f"gave up on events {events[0].seq} to {events[-1].seq}: {fault}")
            else:
                self._delivered += len(events)

    def _post_with_retries(self, body: bytes) -> str | None:
        """Why the body could not be delivered, if so."""
        message_id = f"msg_{uuid.uuid4().hex}"
        for attempt in range(self._settings.retries + 1):
            pause = self._settings.backoff * 2**attempt * random.uniform(0.75, 1.25)
            try:
                self._post(message_id, body)
            except HTTPError as error:
                error.close()
                fault = f"HTTP {error.code}"
                if error.code < 500 and error.code not in (408, 429):
                    break
                asked = error.headers.get("Retry-After", "")
                pause = max(pause, float(asked)) if asked.isdecimal() else pause
            except (OSError, ValueError, HTTPException) as error:
                # Only the kind is named: an error's text may quote the address and its token.
                fault = type(getattr(error, "reason", error)).__name__
            else:
                return None
            if attempt < self._settings.retries and self._abandoned.wait(
                min(pause, _LONGEST_PAUSE)
            ):
                break
        return fault

    def _post(self, message_id: str, body: bytes) -> None:
        timestamp = str(int(time.time()))
        headers = {
            "Content-Type": "application/json",
            "User-Agent": "streamsal-webhook",
            "webhook-id": message_id,
            "webhook-timestamp": timestamp,
            "webhook-signature": sign(self._key, message_id, timestamp, body),
        }
        request = Request(self._settings.url, body, headers)
        self._opener.open(request, timeout=self._settings.timeout).close()

    def _warn(self, news: str) -> None:
        log.warning("webhook to %s: %s", public_name(self._settings.url), news)


class _NoRedirects(HTTPRedirectHandler):
    """A redirection would turn the POST into a GET, and lose the events while seeming to work."""

    def redirect_request(self, *_: Any) -> None:
        return None


def _key(secret: str | None) -> bytes:
    if not secret:
        raise UsageError(f"requests are signed: set `secret`, or the variable {SECRET_VARIABLE}")
    if not secret.startswith(_KEY_PREFIX):
        return secret.encode()
    with suppress(ValueError):
        if key := b64decode(secret.removeprefix(_KEY_PREFIX) + "=="):
            return key
    raise UsageError(f"secret: a key in base64 must follow {_KEY_PREFIX}")
