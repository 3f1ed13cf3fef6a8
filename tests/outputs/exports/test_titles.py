import csv
import html
from xml.etree import ElementTree

import av
import opentimelineio as otio
import pytest

from streamsal.events import Keywords, Shot
from streamsal.outputs.exports.formats import export

HOSTILE = '=1+1 <b>&"x";#\\ -->\nEND=9'
AS_TEXT = HOSTILE.replace("\n", " ")


def said(time, *phrases):
    return Keywords(source="film", run="a", time=time, decided=time, duration=1, phrases=[*phrases])


def test_a_chapter_takes_what_sets_it_apart_or_else_its_number(make_events):
    events = [*make_events(), said(2, "film", "film", "harbour"), said(11, "film", "red boat")]
    names = export(events, "shots", "vtt").splitlines()[4::4]
    assert names == ["Shot 1", "Harbour, film", "Red boat, film", "Shot 4"]


def test_no_title_comes_twice_and_none_is_long(make_events):
    words = [letter * 15 for letter in "abcdef"]
    events = [*make_events(), said(2, "boat"), said(11, "boat"), said(30, *words)]
    _, *names, longest = export(events, "shots", "vtt").splitlines()[4::4]
    assert names == ["Boat", "Shot 3"]
    assert 15 < len(longest) <= 40


def test_youtube_keeps_the_surest_of_close_boundaries_and_titles_the_whole(make_events):
    events = make_events(cuts=(500, 600, 800, 1500), frames=2000)
    shots = [event for event in events if isinstance(event, Shot)]
    for shot, confidence in zip(shots, (0.31, 0.98, 0.5, 0.2), strict=True):
        shot.confidence = confidence
    events += said(25, "storm"), said(40, "harbour")
    assert (
        export(events, "shots", "youtube") == "00:00 Shot 1\n00:24 Storm, harbour\n01:00 Shot 3\n"
    )


def test_youtube_chapters_of_a_late_skim_begin_at_zero(make_events):
    events = [event for event in make_events(frames=2000) if event.time != 0.2]
    next(event for event in events if event.type == "skim").time = 30
    assert export(events, "skim", "youtube") == "00:00 Start\n00:30 Highlight 1\n"


@pytest.mark.parametrize(
    ("started", "reason"),
    [
        ({"tracks": [{"kind": "subtitles"}], "analyses": ["scenes"]}, "--only scenes,keywords"),
        ({"program": 1, "analyses": ["scenes"]}, "--only scenes,keywords"),
        ({"tracks": [{"kind": "subtitles"}], "analyses": ["scenes", "keywords"]}, "no keywords"),
        ({"analyses": ["scenes"]}, None),
    ],
)
def test_chapters_say_why_a_source_with_text_has_no_titles(make_events, caplog, started, reason):
    export([*make_events(**started), said(2, "harbour")], "scenes", "vtt")
    assert not caplog.text
    export(make_events(**started), "scenes", "vtt")
    assert reason in caplog.text if reason else not caplog.text


@pytest.fixture
def hostile(make_events):
    return lambda to, what="scenes": export([*make_events(), said(2, HOSTILE)], what, to)


def test_text_stays_text_in_chapters(hostile, tmp_path):
    (tmp_path / "a.ffmeta").write_text(hostile("ffmetadata"))
    with av.open(tmp_path / "a.ffmeta") as file:
        assert [chapter["metadata"]["title"] for chapter in file.chapters()] == [AS_TEXT, "Scene 2"]
    cue = hostile("vtt").splitlines()[4]
    assert html.unescape(cue) == AS_TEXT and not {"<", ">"} & {*cue}
    assert not {"<", ">"} & {*hostile("youtube")}


def test_text_stays_text_in_lists(hostile):
    rows = csv.DictReader(hostile("csv").splitlines())
    assert [row["Title"] for row in rows] == [f"'{AS_TEXT}", ""]
    assert "Title" not in hostile("csv", "shots")
    name = f"Scene 1: {AS_TEXT}"
    assert f"* COMMENT: {name}" in hostile("edl").splitlines()
    assert ElementTree.fromstring(hostile("fcpxml")).find(".//asset-clip").get("name") == name
    for to, adapter in (("otio", "otio_json"), ("fcp7", "fcp_xml")):
        assert otio.adapters.read_from_string(hostile(to), adapter).find_clips()[0].name == name
