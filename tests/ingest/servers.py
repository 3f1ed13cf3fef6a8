"""Servers on loopback that a test scripts, and a reader of what they send."""

import http.server
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress

import streamsal
from tests.support import of


def follow(source, enough, **settings):
    """A feed's events until `enough` of them have come, and then to its end."""
    events = []
    with streamsal.analyze(source, **{"only": "shots"} | settings) as run:
        for event in run:
            events.append(event.to_dict())
            if enough(events):
                run.stop()
    return events


def until_failure(source, **settings):
    """The events of a source that must fail, and its message."""
    events = []
    try:
        for event in streamsal.analyze(source, **settings):
            events.append(event.to_dict())
    except streamsal.StreamsalError as error:
        assert "SECRET" not in f"{error} {events}"
        return events, str(error)
    raise AssertionError("it did not fail")


def states(events):
    return [event["state"] for event in of(events, "stream")]


@contextmanager
def tcp_server(serve):
    """Calls `serve(connection, number)` for each client in turn."""

    def accept():
        with suppress(OSError):
            for number in range(100_000):
                with listener.accept()[0] as connection, suppress(OSError):
                    serve(connection, number)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=accept, daemon=True)
        thread.start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        listener.shutdown(socket.SHUT_RDWR)


def files(folder):
    return {f"/{path.name}": path.read_bytes() for path in folder.iterdir()}


def failing(page, *statuses):
    """A page that first answers with these statuses."""
    answers = list(statuses)
    return lambda _: answers.pop(0) if answers else page


def self_signed(openssl, certificate):
    """A server's context for loopback, whose certificate is written to that path."""
    request = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={certificate.name} -addext"
    written = "-keyout", (key := f"{certificate}.key"), "-out", certificate
    command = [openssl, *request.split(), "subjectAltName=IP:127.0.0.1", *written]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls


@contextmanager
def web_server(pages, requests=None, tls=None):
    """A page is bytes, a status, a status with headers, or a function of the request's headers."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            if requests is not None:
                requests.append((path, self.headers))
            page = pages.get(path, 404)
            page = page(self.headers) if callable(page) else page
            body = page if isinstance(page, bytes) else b""
            status, headers = page if isinstance(page, tuple) else (200 if body else page, {})
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(OSError):
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http{'s' * bool(tls)}://user:SECRET@127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
