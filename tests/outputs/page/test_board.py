import json
import math
import time
from types import SimpleNamespace

from streamsal.bus.journal import PAGE
from streamsal.bus.settings import BusSettings
from streamsal.events import Saliency, Stream
from streamsal.outputs.page import board, channel, history, monitor
from streamsal.pipeline.health import HealthTracker
from streamsal.status import Status


def stream(source, state="started", **fields):
    return Stream(source=source, time=0, decided=0, state=state, width=64, **fields), time.time()


def saliency(source, at):
    curves = dict.fromkeys(("audio", "visual", "text", "fused"), 0)
    return Saliency(source=source, time=at, decided=at, **curves), time.time()


def test_it_tells_each_event_once_and_forgets_the_oldest(monkeypatch):
    monkeypatch.setattr(history, "MAX_EVENTS", 10)
    shown = board.Board()

    def advance(times, cursor):
        shown.add(shown.histories, [saliency("", at) for at in times])
        news = json.loads(shown.news("", cursor))
        return news, [event["time"] for event in news["events"]]

    shown.add(shown.histories, [stream("")])
    news, _ = advance([1, 2], "")
    news, times = advance([3, 4], news["cursor"])
    assert (news["fresh"], times) == (False, [3, 4])
    news, times = advance(range(5, 100), news["cursor"])
    assert (news["fresh"], news["begin"], times[1:]) == (True, 90, [*range(90, 100)])
    assert news["events"][0]["width"] == 64


def test_it_holds_a_bounded_number_of_channels():
    shown = board.Board()
    for number in range(board.MAX_CHANNELS + 50):
        shown.add(shown.histories, [saliency("steady", number), stream(f"passing {number}")])
    names = [channel["name"] for channel in json.loads(shown.news("", ""))["channels"]]
    assert len(names) == board.MAX_CHANNELS
    assert "steady" in names


def test_an_end_is_a_fault_for_a_feed_and_not_for_a_file():
    shown = board.Board()
    for name in ("feed", "file"):
        shown.add(shown.histories, [stream(name, live=name == "feed"), stream(name, "ended")])
    shown.set_health(dict.fromkeys(("feed", "file"), Status(ended=True)), time.monotonic())
    channels = json.loads(shown.news("", ""))["channels"]
    assert [[*channel["faults"]] for channel in channels] == [["ended"], []]


def test_the_past_is_not_shown_until_it_has_all_been_read(monkeypatch, tmp_path):
    shown, counts = board.Board(), []

    def pages(client, back):
        for size in (PAGE, PAGE, 1) if back else ():
            yield [saliency("a", 0)] * size
            counts.append(len(json.loads(shown.news("a", ""))["events"]))

    monkeypatch.setattr(monitor, "_pages", pages)
    monitor._follow(shown, SimpleNamespace(endpoint=f"ipc://{tmp_path}/e"), BusSettings())
    assert counts == [0, 0, 2 * PAGE + 1]


def card(shown, status):
    shown.set_health({"a": status}, time.monotonic())
    return json.loads(shown.news("", ""))["channels"][0]


def test_a_lack_of_sound_shows_though_the_start_was_never_seen():
    health, shown = HealthTracker(), board.Board()
    for state, kind in [("started", "video"), ("format", "audio")]:
        health.note_event(stream("a", state, tracks=[{"kind": kind, "used": True}])[0])
        assert card(shown, health.status)["mute"] == (kind == "video")


def test_lost_frames_are_a_fault_for_a_while(monkeypatch):
    shown, clock = board.Board(), SimpleNamespace(monotonic=lambda: now)
    monkeypatch.setattr(channel, "time", clock)
    faults = []
    for now, damaged, dropped in [(0, 7, 7), (1, 8, 7), (2, 8, 8), (9, 8, 8)]:
        status = Status(now=now, connected=True, frames=9, damaged=damaged, dropped=dropped)
        faults.append([*card(shown, status)["faults"]])
    assert faults == [[], ["damaged"], ["shedding"], []]


def test_channels_that_have_gone_give_up_their_share_of_pictures(monkeypatch):
    monkeypatch.setattr(board, "MAX_PICTURES", 12)
    shown, times = board.Board(), range(10, 200, 10)
    for name in "abc":
        shown.add(shown.histories, [stream(name)])
        for now in times:
            shown.set_health({name: Status(now=now, connected=True, preview=b"p")}, math.inf)
    assert sum(bool(shown.picture(name, now)) for name in "abc" for now in times) == 12
