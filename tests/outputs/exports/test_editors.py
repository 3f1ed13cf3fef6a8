from fractions import Fraction
from itertools import pairwise
from xml.etree import ElementTree

import opentimelineio as otio
import pytest

from streamsal.errors import UsageError
from streamsal.outputs.exports.cutlist import Choices
from streamsal.outputs.exports.formats import export

RATES = ["25", "24000/1001", "30000/1001"]
# Around the frame numbers that drop-frame counting skips, and on to 90 minutes.
CUTS, FRAMES = (37, 1799, 1800, 17982, 100_001), 161_838
ADAPTERS = {"otio": "otio_json", "edl": "cmx_3600", "fcp7": "fcp_xml"}


def read_back(text, to, rate):
    options = {"rate": float(Fraction(rate))} if to == "edl" else {}
    return otio.adapters.read_from_string(text, ADAPTERS[to], **options)


def ranges(track):
    return [
        (clip.source_range.start_time.to_frames(), clip.source_range.duration.to_frames())
        for clip in track.find_clips()
    ]


def tiles(origin, cuts=CUTS, frames=FRAMES):
    return [(origin + start, end - start) for start, end in pairwise((0, *cuts, frames))]


@pytest.mark.parametrize("to", ADAPTERS)
@pytest.mark.parametrize(
    ("rate", "start", "origin"),
    [
        *((rate, None, 0) for rate in RATES),
        ("25", "10:00:00:00", 900_000),
        ("24000/1001", "01:00:00:00", 86_400),
        ("30000/1001", "01:00:00;00", 107_892),
        ("30000/1001", "01:00:00:00", 108_000),
    ],
)
def test_opentimelineio_reads_back_every_frame(make_events, to, rate, start, origin):
    events = make_events(rate, CUTS, FRAMES, start_timecode=start)
    timeline = read_back(export(events, "shots", to), to, rate)
    assert ranges(timeline.video_tracks()[0]) == tiles(origin)
    assert ranges(timeline.audio_tracks()[0]) == tiles(origin)
    assert timeline.video_tracks()[0].duration().to_frames() == FRAMES


def test_opentimelineio_reads_back_fcpxml_at_25(make_events):
    events = make_events("25", (25, 250, 600), 1000, start_timecode="10:00:00:00")
    [timeline] = otio.adapters.read_from_string(export(events, "shots", "fcpxml"), "fcpx_xml")
    assert ranges(timeline) == tiles(900_000, (25, 250, 600), 1000)
    assert timeline.find_clips()[0].media_reference.target_url == "file:///media/my%20film.mp4"


@pytest.mark.parametrize("rate", RATES)
def test_fcpxml_times_are_whole_frames(make_events, rate):
    root = ElementTree.fromstring(export(make_events(rate, CUTS, FRAMES), "shots", "fcpxml"))
    frame = Fraction(root.find("resources/format").get("frameDuration")[:-1])
    assert frame == 1 / Fraction(rate)
    clips = [
        tuple(Fraction(clip.get(key)[:-1]) / frame for key in ("offset", "start", "duration"))
        for clip in root.iter("asset-clip")
    ]
    assert clips == [(start, start, length) for start, length in tiles(0)]


@pytest.mark.parametrize("to", ADAPTERS)
def test_handles_stop_at_the_ends_of_the_source(make_events, to):
    text = export(make_events(), "skim", to, Choices(handles=0.4, reel="A001"))
    assert ranges(read_back(text, to, "25").video_tracks()[0]) == [(0, 60), (930, 70)]
    assert "A001" in text


def test_an_edl_says_how_it_counts(make_events):
    events = make_events("30000/1001", (37, 1800), 2000, tracks=[{"kind": "video"}])
    lines = export(events, "scenes", "edl").splitlines()
    assert lines[:2] == ["TITLE: film", "FCM: DROP FRAME"]
    assert "002  AX       V     C        00:01:00;02 00:01:06;22 00:01:00;02 00:01:06;22" in lines
    plain = export(events, "scenes", "edl", Choices(start_timecode="01:00:00:00"))
    assert "FCM: NON-DROP FRAME" in plain
    assert "01:01:00:00 01:01:06:20" in plain


def test_uneven_frames_are_placed_by_their_time(make_events):
    events = make_events()
    events[4].frame = 200  # Fifty frames fewer than its time suggests.
    assert ranges(read_back(export(events, "shots", "otio"), "otio", "25"))[2] == (250, 363)
    assert "200 I -1" in export(events, "shots", "qp")


@pytest.mark.parametrize("rate", [15, 120])
def test_fcp7_asks_for_a_usual_rate(make_events, rate):
    with pytest.raises(UsageError, match="--rate"):
        export(make_events(), "shots", "fcp7", Choices(rate=Fraction(rate)))


@pytest.mark.parametrize("to", ["fcpxml", "fcp7", "edl"])
def test_names_stay_text(make_events, to):
    name = 'a <b> & "c"\x01\n009  X'
    text = export(make_events(source=name, url=f"/media/{name}.mp4"), "shots", to)
    if to == "edl":
        assert len(read_back(text, to, "25").video_tracks()[0]) == 4
    else:
        assert ElementTree.fromstring(text).find(".//b") is None


@pytest.mark.parametrize(
    "choices",
    [
        Choices(start_timecode="10:00:00:25"),
        Choices(start_timecode="ten"),
        Choices(reel="two words"),
        Choices(handles=float("nan")),
        Choices(handles=-1),
    ],
)
def test_wrong_choices_are_refused(make_events, choices):
    with pytest.raises(UsageError):
        export(make_events(), "shots", "edl", choices)
