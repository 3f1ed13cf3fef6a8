import json

import pytest

from streamsal.bus.event_file import encode_line
from streamsal.errors import StreamsalError
from streamsal.evaluation.content_labels import read_content_labels
from streamsal.events import Content, Stream
from streamsal.outputs.exports.formats import FORMATS, export
from streamsal.pipeline.plan import Plan
from streamsal.pipeline.survey import survey
from streamsal.settings import Settings
from tests.support import analysed, of


def saved(*changes):
    events = [
        Content(time=t, decided=t, kind=kind, confidence=1, reasons=[]) for t, kind in changes
    ]
    started = Stream(time=0, decided=0, state="started", frame_rate="25/1")
    return [started, *events, Stream(time=200, decided=200, state="ended")]


TWO_BLOCKS = saved((0, "advert"), (20, "programme"), (90, "credits"), (150.04, "advert"))


@pytest.fixture(scope="module")
def tape(ffmpeg, tmp_path_factory):
    """Bars with tone for 10.2 s, then a moving picture."""
    path = tmp_path_factory.mktemp("tape") / "tape.ts"
    graph = (
        "smptehdbars=s=320x180:d=10.2[a];gradients=s=320x180:d=8:seed=1:c0=gray:c1=navy[b];"
        "[a][b]concat[out0];sine=1000:d=18.2[out1]"
    )
    ffmpeg("-f", "lavfi", "-i", graph, "-c:v", "libx264", "-preset", "ultrafast", path)
    return path


def test_content_runs_by_default_and_hindsight_is_stamped(tape):
    expected = [("bars", 0), ("programme", 255)]
    events = analysed(tape)
    assert [(event["kind"], event["frame"]) for event in of(events, "content")] == expected
    assert of(events, "started")[0]["delays"]["content"] == 30
    values = survey(str(tape), Settings(only=("content",))).values
    assert [(event.kind, event.frame) for event in values.select(Content)] == expected


def test_breaks_alone_still_know_the_adverts():
    assert "content" in Plan(Settings(only=("breaks",))).needed


def test_a_video_is_exported_and_evaluated(cli, tape, tmp_path):
    done = cli("export", tape, "--what", "adverts", "-o", tmp_path / "tape.edl")
    assert (done.returncode, (tmp_path / "tape.edl").read_text()) == (0, "")
    (labels := tmp_path / "labels.csv").write_text("start,end,kind\n0,10.2,bars\n")
    assert json.loads(cli("evaluate", "content", tape, "--labels", labels).stdout)["mistakes"] == []


def test_saved_events_are_scored_in_seconds(cli, tmp_path):
    (log := tmp_path / "log").write_bytes(b"".join(map(encode_line, TWO_BLOCKS)))
    (labels := tmp_path / "labels.edl").write_text("0.00\t10.00\t0\n140.04\t200\t3\n")
    score = json.loads(cli("evaluate", "content", log, "--labels", labels).stdout)
    assert score["adverts_found"] == pytest.approx(59.96 / 69.96)
    assert score["programme_lost"] == pytest.approx(10 / 130.04)
    assert [*score["mistakes"][0].values()] == [10, 20, "programme", "advert"]


def test_adverts_are_written_in_every_format(tmp_path):
    (edl := tmp_path / "film.edl").write_text(export(TWO_BLOCKS, "adverts", "kodi"))
    assert read_content_labels(edl) == [(0, 20, "advert"), (150.04, 200, "advert")]
    assert export(TWO_BLOCKS, "adverts", "kodi") == "0.000\t20.000\t3\n150.040\t200.000\t3\n"
    assert "00:02:30.040 --> 00:03:20.000\nAdvert 2" in export(TWO_BLOCKS, "adverts", "vtt")
    assert all(export(TWO_BLOCKS, "adverts", name) for name in FORMATS)


@pytest.mark.parametrize(
    ("events", "what", "to", "fault"),
    [
        (saved(), "adverts", "kodi", "analyse again with content"),
        (saved((0, "programme")), "adverts", "csv", "hold no adverts"),
        (TWO_BLOCKS, "shots", "kodi", "needs --what adverts"),
    ],
)
def test_an_export_that_would_mislead_is_refused(events, what, to, fault):
    with pytest.raises(StreamsalError, match=fault):
        export(events, what, to)


@pytest.mark.parametrize(
    "text",
    [
        '[{"start": 5, "end": "1:05.5", "kind": "advert"}]',
        '{"adverts": [[5, 65.5]]}',
        "[[5, 65.5]]",
        "Monday\nKind;Start;End\nCommercial;0:00:05;0:01:05,5\n",
        "5 65.5 3\n70 75 1\n80 80 2\n",
        "5,65.5\n",
    ],
)
def test_labels_in_any_form(tmp_path, text):
    (path := tmp_path / "labels").write_text(text)
    assert read_content_labels(path) == [(5, 65.5, "advert")]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("5,9,weather", "line 1: the kind is one of"),
        ("start,end,kind\n5,9,", "line 2: the kind is one of"),
        ("1,2\n#REF!,9", "line 2: expected a start"),
        ("1,2\n9,5", "line 2: expected a start and a later end"),
        ("start frame,end frame\n1,50", "counts frames"),
        ("FILE PROCESSING COMPLETE 900 FRAMES AT 2500\n---\n1\t50", "counts frames"),
        ('[{"start": 1}]', "does not hold content labels"),
    ],
)
def test_bad_labels_get_one_line(tmp_path, text, fault):
    (path := tmp_path / "labels").write_text(text)
    with pytest.raises(StreamsalError, match=fault):
        read_content_labels(path)


def test_big_buck_bunny_is_programme_and_then_credits(data):
    film = survey(str(data / "films/big_buck_bunny.ts"), Settings(only=("content",)))
    found = [(event.kind, int(event.time)) for event in film.values.select(Content)]
    assert found == [("programme", 0), ("credits", 494), ("programme", 618)]
