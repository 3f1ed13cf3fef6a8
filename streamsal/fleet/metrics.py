"""Prometheus metrics, and health and readiness checks, over HTTP."""

import json
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import unquote

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from streamsal.errors import StreamsalError
from streamsal.fleet.supervisor import Supervisor

_HUNG_SECONDS = 10.0
_TEXT = "text/plain; version=0.0.4; charset=utf-8"
_PER_CHANNEL: list[tuple[Any, str, str, Any]] = [
    (GaugeMetricFamily, "channel_up", "1 while its feed is analysed", lambda c: c.state == "up"),
    (GaugeMetricFamily, "channel_ended", "1 once its source has ended", lambda c: c.ended),
    (GaugeMetricFamily, "delay_seconds", "From arrival to decision", lambda c: c.status.delay),
    (GaugeMetricFamily, "queue_depth", "Ticks that wait for analysis", lambda c: c.status.queue),
    (CounterMetricFamily, "frames", "Frames decoded", lambda c: c.status.frames),
    (CounterMetricFamily, "dropped_frames", "Frames shed in overload", lambda c: c.status.dropped),
    (CounterMetricFamily, "damaged_frames", "Frames with damage", lambda c: c.status.damaged),
    (CounterMetricFamily, "reconnections", "Returns of the feed", lambda c: c.status.reconnections),
    (CounterMetricFamily, "restarts", "Failures of the channel", lambda c: c.restarts),
]


class _Metrics:
    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor

    def collect(self) -> Iterator[Metric]:
        channels = self._supervisor.channels.copy()
        for kind, name, meaning, read in _PER_CHANNEL:
            family = kind(f"streamsal_{name}", meaning, labels=["channel"])
            for channel in channels.values():
                family.add_metric([channel.name], float(read(channel)))
            yield family
        meaning = "For how long it has now been black, silent or frozen"
        signals = GaugeMetricFamily("streamsal_signal_seconds", meaning, labels=["channel", "kind"])
        for channel in channels.values():
            for kind, seconds in channel.status.signals.items():
                signals.add_metric([channel.name, kind], seconds)
        yield signals
        events = CounterMetricFamily("streamsal_events", "Events sent", labels=["channel", "type"])
        for channel in channels.values():
            for kind, count in dict(channel.events).items():
                events.add_metric([channel.name, kind], count)
        yield events
        failing = bool(self._supervisor.hub.journal_error)
        yield GaugeMetricFamily(
            "streamsal_journal_failing", "1 while it cannot be written", failing
        )


def _page(supervisor: Supervisor, path: str) -> tuple[int, str, bytes]:
    if path == "/metrics":
        registry = CollectorRegistry()
        registry.register(_Metrics(supervisor))
        ProcessCollector(registry=registry)
        return 200, _TEXT, generate_latest(registry)
    states = {name: channel.state for name, channel in supervisor.channels.copy().items()}
    good = time.monotonic() - supervisor.last_round < _HUNG_SECONDS
    if path == "/readyz":  # One bad feed must not take the others out of service.
        good &= "up" in states.values() or set(states.values()) <= {"ended"}
    elif path.startswith("/readyz/") and (name := path.removeprefix("/readyz/")) in states:
        states = {name: states[name]}
        good &= states[name] == "up"
    elif path != "/healthz":
        return 404, _TEXT, b"See /metrics, /healthz, /readyz and /readyz/CHANNEL\n"
    body = json.dumps({"ok": good, "channels": states}) + "\n"
    return 200 if good else 503, "application/json", body.encode()


@contextmanager
def serve_metrics(ip: str, port: int, supervisor: Supervisor) -> Iterator[str]:
    """Yields the address that was bound."""

    class Handler(BaseHTTPRequestHandler):
        timeout = 5

        def do_GET(self) -> None:
            status, kind, body = _page(supervisor, unquote(self.path.partition("?")[0]))
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: Any) -> None:
            pass

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in ip else socket.AF_INET

        def handle_error(self, *_: Any) -> None:
            """A client that hangs up is no news."""

    try:
        server = Server((ip, port), Handler)
    except OSError as error:
        raise StreamsalError(f"cannot serve metrics on {ip}:{port}: {error.strerror}") from None
    with server:
        threading.Thread(target=server.serve_forever, args=[0.1], daemon=True).start()
        try:
            yield f"{ip}:{server.server_port}"
        finally:
            server.shutdown()
