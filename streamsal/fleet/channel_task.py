"""The task of one channel: it runs a worker, wherever it is placed, and relays its reports."""

from contextlib import closing

import zmq

from streamsal.bus import sockets
from streamsal.bus.settings import BusSettings
from streamsal.errors import StreamsalError
from streamsal.fleet.messages import DISMISSED, LOST_SECONDS, STOP, Hello, decode, encode
from streamsal.fleet.process import Worker

_POLL_SECONDS = 0.1
# ZeroMQ drops a connection that is silent for a third of the deadline, and a send then waits the
# rest. So a worker that has lost `serve` ends when `serve` gives it up, and no channel runs twice.
_THIRD = int(1000 * LOST_SECONDS / 3)
_OPTIONS = {
    "heartbeat_ivl": _THIRD // 5,
    "heartbeat_timeout": _THIRD,
    "immediate": 1,
    "sndtimeo": 2 * _THIRD - _THIRD // 5,
    "rcvtimeo": 3 * _THIRD,
    "linger": _THIRD,
}


def run_channel(collector: str, ticket: str, bus: bytes) -> None:
    """The job comes from the collector, so that no secret of a source passes through Dask."""
    settings = decode(bus, BusSettings)
    with sockets.connect(
        zmq.Context.instance(), zmq.DEALER, collector, settings, **_OPTIONS
    ) as socket:
        try:
            socket.send(encode(Hello(ticket)))
            job = _command(socket)
            with closing(Worker()) as worker:
                worker.start(job)
                _relay(worker, socket)
        except zmq.Again:
            raise StreamsalError(f"its worker cannot reach serve at {collector}") from None


def _relay(worker: Worker, socket: zmq.Socket) -> None:
    report = None
    while not (report and report.done):
        if socket.poll(0) and _command(socket) == STOP:
            worker.stop()
        if report := worker.receive(_POLL_SECONDS):
            socket.send(encode(report))


def _command(socket: zmq.Socket) -> bytes:
    if (command := socket.recv()) == DISMISSED:
        raise StreamsalError("its worker was lost")
    return command
