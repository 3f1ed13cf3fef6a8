"""Serves the live page from a board."""

import ipaddress
import socketserver
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qsl

from streamsal.errors import StreamsalError
from streamsal.outputs.page.board import Board
from streamsal.outputs.page.document import render


class PageServer(socketserver.ThreadingTCPServer):
    """Unlike `http.server`'s, this server does not look its own name up, which can stall."""

    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # There it would take a port that is in use.
    request_queue_size = 64

    def __init__(self, board: Board, host: str, port: int) -> None:
        self.board = board
        self.page = render("live", "Monitor")
        try:
            super().__init__((host, port), _Handler)
        except OSError as error:
            raise StreamsalError(f"cannot serve on {host}:{port}: {error.strerror}") from None
        address, port = self.socket.getsockname()
        self.url = f"http://{host}:{port}/"
        # On loopback, another name means that some web site has pointed its own at this port.
        local = ipaddress.ip_address(address).is_loopback
        self.names = {host.lower(), address, "localhost"} if local else None

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # A closed tab is not a fault.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    timeout = 10

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        fields = dict(parse_qsl(query))
        source, board, names = fields.get("source", ""), self.server.board, self.server.names
        if names and self.headers.get("Host", "").partition(":")[0].lower() not in names:
            self.send_error(HTTPStatus.FORBIDDEN, "Open this page as localhost")
        elif path == "/":
            self._send("text/html; charset=utf-8", self.server.page)
        elif path == "/news":
            self._send("application/json", board.news(source, fields.get("cursor", "")))
        elif path == "/preview" and (preview := board.picture(source, _time(fields.get("at")))):
            self._send("image/jpeg", preview)
        else:
            self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: Any) -> None:
        """Pages ask twice a second, so requests are not logged."""

    def _send(self, kind: str, body: bytes) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        self.wfile.write(body)


def _time(text: str | None) -> float | None:
    try:
        return float(text or "")
    except ValueError:
        return None
