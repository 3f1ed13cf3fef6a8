import json
import time
from types import SimpleNamespace

from streamsal.bus.journal import PAGE
from streamsal.bus.settings import BusSettings
from streamsal.events import Saliency, Stream
from streamsal.outputs.page import board, history, monitor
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
