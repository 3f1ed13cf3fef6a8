"""`serve` from start to stop: its sockets, its signals, and reloading the channels file."""

import logging
import signal
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack

import zmq

from streamsal.bus import sockets
from streamsal.bus.hub import Hub
from streamsal.errors import StreamsalError
from streamsal.fleet.cluster import open_executor
from streamsal.fleet.config import MAX_CHANNELS, Config, ServeSettings
from streamsal.fleet.metrics import serve_metrics
from streamsal.fleet.supervisor import STOP_SECONDS, Supervisor

log = logging.getLogger(__name__)


def serve(read: Callable[[], Config], scheduler: str | None) -> None:
    """Run the channels until SIGINT or SIGTERM. SIGHUP reads them again."""
    signals: deque[int] = deque()
    signal.signal(signal.SIGHUP, lambda number, _: signals.append(number))
    config = read()
    settings = config.server
    with ExitStack() as stack:
        address = (settings.collect or "tcp://127.0.0.1:*") if scheduler else "inproc://collect"
        hub = stack.enter_context(Hub(settings.publish, settings.journal, settings.bus))
        # Room for every channel twice: one that was given up may take a moment to go.
        executor = stack.enter_context(open_executor(scheduler, 2 * MAX_CHANNELS))
        collector = stack.enter_context(
            sockets.bind(zmq.Context.instance(), zmq.ROUTER, address, settings.bus, rcvhwm=4)
        )
        supervisor = Supervisor(settings, hub, collector, executor)
        stack.callback(supervisor.dismiss_all)
        supervisor.want(config.channels)
        if settings.metrics:
            metrics = serve_metrics(*settings.metrics_address(), supervisor)
            log.info("metrics and health on %s", stack.enter_context(metrics))
        for stop in signal.SIGINT, signal.SIGTERM:
            before = signal.signal(stop, lambda number, _: signals.append(number))
            stack.callback(signal.signal, stop, before)
        log.info("serving %d channels on %s", len(config.channels), hub.endpoint or "no endpoint")
        while not signals or signals[0] == signal.SIGHUP:
            if signals and signals[0] == signal.SIGHUP:
                signals.popleft()
                _reload(read, settings, supervisor)
            supervisor.step()
        log.info("stopping")
        supervisor.want({})
        deadline = time.monotonic() + 2 * STOP_SECONDS  # For the channels, and then their sinks.
        # A second signal does not wait.
        while supervisor.is_busy and len(signals) == 1 and time.monotonic() < deadline:
            supervisor.step()


def _reload(read: Callable[[], Config], running: ServeSettings, supervisor: Supervisor) -> None:
    try:
        config = read()
    except StreamsalError as error:
        log.error("not reloaded, and nothing has changed: %s", error)
        return
    for key in running.__struct_fields__:
        if getattr(config.server, key) != getattr(running, key):
            log.warning("%s has changed, which takes a restart", key)
    supervisor.want(config.channels)
    log.info("reloaded: %d channels", len(config.channels))
