"""Live playlists. Each step of a script waits for the reader, so no test depends on speed."""

import threading
import time

import pytest

from streamsal.ingest.hls import window
from streamsal.ingest.hls.playlist import parse_playlist
from tests.ingest.servers import failing, follow, states, web_server
from tests.support import of, times


def listing(numbers, first=None, end=False, name="v", tags=None):
    numbers = list(numbers)
    lines = ["#EXTM3U", f"#EXT-X-MEDIA-SEQUENCE:{numbers[0] if first is None else first}"]
    lines += [f"{(tags or {}).get(at, '')}\n#EXTINF:1,\n{name}{at}" for at in numbers]
    return "\n".join([*lines, "#EXT-X-ENDLIST" * end]).encode()


@pytest.fixture(scope="module")
def segments(package):
    return package(seconds=1)


def run(pages, before, after, path="/v.m3u8", **settings):
    """Events of a server that has the pages `before` until a gap, and then those `after`."""
    pages = pages | before

    def recover(events):
        if of(events, "gap"):
            pages.update(after)

    with web_server(pages) as site:
        return follow(f"{site}{path}", recover, input={"timeout": 1}, **settings)


def first_then(first, later):
    answers = [first]
    return lambda _: answers.pop() if answers else later


@pytest.mark.parametrize("fault", ["away", "frozen", "failing"])
def test_a_server_that_still_has_the_segments_loses_nothing(segments, clean, fault):
    later = {"away": 503, "frozen": listing(range(3)), "failing": listing(range(6))}[fault]
    before = {"/v.m3u8": first_then(listing(range(3)), later)}
    before |= {f"/v{at}": 503 for at in range(3, 16)}
    events = run(segments, before, segments | {"/v.m3u8": listing(range(16), end=True)})
    assert [state for state in states(events) if state != "dropped"] == [
        *("started", "gap", "reconnected", "ended")
    ]
    assert (times(events), events[-1]["frames"], events[0]["live"]) == (times(clean), 400, True)


def test_segments_that_left_the_window_move_time_on(segments, clean):
    after = {"/v.m3u8": listing(range(6, 16), end=True)}
    events = run(segments, {"/v.m3u8": listing(range(3))}, after, only="shots,signals")
    assert len(of(events, "gap")) == 1 and not of(events, "signal")
    kept = [(shot["time"], shot["frame"]) for shot in of(clean, "shot") if shot["time"] > 6]
    assert [(shot["time"], shot["frame"]) for shot in of(events, "shot")] == kept


def test_late_frames_are_counted_from_the_end_of_an_outage(segments):
    pages = segments | {"/v.m3u8": listing(range(3))}

    def step(events):
        if 7 in times(events, "saliency"):
            pages["/v.m3u8"] = listing(range(5, 16), end=True)

    with web_server(pages) as site:
        events = follow(f"{site}/v.m3u8", step, only="saliency", input={"timeout": 1})
    late = of(events, "dropped")[0]
    assert late["duration"] == pytest.approx(late["frames"] / 25, abs=0.05)


def test_a_feed_does_not_wait_four_times_for_a_segment_that_hangs(segments):
    over, requests = threading.Event(), []
    pages = segments | {"/v4": lambda _: over.wait(100) and 404}
    pages["/v.m3u8"] = first_then(listing(range(3)), listing(range(16)))
    with web_server(pages, requests) as site:
        follow(f"{site}/v.m3u8", lambda events: len(times(events)) > 1, input={"timeout": 1})
        over.set()
    paths = [path for path, _ in requests]
    assert paths[: paths.index("/v15")].count("/v4") == 1


def test_one_lost_segment_and_the_end_of_the_list(segments, clean):
    pages = segments | {"/v4": 404}
    pages["/v.m3u8"] = first_then(listing(range(3)), listing(range(16), end=True))
    with web_server(pages) as site:
        events = follow(f"{site}/v.m3u8", lambda _: False, input={"timeout": 60})
    assert [(gap["time"], gap["duration"]) for gap in of(events, "gap")] == [(4, 1)]
    assert times(events) == times(clean)


def test_dates_and_cues_across_reloads(segments):
    tags = {0: "#EXT-X-PROGRAM-DATE-TIME:2026-01-01T00:00:00Z", 2: "#EXT-X-CUE-OUT:9"}
    lists = [listing(range(stop), end=stop == 5, tags=tags) for stop in (5, 4, 3)]
    with web_server(segments | {"/v.m3u8": lambda _: lists.pop()}) as site:
        events = follow(f"{site}/v.m3u8", lambda _: False, only=None, input={"timeout": 60})
    assert (times(events, "cue"), of(events, "gap")) == ([2], [])
    assert of(events, "shot")[0]["wall"] == 1767225603.6


def test_an_encoder_that_restarts_moves_time_on_by_the_wall(segments, clean):
    pages, began, away = segments | {"/v.m3u8": listing(range(3), first=50)}, time.monotonic(), []

    def restart():
        away.append(time.monotonic() - began)
        pages["/v.m3u8"] = listing([6], first=0, end=True)

    def step(events):
        if events[-1].get("state") == "gap":
            threading.Timer(2, restart).start()

    with web_server(pages) as site:
        events = follow(f"{site}/v.m3u8", step, input={"timeout": 1})
    assert states(events)[:3] == ["started", "gap", "reconnected"]
    assert 2 < of(events, "reconnected")[0]["duration"] < away[0] + 2
    assert times(events) == [pytest.approx(times(events, "reconnected")[0] + 0.4, abs=0.05)]


def test_another_variant_is_taken_when_the_chosen_one_dies(segments, clean):
    ladder = [f"#EXT-X-STREAM-INF:BANDWIDTH={2 - at}\n{name}.m3u8" for at, name in enumerate("vw")]
    pages = segments | {"/all.m3u8": "\n".join(["#EXTM3U", *ladder]).encode()}
    pages |= {"/v.m3u8": listing(range(3)), "/w.m3u8": listing(range(16), end=True)}
    events = run(pages, {}, {}, "/all.m3u8")
    assert (times(events), of(events, "format")[0]["program"]) == (times(clean), 1)


def test_a_running_feed_outlasts_a_refusal(segments, clean, caplog):
    pages = segments | {"/v.m3u8": first_then(listing(range(3)), 403)}

    def step(events):
        if events[-1].get("state") == "gap":  # Outlast the next look at the master playlist too.
            pages["/v.m3u8"] = failing(listing(range(16), end=True), *[403] * 8)

    with web_server(pages) as site:
        events = follow(f"{site}/v.m3u8", step, input={"timeout": 1})
    assert "403" in of(events, "gap")[0]["reason"] and "403" in caplog.text
    assert (times(events), events[-1]["frames"]) == (times(clean), 400)


def test_a_live_playlist_is_awaited_until_it_has_a_segment(segments):
    pages = segments | {"/v.m3u8": listing([0]), "/v0": failing(segments["/v0"], *[404] * 14)}
    with web_server(pages) as site:
        events = follow(f"{site}/v.m3u8", lambda _: True, input={"timeout": 0.5})
    assert events[0]["live"]


def test_a_sound_rendition_that_freezes_is_missing_and_not_silent(package, clean):
    pages = package("-an", seconds=1) | package("-vn", "s", seconds=1)
    pages["/all.m3u8"] = (
        b'#EXTM3U\n#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="s",NAME="a",URI="s.m3u8"\n'
        b'#EXT-X-STREAM-INF:BANDWIDTH=1,AUDIO="s"\nv.m3u8'
    )
    pages["/v.m3u8"] = first_then(listing(range(3)), listing(range(16), end=True))
    pages["/s.m3u8"] = listing(range(3), name="s")
    with web_server(pages) as site:
        events = follow(f"{site}/all.m3u8", lambda _: False, only="shots,signals")
    assert (times(events), of(events, "signal")) == (times(clean), [])


@pytest.mark.parametrize(
    ("passed", "numbers", "new", "lost"),
    [
        (1, range(98, 104), [103], None),
        (30, range(100, 133), range(103, 133), None),  # The server was away.
        (30, range(130, 133), range(130, 133), 27),
        (30, range(101, 104), [103], 29),  # The encoder paused.
        (30, range(2), range(2), 28),
        (30, range(9000, 9002), range(9000, 9002), 28),
        (2, range(20), range(17, 20), 0),  # Another origin, with a full window.
        (1, range(99, 102), [], None),  # A cache's old copy.
    ],
)
def test_the_time_that_a_reload_has_lost(monkeypatch, passed, numbers, new, lost):
    clock = type("Clock", (), {"now": 0, "monotonic": lambda self: self.now})()
    monkeypatch.setattr(window, "time", clock)
    seen = window.Window(timeout=5)
    assert len(seen.update(parse_playlist(listing(range(97, 103)), "http://host/"))) == 3
    clock.now = passed
    entries = seen.update(parse_playlist(listing(numbers), "http://host/"))
    assert [entry.segment.number for entry in entries] == list(new)
    assert [e.skip.seconds for e in entries if e.skip] == ([] if lost is None else [lost])
