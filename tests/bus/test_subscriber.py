import asyncio
import os
import resource
import threading
import time
from contextlib import ExitStack
from itertools import islice
from unittest import mock

import pytest

from streamsal.bus import client, subscriber
from streamsal.bus.hub import Hub
from streamsal.bus.registry import Health, SourceRegistry
from streamsal.bus.settings import BusSettings
from streamsal.bus.subscriber import statuses, subscribe
from streamsal.errors import StreamsalError, UsageError
from streamsal.status import Status


def run(hub, events):
    with hub:
        return [hub.emit(event) for event in events]


def long_ago():
    """A subscriber's "now" errs on the early side, by the time that a heartbeat takes to come."""
    return mock.patch("time.time", return_value=time.time() - 3600)


def test_those_who_wait_get_all_of_the_shortest_run_whatever_their_filter(hub, endpoint, feed):
    everything = subscribe(endpoint, until_end=True)
    scenes = subscribe(endpoint, types="Scene", source="b", until_end=True)
    nothing = subscribe(endpoint, types=["cue"], until_end=True)
    engine = hub()
    engine.report("b", Status())  # Known, so that the end of `a` is not the end of all.
    sent = run(engine, feed("a").whole(1200) + feed("b").whole(30))
    assert list(everything) == sent
    assert list(scenes) == [e for e in sent if (e.type, e.source) == ("scene", "b")]
    assert list(nothing) == []
    assert everything.gaps == scenes.gaps == 0


def test_a_late_subscriber_chooses_where_to_begin(hub, endpoint, feed, until):
    events = feed().whole(20)
    with hub() as engine:
        with long_ago():
            sent = [engine.emit(event) for event in events[:10]]
        starts = [
            (0, {"from_start": True}),
            (4, {"from_seq": 4}),
            (5, {"from_seq": 5, "source": "news"}),
            (15, {"from_seq": 15, "source": "news"}),
            (7, {"after": sent[6]}),
            (10, {}),
        ]
        late = [(first, subscribe(endpoint, until_end=True, **start)) for first, start in starts]
        until(lambda: all(each.alive for _, each in late))
        sent += [engine.emit(event) for event in events[10:]]
    for first, each in late:
        assert list(each) == sent[first:]
        assert each.gaps == 0


def test_a_stalled_subscriber_holds_up_nobody_and_catches_up(hub, endpoint, feed, monkeypatch):
    monkeypatch.setattr(subscriber, "_READ_AHEAD", 10)
    stalled, prompt = (subscribe(endpoint, until_end=True) for _ in range(2))
    with hub(linger=0) as engine:
        sent = [engine.emit(event) for event in feed().whole(3000)]
        assert list(prompt) == sent
        assert list(stalled) == sent


def test_expired_events_are_reported_as_a_gap(hub, endpoint, feed, caplog):
    with hub(keep_events=50, linger=0) as engine:
        sent = [engine.emit(event) for event in feed().whole(500)]
        for options in {"after": sent[3]}, {"from_start": True, "types": "scene"}:
            late = subscribe(endpoint, until_end=True, **options)
            events = list(late)
            assert events == [
                e for e in sent[events[0].seq :] if e.type in options.get("types", e.type)
            ]
            assert late.gaps == 1
    assert "no longer kept" in caplog.text


def test_a_filtered_listener_is_told_only_of_its_own_losses(hub, endpoint, feed, caplog):
    news = feed()
    shots = [event for event in news.middle(500) if event.type == "shot"]
    events = [*news.unknown(), *news.middle(1), *shots, news.stream("ended")]
    with hub(keep_events=50, linger=0) as engine:
        sent = [engine.emit(event) for event in events]
        for types, gaps in ("logo.seen", 0), ("signal,scene", 1), ("shot", 1):
            late = subscribe(endpoint, after=sent[0], types=types, until_end=True)
            assert bool(list(late)) == (types == "shot")
            assert late.gaps == gaps
            assert ("no longer kept" in caplog.text) == bool(gaps)
        late = subscribe(endpoint, from_seq=2, types="shot", until_end=True)
        assert list(late)
        assert late.gaps == 1


@pytest.mark.parametrize("types", [None, "shot", "cue"])
def test_events_that_went_with_an_engine_are_a_gap(hub, endpoint, feed, caplog, types):
    before = run(hub(linger=0), feed().whole(5))
    with hub(linger=0) as engine:
        sent = [engine.emit(event) for event in feed().whole(20)]
        for after, gaps in (before[-1], 0), (before[2], 1):
            late = subscribe(endpoint, after=after, types=types, until_end=True)
            assert list(late) == [event for event in sent if types in (None, event.type)]
            assert late.gaps == caplog.text.count("restarted without a journal") == gaps


def test_unknown_types_kinds_and_states_are_delivered(hub, endpoint, feed, until, monkeypatch):
    monkeypatch.setattr(SourceRegistry, "health", lambda _: {"news": Health(1, "starting")})
    with hub(linger=0) as engine, subscribe(endpoint, from_start=True) as events:
        sent = [engine.emit(event) for event in feed().unknown()]
        assert list(islice(events, 4)) == sent
        until(lambda: events.sources == {"news": Health(1, "starting")})
        assert events.gaps == 0


def test_nothing_journalled_is_missed_across_restarts(hub, endpoint, feed, tmp_path):
    journal = tmp_path / "j"
    with long_ago():
        run(Hub(None, str(journal), BusSettings()), feed("before").whole(1))
    with subscribe(endpoint) as events:
        sent = run(hub(journal), feed().whole(5))
        sent += run(Hub(None, str(journal), BusSettings()), feed().whole(5))  # Never published.
        sent += run(hub(journal), feed().whole(5))
        assert list(islice(events, 21)) == sent
    assert [event.seq for event in sent] == list(range(21))


def test_an_end_in_the_journal_is_not_the_end_of_the_new_run(hub, endpoint, feed, tmp_path):
    sent = run(hub(tmp_path / "j", linger=0), feed().whole(2))
    with hub(tmp_path / "j") as engine:
        events = subscribe(endpoint, from_start=True, until_end=True)
        assert list(islice(events, 4)) == sent
        sent = [engine.emit(event) for event in feed().whole(2)]
    assert list(events) == sent


def test_a_restart_without_a_journal_shows_in_the_run(hub, endpoint, feed):
    with subscribe(endpoint) as events:
        sent = run(hub(), feed().whole(1)) + run(hub(), feed().whole(4))
        assert list(islice(events, 9)) == sent
        assert events.gaps == 0
    assert sent[3].seq == 0
    assert sent[3].run != sent[0].run


def test_an_engine_that_fails_does_not_leave_until_end_waiting(hub, endpoint, feed):
    events = subscribe(endpoint, until_end=True)
    sent = run(hub(), feed().middle(2))
    assert list(islice(events, 2)) == sent
    with pytest.raises(StreamsalError, match="closed before the end"):
        next(events)


def test_quiet_differs_from_dead(hub, endpoint, until, monkeypatch):
    monkeypatch.setattr(client, "DEAD_SECONDS", 1.5)
    with subscribe(endpoint) as events:
        assert not events.alive
        with hub(linger=0) as engine:
            engine.report("quiet", Status(connected=True, frames=7, preview=b"\xff\xd8"))
            engine.report("lost", Status(connected=False))
            states = {"quiet": "up", "lost": "down"}
            until(lambda: {name: it.state for name, it in events.sources.items()} == states)
            assert statuses(endpoint)["quiet"] == Status(
                connected=True, frames=7, preview=b"\xff\xd8"
            )
        until(lambda: not events.alive)


def test_a_retired_source_has_ended_until_it_returns(hub, endpoint, feed):
    with hub(linger=0) as engine:
        sent = [engine.emit(event) for event in feed().middle(2)]
        engine.retire("news")
        assert statuses(endpoint) == {}
        assert list(subscribe(endpoint, from_start=True, until_end=True)) == sent
        engine.report("news", Status(connected=True))
        assert statuses(endpoint)["news"].connected


def test_async_iteration(hub, endpoint, feed):
    async def gather(events):
        async with events:
            return [event async for event in events]

    events = subscribe(endpoint, until_end=True)
    sent = run(hub(), feed().whole(5))
    assert asyncio.run(gather(events)) == sent


def test_a_timeout_loses_nothing_and_ends_nothing(hub, endpoint, feed):
    async def read(engine, events):
        for event in feed().whole(3):
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(anext(events), 0.01)
            sent = engine.emit(event)
            assert await anext(events) == sent

    with hub(linger=0) as engine, subscribe(endpoint, from_start=True) as events:
        asyncio.run(read(engine, events))


def test_quiet_subscriptions_leave_the_programs_threads_free(endpoint):
    async def wait(subscriptions):
        waiting = [asyncio.ensure_future(anext(each, None)) for each in subscriptions]
        for _ in range(5):
            await asyncio.sleep(0)
        try:
            assert await asyncio.wait_for(asyncio.to_thread(int, "7"), 60) == 7
            assert not any(task.done() for task in waiting)
        finally:
            for each in subscriptions:
                each.close()

    asyncio.run(wait([subscribe(endpoint) for _ in range(33)]))  # asyncio has at most 32 threads.


def test_a_program_may_have_many_files_open(hub, endpoint, feed, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with ExitStack() as stack:
        resource.setrlimit(resource.RLIMIT_NOFILE, (2048, limits[1]))
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        for _ in range(1100):
            stack.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        with hub(tmp_path / "j", linger=0) as engine:
            sent = [engine.emit(event) for event in feed().whole(5)]
            assert list(subscribe(endpoint, from_start=True, until_end=True)) == sent


def test_closing_or_dropping_leaves_no_thread(endpoint, until):
    before = set(threading.enumerate())
    events = subscribe(endpoint)
    threading.Timer(0.05, events.close).start()
    assert list(events) == []
    subscribe(endpoint)
    until(lambda: set(threading.enumerate()) <= before)


def test_a_wrong_type_is_named(endpoint):
    with pytest.raises(UsageError, match="'shots' is not an event type"):
        subscribe(endpoint, types="scene,shots")
