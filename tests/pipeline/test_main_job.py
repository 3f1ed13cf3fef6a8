"""One film through every interface."""

import asyncio
import subprocess
import threading

import pytest

import streamsal
from streamsal.analyses import TABLE
from tests.support import analysed, of, parsed, without


@pytest.fixture(scope="module")
def film(data):
    return data / "films" / "big_buck_bunny.ts"


@pytest.fixture(scope="module")
def events(film):
    return without(analysed(film, name="film"), "run")


def test_every_type_comes_in_order_and_within_its_bound(events):
    assert [event["seq"] for event in events] == list(range(len(events)))
    for kind, bound in {"shot": 1, "scene": 30, "saliency": 2, "skim": 10, "break": 30}.items():
        found = of(events, kind)
        assert len(found) > 3
        assert [event["time"] for event in found] == sorted(event["time"] for event in found)
        for event in found:
            limit = 0.25 if event.get("transition") == "cut" else bound
            assert 0 <= event["decided"] - event.get("end", event["time"]) <= limit + 1e-6, event
    shots = of(events, "shot")
    assert all(shots[scene["shot"] - 1]["time"] == scene["time"] for scene in of(events, "scene"))


def test_a_pipe_and_a_subscriber_get_the_same_events(film, events, cli, launch, port):
    endpoint = f"tcp://127.0.0.1:{port()}"
    with (
        launch("listen", endpoint, "--from-start", "--until-end") as listener,
        subprocess.Popen(["cat", film], stdout=subprocess.PIPE) as cat,
    ):
        piped = cli("run", "-", "--name", "film", "--publish", endpoint, stdin=cat.stdout)
        heard = listener.communicate(timeout=60)[0]
    assert parsed(heard) == parsed(piped.stdout)
    assert without(parsed(heard), "run")[1:] == events[1:]


@pytest.mark.parametrize("only", ["shots", "signals", "saliency", "scenes", "skim", "breaks"])
def test_any_choice_of_analyses_gives_the_same_events(demo_video, only):
    kind = next(row.emits for row in TABLE if row.name == only)
    whole, part = analysed(demo_video), analysed(demo_video, only=only)
    assert {event["type"] for event in part} == {kind, "stream"}
    assert part[0]["analyses"] == [only]
    numbers = ("run", "seq", "previous")
    assert without(of(part, kind), *numbers) == without(of(whole, kind), *numbers)


def test_an_mp4_with_its_index_last_can_be_piped(recode, cli):
    video = recode("index-last.mp4")
    with subprocess.Popen(["cat", video], stdout=subprocess.PIPE) as cat:
        piped = parsed(cli("run", "-", "--name", "a", stdin=cat.stdout).stdout)
    assert without(piped, "run")[1:] == without(analysed(video, name="a"), "run")[1:]


def test_pacing_changes_no_event(recode):
    video = recode("short.ts", seconds=5)
    paced, quick = (analysed(video, realtime=realtime) for realtime in (True, False))
    for kind in ("shot", "saliency", "skim"):
        numbers = ("run", "seq", "previous", "wall")
        assert without(of(paced, kind), *numbers) == without(of(quick, kind), *numbers) != []


def test_async_iteration(demo_video):
    async def collect():
        return [event.time async for event in streamsal.analyze(demo_video, only="shots")]

    assert asyncio.run(collect()) == [e["time"] for e in analysed(demo_video, only="shots")]


@pytest.mark.parametrize("realtime", [False, True])
def test_leaving_early_leaves_no_thread(film, realtime):
    before = set(threading.enumerate())
    for _ in streamsal.analyze(film, realtime=realtime):
        break
    assert set(threading.enumerate()) <= before
