import http.client
import re
import signal
import socket
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from streamsal.bus.hub import Hub
from streamsal.bus.keys import make_keys
from streamsal.bus.settings import BusSettings
from streamsal.events import Cue, Custom, Shot, Signal, Stream
from streamsal.outputs.page import board, channel, history
from streamsal.outputs.page.server import PageServer
from streamsal.status import Status

HOSTILE = "<img src=x> & news"
NOON = 1_800_000_000 - 5400  # In the browser's time zone.
SOUND = {"black": 0, "silence": 0, "freeze": 0}


def started(source, **fields):
    fields = {"live": True, "width": 64, "height": 36} | fields
    return Stream(source=source, time=0, decided=0, state="started", **fields)


def cut(source, time, **fields):
    times = dict.fromkeys(("time", "decided", "start", "end"), time)
    return Shot(source=source, **times, transition="cut", confidence=0.9, **fields)


def well(now=1, preview=None, **signals):
    return Status(now=now, connected=True, delay=0.12, signals=SOUND | signals, preview=preview)


class Wall:
    """A board whose clock stands still until it is set, and the address of its page."""

    def __init__(self, monkeypatch):
        self.board, self.now = board.Board(), 0
        clock = SimpleNamespace(monotonic=lambda: self.now, time=lambda: NOON + self.now)
        for module in (board, channel, history):
            monkeypatch.setattr(module, "time", clock)

    def emit(self, *events):
        self.board.add(self.board.histories, [(event, NOON + self.now) for event in events])

    def report(self, now, **statuses):
        self.now = now
        self.board.set_health(statuses, now)


@pytest.fixture
def wall(monkeypatch):
    wall = Wall(monkeypatch)
    with PageServer(wall.board, "127.0.0.1", 0) as server:
        wall.url = server.url
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield wall
        server.shutdown()


@contextmanager
def reporting(hub, **statuses):
    """Health lapses unless it is repeated."""

    def repeat():
        while not stopped.wait(0.2):
            for name, status in statuses.items():
                hub.report(name, status)

    stopped = threading.Event()
    (thread := threading.Thread(target=repeat)).start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


@pytest.fixture
def endpoint(tmp_path_factory):
    return f"ipc://{tmp_path_factory.mktemp('bus')}/e"


@pytest.fixture
def monitor(endpoint, launch):
    """The command, started before any engine. It must end cleanly when told to."""
    with launch("monitor", endpoint, "--port", 0, text=True) as process:
        yield process.stderr.readline().split()[-1]
        process.terminate()
        assert "Traceback" not in process.stderr.read()
        assert process.wait() == 0


def test_faults_show_with_their_lengths_and_come_first(page, wall):
    wall.emit(*map(started, ["a", "b", "c", "d", HOSTILE]))
    blind = Status(connected=True)
    wall.report(40, a=well(black=2), b=well(silence=31, black=65), c=blind, **{HOSTILE: well()})
    wall.report(41, d=Status(connected=True, delay=30, signals=SOUND))
    page.goto(wall.url)
    cards = ["bblack 1:05, silence 0:31", "dlate", f"{HOSTILE}live · 0.12 s", "alive · 0.12 s"]
    expect(page.locator("#channels button")).to_have_text([*cards, "clive, unchecked · 0.00 s"])
    expect(page).to_have_title("⚠ 2 in trouble · streamsal")
    expect(page.locator("h1")).to_have_text(HOSTILE)
    wall.report(42, d=well())
    expect(page).to_have_title("⚠ b: black 1:05, silence 0:31 · streamsal")
    wall.report(42, a=Status(connected=True, signals=SOUND, mute=True))
    expect(page.get_by_title("a", exact=True)).to_contain_text("live, no sound track")
    wall.now = 50  # The engine hangs.
    expect(page.locator("#channels .troubled")).to_have_count(5)
    expect(page.locator("#notice")).to_have_text("The engine does not answer.", use_inner_text=True)


def test_a_silence_older_than_the_history_fills_its_lane(page, wall, point, monkeypatch):
    monkeypatch.setattr(history, "MAX_EVENTS", 10)
    silence = Signal(source="a", time=1, decided=1, kind="silence", state="start")
    wall.emit(started("a"), silence, *(cut("a", time) for time in range(0, 9000, 100)))
    wall.report(9000, a=well(9000, silence=8999))
    page.goto(wall.url)
    expect(page.locator("#health")).to_contain_text("silence 2:29:59")
    x = point(NOON + 8950, 0)["x"]
    red, green, *_ = page.evaluate(f"[...lanes.getContext('2d').getImageData({x}, 285, 1, 1).data]")
    assert red > 2 * green


def test_history_outlasts_a_crash_and_shows_the_outage(page, painted, wall, point):
    wall.emit(started("a", run="1"), cut("a", 10, run="1"))
    wall.report(20, a=well(20))
    page.goto(wall.url)
    expect(page.locator("#clock")).to_have_text("12:00:20.00")
    wall.report(50, a=Status(now=20))
    expect(page.locator("#health")).to_contain_text("no input 0:30")
    expect(page.locator("#caption")).to_contain_text("Not live")
    painted("out 30.0 s")
    wall.now = 62
    wall.emit(started("a", run="2"), cut("a", 3, run="2"))
    wall.board.set_health({"a": well(100)}, 61)  # An answer from before the new run.
    expect(page.locator("#events li")).to_contain_text(
        ["12:01:05.00shot", "started", "reconnected after 42.0 s", "stopped", "12:00:10.00shot"]
    )
    expect(page.locator("#clock")).to_have_text("12:01:05.00")
    painted("out 42.0 s")
    page.click("#lanes", position=point(NOON + 40, 150))
    expect(page.locator("#place")).to_have_text("no input")


def test_looking_back_shows_the_picture_and_events_of_then(page, wall, point, jpeg, sees):
    wall.emit(started("a"), cut("a", 21), cut("a", 25))
    wall.report(26, a=well(26, jpeg(0, 255, 0)))
    wall.emit(*(cut("a", 40 + n / 10) for n in range(300)))
    wall.report(70, a=well(70, jpeg(0, 0, 255)))
    wall.emit(Cue(source="a", time=500, decided=70, command="splice_insert", scte35=""))
    page.goto(wall.url)
    expect(page.locator("#events li").first).to_contain_text("12:08:20.00cue")
    expect(page.locator("#clock")).to_have_text("12:01:10.00")
    sees("red")
    page.click("#lanes", position=point(NOON + 28, 150))
    sees("lime")
    expect(page.locator("#events [aria-current]")).to_contain_text("12:00:25.00")
    expect(page.locator("#events [aria-current]")).to_be_in_viewport()
    page.click("#lanes", position=point(NOON + 10.5, 150))
    expect(page.locator("#caption")).to_have_text("No picture is kept of 12:00:10")
    page.click("#follow")
    sees("red")


def test_the_address_chooses_the_channel_and_no_other(page, wall):
    wall.emit(started("a"), cut("a", 1), started("b"))
    wall.report(2, a=well(), b=well())
    page.goto(f"{wall.url}#source=c")
    expect(page.locator("#warning")).to_have_text("There is no channel named “c” yet.")
    expect(page.locator("#events li")).to_have_count(0)
    wall.emit(started("c"))
    expect(page.locator("#events li")).to_have_count(1)
    page.evaluate("location.hash = 'source=a'")
    expect(page.locator("#events li")).to_have_count(2)
    page.get_by_title("b", exact=True).click()
    expect(page.locator("h1")).to_have_text("b")
    page.go_back()
    expect(page.locator("h1")).to_have_text("a")


def test_unknown_types_and_kinds_are_listed_and_break_nothing(page, wall):
    common = {"source": "news", "time": 1, "decided": 1}
    wall.emit(
        started("news", live=False),
        Signal(kind="bars", state="start", **common),
        Custom(name="logo.seen", fields={"end": "left"}, **common),
        cut("news", 3),
    )
    page.goto(wall.url)
    expect(page.locator("#events li")).to_contain_text(["cut", "logo.seen", "bars starts"])
    expect(page.locator("#clock")).to_have_text("0:03.00")


def test_hundreds_of_channels_behind_keys(page, launch, endpoint, jpeg, tmp_path):
    (engine, secret), (_, ours) = make_keys(tmp_path, "e"), make_keys(tmp_path / "allowed", "m")
    bus = BusSettings(key=str(secret), allow=str(tmp_path / "allowed"), linger=0)
    keys = ("--set", f"bus.key={ours}", "--set", f"bus.server_key={engine}")
    statuses = {f"ch{n:03}": well(1, jpeg(0, 0, 255), black=60 * (n == 250)) for n in range(300)}
    pictures = set()
    page.on("request", lambda request: "preview" in request.url and pictures.add(request.url))
    with (
        Hub(endpoint, None, bus) as hub,
        reporting(hub, **statuses),
        launch("monitor", endpoint, "--port", 0, *keys, text=True) as process,
    ):
        page.goto(process.stderr.readline().split()[-1])
        expect(page.locator("#tally")).to_have_text("1 of 300 in trouble")
        expect(page.locator("#channels button").first).to_have_text("ch250black 1:00")
        expect(page.locator("#channels img").first).to_have_js_property("naturalWidth", 160)
        assert len(pictures) < 150
        page.fill("#find", "29")
        expect(page.locator("#channels button:visible")).to_have_count(13)
        process.send_signal(signal.SIGSTOP)
        expect(page.locator("#tally")).to_have_text("300 of 300 in trouble")
        expect(page).to_have_title("⚠ No monitor · streamsal")
        process.send_signal(signal.SIGCONT)
        expect(page.locator("#tally")).to_have_text("1 of 300 in trouble")


def test_a_restart_begins_at_the_present_and_keeps_the_past(page, monitor, endpoint, tmp_path):
    page.goto(monitor)
    expect(page.locator("#warning")).to_have_text("Waiting for the engine.")
    journal, bus, began = str(tmp_path / "journal"), BusSettings(linger=0), time.time() - 3000
    with Hub(None, journal, bus) as hub:
        hub.emit(started("a", wall=began))
        for second in range(1, 2000):
            hub.emit(cut("a", second))
        hub.emit(Stream(source="a", time=2000, decided=2000, state="ended"))
    with Hub(endpoint, journal, bus) as hub, reporting(hub, a=Status()):
        expect(page.locator("#counts")).to_contain_text("2000 shots")
        expect(page.locator("#health")).to_contain_text("no input")
        hub.emit(started("a", wall=began + 3000))
        expect(page.locator("#events")).to_contain_text("reconnected after 16:40")


def test_a_real_run_shows_its_picture(page, monitor, endpoint, launch, demo_video):
    with launch(
        "run", demo_video, "--only", "shots", "--realtime", "--publish", endpoint
    ) as engine:
        page.goto(monitor)
        expect(page.locator("#health")).to_contain_text(re.compile("live|shedding|late"))
        expect(page.locator("#still")).to_have_attribute("src", re.compile("preview"))
        engine.terminate()
        expect(page.locator("#health")).to_contain_text("ended")


def test_only_local_names_are_answered(monitor):
    def status(path, host):
        connection = http.client.HTTPConnection(urlsplit(monitor).netloc, timeout=30)
        connection.request("GET", path, headers={"Host": host})
        with connection.getresponse() as response:
            return response.status

    assert status("/news?cursor=nonsense", "localhost:1234") == 200
    assert status("/preview?source=none", "localhost") == 404
    assert status("/news", "other.example") == 403


def test_a_taken_port_gets_one_line(cli, endpoint):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("monitor", endpoint, "--port", taken.getsockname()[1])
    assert result.returncode == 1
    assert result.stderr.startswith("streamsal: cannot serve on 127.0.0.1:")
    assert result.stderr.count("\n") == 1
