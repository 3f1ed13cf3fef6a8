import json
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError

from streamsal.errors import UsageError
from streamsal.events import Scene
from streamsal.plugins import sink_makers

SECRET = "whsec_c2VjcmV0IGZvciB0aGUgdGVzdHMgb25seQ=="


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((dict(self.headers), body))
        self.server.called.set()
        self.server.open.wait(60)
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.requests, server.statuses = [], []
        server.called, server.open = threading.Event(), threading.Event()
        server.open.set()
        server.url = f"http://127.0.0.1:{server.server_port}/hook?token=hush"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.open.set()
        server.shutdown()


def sink(server, **settings):
    table = {"url": server.url, "secret": SECRET, "backoff": 0.001, **settings}
    return sink_makers({"webhook": table})[0]()


def send(hook, numbers):
    for seq in numbers:
        hook.send(Scene(seq=seq, time=seq, decided=seq, shot=seq, confidence=1))


def received(server):
    return [event["seq"] for _, body in server.requests for event in json.loads(body)["events"]]


def test_events_arrive_in_order_and_the_reference_library_verifies_them(server):
    send(hook := sink(server), range(2000))
    hook.close()
    assert received(server) == list(range(2000))
    for headers, body in server.requests:
        Verifier(SECRET).verify(body, headers)
    with pytest.raises(WebhookVerificationError):
        Verifier(SECRET).verify(body.replace(b"scene", b"shot"), headers)


@pytest.mark.parametrize("secret", ["correct horse", "pässword", "abcd1234"])
def test_a_plain_secret_is_verified_in_the_two_forms_that_the_manual_gives(server, secret):
    send(hook := sink(server, secret=secret), [0])
    hook.close()
    ((headers, body),) = server.requests
    for form in (secret.encode(), f"whsec_{b64encode(secret.encode()).decode()}"):
        assert Verifier(form).verify(body, headers)["events"][0]["seq"] == 0
    with pytest.raises((WebhookVerificationError, ValueError)):
        Verifier(secret).verify(body, headers)


def test_a_retry_keeps_its_id(server):
    server.statuses = [503, 429]
    send(hook := sink(server), [0])
    hook.close()
    assert received(server) == [0, 0, 0]
    assert len({headers["Webhook-Id"] for headers, _ in server.requests}) == 1


@pytest.mark.parametrize(("statuses", "tries"), [([500] * 3, 3), ([400], 1), ([302], 1)])
def test_it_gives_up_says_so_and_goes_on(server, caplog, statuses, tries):
    server.statuses = list(statuses)
    send(hook := sink(server, retries=2, batch=1), [0, 1])
    hook.close()
    assert received(server) == [0] * tries + [1]
    assert f"HTTP {statuses[0]}" in caplog.text and "1 of 2 events" in caplog.text
    assert "hush" not in caplog.text


def test_a_stalled_receiver_blocks_nothing_and_costs_the_oldest_events(server, caplog):
    server.open.clear()
    send(hook := sink(server, queue=5, timeout=60), [0])
    assert server.called.wait(60)
    send(hook, range(1, 100))
    server.open.set()
    hook.close()
    assert received(server) == [0, 95, 96, 97, 98, 99]
    assert caplog.text.count("queue is full") == 1


def test_closing_does_not_wait_for_ever(server, caplog):
    server.open.clear()
    send(hook := sink(server, linger=0.05), [0])
    hook.close()
    assert "1 of 1 events were not delivered" in caplog.text


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"secret": None}, "signed"),
        ({"secret": "whsec_"}, "base64"),
        ({"secret": "whsec_abcde"}, "base64"),
        ({"url": "ftp://x"}, "url"),
        ({"types": ["cut"]}, "'cut'"),
    ],
)
def test_bad_settings_are_named(server, monkeypatch, settings, cause):
    monkeypatch.delenv("STREAMSAL_WEBHOOK_SECRET", raising=False)
    with pytest.raises(UsageError, match=f"plugin 'webhook'.*{cause}"):
        sink(server, **settings)


def test_a_run_posts_the_chosen_types(server, cli, data, monkeypatch):
    monkeypatch.setenv("STREAMSAL_WEBHOOK_SECRET", SECRET)
    done = cli(
        *("run", data / "films/sol_levante.mp4", "--only", "shots"),
        *("--set", f"plugins.webhook.url={server.url}", "--set", 'plugins.webhook.types=["shot"]'),
    )
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert received(server) == [event["seq"] for event in events if event["type"] == "shot"] != []
