import json
from fractions import Fraction
from itertools import pairwise
from xml.etree import ElementTree

import opentimelineio as otio
import pytest

import streamsal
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


@pytest.mark.parametrize("rate", ["15", "120", "120000/1001"])
def test_fcp7_holds_low_and_high_rates(make_events, rate):
    text = export(make_events(rate, CUTS, FRAMES, start_timecode="01:00:00:00"), "shots", "fcp7")
    timeline = read_back(text, "fcp7", rate)
    assert ranges(timeline.video_tracks()[0]) == tiles(3600 * round(Fraction(rate)))
    assert timeline.duration().to_seconds() == pytest.approx(FRAMES / Fraction(rate))


def test_fcp7_asks_for_a_rate_that_it_can_hold(make_events):
    with pytest.raises(UsageError, match="--rate"):
        export(make_events("25/2"), "shots", "fcp7")


@pytest.fixture(scope="module")
def two_languages(recode):
    tracks = "-map 0:v -map 0:a -map 0:a -ac:a:0 2 -ac:a:1 1"
    source = recode("a.mkv", f"{tracks} -metadata:s:1 language=eng -metadata:s:2 language=fra")
    return list(streamsal.analyze(source, only="shots"))


def test_fcp7_links_the_picture_and_every_channel(two_languages):
    text = export(two_languages, "shots", "fcp7")
    tracks = list(ElementTree.fromstring(text).iter("track"))
    assert [t.findtext("clipitem/sourcetrack/trackindex") for t in tracks] == ["1", "1", "2", "3"]
    for items in zip(*tracks, strict=True):
        for item in items:
            assert [ref.text for ref in item.iter("linkclipref")] == [i.get("id") for i in items]
    timeline = read_back(text, "fcp7", "25")
    assert list(map(ranges, timeline.audio_tracks())) == [ranges(timeline.video_tracks()[0])] * 2


def test_otio_and_fcpxml_keep_every_sound_track_with_its_picture(two_languages):
    tracks = read_back(export(two_languages, "shots", "otio"), "otio", "25").tracks
    assert [track.name for track in tracks] == ["Video", "Audio (eng)", "Audio 2 (fra)"]
    groups = [[c.metadata["Resolve_OTIO"]["Link Group ID"] for c in track] for track in tracks]
    assert groups == [[1, 2, 3]] * 3
    asset = ElementTree.fromstring(export(two_languages, "shots", "fcpxml")).find(".//asset")
    assert (asset.get("audioSources"), asset.get("audioChannels")) == ("2", "3")


def test_the_sound_of_other_programmes_stays_out(make_events):
    tracks = [{"kind": "audio", "program": number, "channels": 1} for number in (5, 9, 9)]
    text = export(make_events(tracks=tracks, program=9), "shots", "otio")
    assert len(read_back(text, "otio", "25").audio_tracks()) == 2


@pytest.mark.parametrize(
    ("name", "size"),
    [("faults/anamorphic.mp4", (1024, 576)), ("clips/flickr_tang_rot90.mp4", (640, 480))],
)
def test_a_timeline_has_the_shape_that_a_player_shows(data, name, size):
    events = list(streamsal.analyze(data / name, only="shots"))
    old, new = (ElementTree.fromstring(export(events, "shots", to)) for to in ("fcp7", "fcpxml"))
    formats = {format.get("id"): format.attrib for format in new.iter("format")}
    notes = json.loads(export(events, "shots", "otio"))["metadata"]["fcp_xml"]
    for stated in (
        {field.tag: field.text for field in old.find(".//format/samplecharacteristics")},
        formats[new.find(".//sequence").get("format")],
        notes["media"]["video"]["format"]["samplecharacteristics"],
    ):
        assert (int(stated["width"]), int(stated["height"])) == size
    asset = formats[new.find(".//asset").get("format")]
    assert int(asset["width"]) * int(asset.get("paspH", 1)) / int(asset.get("paspV", 1)) == size[0]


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
