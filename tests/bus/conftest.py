import itertools
import time

import pytest
import zmq

from streamsal.bus.hub import Hub
from streamsal.bus.settings import BusSettings
from streamsal.events import Custom, Scene, Shot, Signal, Stream


class Feed:
    """Makes the events of one source."""

    def __init__(self, source="news"):
        self.source = source
        self._clock = itertools.count()

    def _fields(self):
        now = float(next(self._clock))
        return {"source": self.source, "time": now, "decided": now}

    def stream(self, state):
        return Stream(state=state, **self._fields())

    def middle(self, count):
        """Shots, with a scene as every tenth event."""
        return [
            Shot(transition="cut", start=0, end=0, confidence=1, **self._fields())
            if index % 10
            else Scene(shot=index, confidence=1, **self._fields())
            for index in range(count)
        ]

    def unknown(self):
        """What a plugin, or a later version, may send."""
        return [
            Custom(name="logo.seen", fields={"corner": "left"}, **self._fields()),
            Custom(name="applause", **self._fields()),
            Signal(kind="bars", state="flickers", **self._fields()),
            self.stream("paused"),
        ]

    def whole(self, count):
        return [self.stream("started"), *self.middle(count), self.stream("ended")]


@pytest.fixture
def feed():
    return Feed


@pytest.fixture
def endpoint(port):
    return f"tcp://127.0.0.1:{port()}"


@pytest.fixture
def hub(endpoint):
    """Opens hubs on `endpoint`, and closes any that are left open."""
    opened = []

    def open_hub(journal=None, **settings):
        opened.append(Hub(endpoint, journal and str(journal), BusSettings(**settings)))
        return opened[-1]

    yield open_hub
    for each in opened:
        each.close()


@pytest.fixture
def context():
    context = zmq.Context()
    context.rcvtimeo = 30_000
    yield context
    context.destroy(linger=0)


@pytest.fixture
def until():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait
