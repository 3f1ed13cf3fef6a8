"""Feeds the live page from an engine, as an ordinary subscriber."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import chain, repeat

from streamsal.bus.client import Client
from streamsal.bus.follower import Follower
from streamsal.bus.journal import PAGE
from streamsal.bus.settings import BusSettings
from streamsal.bus.subscriber import statuses
from streamsal.bus.wire import EventsRequest
from streamsal.errors import StreamsalError
from streamsal.events import Event
from streamsal.outputs.page.board import Board, Histories
from streamsal.outputs.page.server import PageServer

log = logging.getLogger(__name__)

_HEALTH_SECONDS = 0.5
_PAST_SECONDS = 2 * 3600  # About as much as a history holds.


def monitor(endpoint: str, host: str, port: int, bus: BusSettings) -> None:
    """Serve the page until interrupted. It outlasts the engine, and picks up its next run."""
    board = Board()
    stopped = threading.Event()

    def watch_health() -> None:
        while not stopped.wait(_HEALTH_SECONDS):
            with suppress(StreamsalError):  # The board lets old health lapse.
                asked = time.monotonic()
                board.set_health(statuses(endpoint, bus), asked)

    with closing(Client(endpoint, bus)) as client, PageServer(board, host, port) as server:
        for work in (server.serve_forever, watch_health):
            threading.Thread(target=work, daemon=True).start()
        try:
            log.info("the live page is at %s", server.url)
            _follow(board, client, bus)
        finally:
            stopped.set()
            server.shutdown()


def _follow(board: Board, client: Client, bus: BusSettings) -> None:
    """The past is read out of sight, so that it never plays as if it were live."""
    pages = _pages(client, _PAST_SECONDS)
    whole: Histories = {}
    with ExitStack() as meanwhile:
        for number, page in enumerate(pages):
            board.add(whole, page)
            if len(page) < PAGE:
                break
            if not number:
                meanwhile.enter_context(_showing_the_present(board, client.endpoint, bus))
    board.show(whole)
    for page in pages:
        board.add(whole, page)


@contextmanager
def _showing_the_present(board: Board, endpoint: str, bus: BusSettings) -> Iterator[None]:
    def follow() -> None:
        with suppress(StreamsalError):  # The reader of the past meets the same, and tells of it.
            for page in _pages(client, 0):
                board.add(board.histories, page)

    with closing(Client(endpoint, bus)) as client:
        (thread := threading.Thread(target=follow, daemon=True)).start()
        try:
            yield
        finally:
            client.interrupt()
            thread.join()


def _pages(client: Client, back: float) -> Iterator[list[tuple[Event, float]]]:
    follower = Follower(client, EventsRequest(), None, from_now=True, back=back)
    for events in follower.pages():
        yield list(zip(events, chain(follower.stored, repeat(time.time())), strict=False))
