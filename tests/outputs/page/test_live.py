import http.client
import json
import re
import socket
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from streamsal.bus.hub import Hub
from streamsal.bus.settings import BusSettings
from streamsal.events import Custom, Saliency, Shot, Signal, Stream
from streamsal.outputs.page import board
from streamsal.status import Status

HOSTILE = "<img src=x> & news"


def started(source, run=""):
    return Stream(source=source, run=run, time=0, decided=0, state="started", width=64, height=36)


def cut(source, time, run=""):
    times = dict.fromkeys(("time", "decided", "start", "end"), time)
    return Shot(source=source, run=run, **times, transition="cut", confidence=0.9)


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


def test_channels_events_and_health_appear_as_they_come(page, monitor, endpoint, jpeg):
    page.goto(monitor)
    expect(page.locator("#notice")).to_have_text("Waiting for the engine.")
    with Hub(endpoint, None, BusSettings(linger=0)) as hub:
        for name in (HOSTILE, "sport"):
            hub.emit(started(name))
        hub.emit(cut("sport", 3))
        hub.emit(cut(HOSTILE, 1))
        hub.report(HOSTILE, Status(now=2, connected=False))
        hub.report("sport", Status(now=4, connected=True, delay=0.12, preview=jpeg(0, 0, 255)))
        expect(page.locator("#channels button")).to_have_text(
            [f"{HOSTILE}no input", "sportlive · 0.12 s delay"]
        )
        expect(page.locator("h1")).to_have_text(HOSTILE)
        page.get_by_role("button", name="sport").click()
        expect(page.locator("#still")).to_have_js_property("naturalWidth", 160)
        hub.emit(cut("sport", 5))
        expect(page.locator("#events li")).to_contain_text(["0:05.00", "0:03.00"])
        expect(page.locator("#clock")).to_have_text("0:05.00")
    expect(page.locator("#notice")).to_have_text("The engine does not answer.")
    with Hub(endpoint, None, BusSettings(linger=0)) as hub:
        hub.emit(started("sport"))
        hub.emit(cut("sport", 2))
        expect(page.locator("#events li")).to_have_count(2)
        expect(page.locator("#events li").first).to_contain_text("0:02.00")


def test_unknown_types_and_kinds_are_listed_and_break_nothing(page, monitor, endpoint):
    page.goto(monitor)
    common = {"source": "news", "time": 1, "decided": 1}
    with Hub(endpoint, None, BusSettings(linger=0)) as hub:
        hub.emit(started("news"))
        hub.emit(Signal(kind="bars", state="start", **common))
        hub.emit(Custom(name="logo.seen", fields={"end": "left"}, **common))
        hub.emit(cut("news", 3))
        expect(page.locator("#events li")).to_contain_text(["cut", "logo.seen", "bars starts"])
        expect(page.locator("#clock")).to_have_text("0:03.00")


def test_a_real_run_shows_its_picture(page, monitor, endpoint, launch, demo_video):
    with launch(
        "run", demo_video, "--only", "shots", "--realtime", "--publish", endpoint
    ) as engine:
        page.goto(monitor)
        expect(page.locator("#health")).to_contain_text("live")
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


def test_the_board_tells_each_event_once_and_forgets_the_oldest(monkeypatch):
    monkeypatch.setattr(board, "MAX_EVENTS", 10)
    shown = board.Board()

    def advance(times, cursor):
        for time in times:
            shown.add(Saliency(time=time, decided=time, audio=0, visual=0, text=0, fused=0))
        news = json.loads(shown.news("", cursor))
        return news, [event["time"] for event in news["events"]]

    shown.add(started(""))
    news, _ = advance([1, 2], "")
    news, times = advance([3, 4], news["cursor"])
    assert (news["fresh"], times) == (False, [3, 4])
    news, times = advance(range(5, 100), news["cursor"])
    assert (news["fresh"], news["begin"], times[:10]) == (True, 90, [*range(90, 100)])
    assert news["events"][10]["width"] == 64


def test_the_board_holds_a_bounded_number_of_channels():
    shown = board.Board()
    for number in range(board.MAX_CHANNELS + 50):
        shown.add(cut("steady", number))
        shown.add(started(f"passing {number}"))
    names = [channel["name"] for channel in json.loads(shown.news("", ""))["channels"]]
    assert len(names) == board.MAX_CHANNELS
    assert "steady" in names
