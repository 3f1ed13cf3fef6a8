import json
import tracemalloc

import pytest

from streamsal.bus.event_file import encode_line, read_events
from streamsal.bus.journal import Journal
from streamsal.bus.settings import BusSettings
from streamsal.errors import StreamsalError, UsageError
from streamsal.events import Custom, Stream
from streamsal.outputs.exports.cutlist import Choices
from streamsal.outputs.exports.formats import export
from streamsal.timecode import parse_rate

KEYS = "0.000,1.480,10.000,24.520\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_events_saved_on_windows(make_events, save, encoding):
    events = make_events(source="café")
    assert list(read_events(save(events, encoding=encoding, newline="\r\n"))) == events


def test_a_journal_gives_what_a_file_does(make_events, tmp_path):
    journal = Journal(str(tmp_path / "events.db"), BusSettings())
    for event in make_events():
        journal.append(event)
    assert export(read_events(tmp_path / "events.db"), "shots", "keyframes") == KEYS
    journal.close()


def test_a_file_cut_short_at_any_byte_keeps_its_whole_lines(make_events, save):
    path = save(make_events())
    whole = path.read_bytes()
    for length in range(whole.rindex(b'{"type"'), len(whole) - 1):
        path.write_bytes(whole[:length])
        assert export(read_events(path), "shots", "keyframes") == KEYS


def test_an_export_without_an_end_says_where_it_stops(make_events, caplog):
    assert export(make_events()[:-1], "scenes", "vtt").endswith("--> 00:00:37.600\nScene 2\n")
    assert "stops at 37.600 s" in caplog.text


@pytest.mark.parametrize(
    "line",
    [
        "streamsal: a warning",
        '{"type": "shot", "ti',
        '{"type": "shot", "time": 1}',
        '{"v": 2, "type": "shot"}',
        '{"type": "scene", "time": 1e300, "decided": 1, "shot": 1, "confidence": 1}',
        "[]",
        '{"a":' * 100_000,
    ],
    ids=lambda line: line[:20],
)
def test_a_bad_line_is_named(make_events, save, line):
    path = save(make_events())
    first, rest = path.read_text().split("\n", 1)
    path.write_text(f"{first}\n{line}\n{rest}")
    with pytest.raises(StreamsalError, match="line 2, is not an event"):
        list(read_events(path))


def test_a_name_in_a_code_page_does_not_stop_an_export(make_events, save):
    path = save(make_events(source="café"), encoding="cp1252")
    assert export(read_events(path), "shots", "keyframes") == KEYS


def test_types_and_states_of_a_later_version_are_passed_over(make_events, save):
    events, common = make_events(), {"source": "film", "run": "a", "time": 1, "decided": 1}
    events[1:1] = (
        Custom(name="logo.seen", fields={"end": "left", "state": "ended"}, **common),
        Stream(state="paused", **common),
    )
    path = save(events)
    path.write_text('{"v": 1, "type": "face"}\n\n' + path.read_text())
    assert list(read_events(path)) == events
    assert export(events, "shots", "keyframes") == KEYS


def test_memory_does_not_grow_with_the_log(make_events, tmp_path):
    with (path := tmp_path / "long.jsonl").open("wb") as file:
        for run in range(700):
            events = make_events(run=str(run), url="x" * 100_000)
            file.writelines(map(encode_line, events))
    assert path.stat().st_size > 64 * 2**20
    tracemalloc.start()
    try:
        assert export(read_events(path), "shots", "keyframes") == KEYS
        assert tracemalloc.get_traced_memory()[1] < 8 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("state", "last"), [("gap", 1000), ("dropped", 1000), ("format", 900)])
def test_the_last_frame_counts_those_that_were_lost(make_events, state, last):
    events = make_events()
    events[-1].frames = 900
    events.insert(1, Stream(source="film", run="a", time=1, decided=1, state=state))
    assert export(events, "shots", "csv").splitlines()[-1].split(",")[4] == str(last)


def test_one_of_several_sources_must_be_chosen(make_events):
    events = make_events() + make_events(source="news", cuts=(25, 50))
    with pytest.raises(UsageError, match="--source: film, news"):
        export(events, "shots", "keyframes")
    assert export(events, "shots", "keyframes", source="news") == "0.000,1.000,2.000\n"


@pytest.mark.parametrize("runs", [("a", "b"), ("", "")])
def test_runs_are_never_mixed(make_events, runs):
    events = make_events(run=runs[0]) + make_events(run=runs[1], cuts=(25, 50))
    assert export(events, "shots", "keyframes") == "0.000,1.000,2.000\n"
    assert export(events, "shots", "keyframes", run=1) == KEYS


def test_events_saved_twice_count_once(make_events):
    assert export(make_events() * 2, "shots", "keyframes") == KEYS


@pytest.mark.parametrize("rate", ["25", "24", "24000/1001", "30000/1001", "60"])
def test_without_a_start_the_cuts_tell_a_usual_rate(make_events, rate):
    events = make_events(rate)
    assert export(events[1:], "scenes", "qp") == export(events, "scenes", "qp")
    timecodes = [
        export(some, "shots", "edl").split(" C  ")[-1][:60] for some in (events[1:], events)
    ]
    assert timecodes[0] == timecodes[1]


@pytest.mark.parametrize(
    "details",
    [{}, {"frame_rate": 25}, {"frame_rate": [25, 1], "tracks": ["video"], "delays": {"cut": None}}],
)
def test_events_of_another_program_need_only_the_documented_fields(tmp_path, details):
    cut = {"transition": "cut", "start": 2, "end": 2, "frame": 50, "confidence": 1}
    events = [
        {"type": "stream", "time": 0, "state": "started", **details},
        {"type": "shot", "time": 2, **cut},
        {"type": "scene", "time": 2, "shot": 1, "confidence": 1},
        {"type": "cue", "time": 3, "splice_event_id": 7},
        {"type": "stream", "time": 4, "state": "ended"},
    ]
    common = {"v": 1, "source": "a", "decided": 4}
    lines = (json.dumps(common | {"seq": seq} | event) for seq, event in enumerate(events))
    (path := tmp_path / "a.jsonl").write_text("\n".join(lines))
    last = export(read_events(path), "scenes", "csv").splitlines()[-1]
    assert last.startswith("2,51,00:00:02.000,2.000,100,00:00:04.000,4.000,50,")


def test_filtered_events_need_a_rate_only_for_frames(make_events):
    events = make_events()[1:]
    for event in events:
        event.frame = None
    assert export(events, "shots", "keyframes") == KEYS
    with pytest.raises(UsageError, match="--rate"):
        export(events, "shots", "edl")
    assert "00:00:24:13" in export(events, "shots", "edl", Choices(rate=parse_rate("25")))


def test_a_late_listener_claims_nothing_about_the_start(make_events):
    events = make_events()[4:]
    events[0].previous = 3
    assert export(events, "shots", "keyframes") == "10.000,24.520\n"


def test_what_a_run_did_not_look_for_is_not_exported_as_absent(make_events):
    events = [event for event in make_events(delays={"cut": 0.25}) if event.type == "stream"]
    assert export(events, "shots", "keyframes") == "0.000\n"
    with pytest.raises(StreamsalError, match="did not look for scenes"):
        export(events, "scenes", "keyframes")


@pytest.mark.parametrize(
    ("started", "types"),
    [({"analyses": ["scenes"]}, ["stream"]), ({}, ["stream", "scene"])],
    ids=["by its own word", "by its scenes"],
)
def test_a_run_of_scenes_alone_has_no_shots_to_export(make_events, started, types):
    events = make_events(delays={"cut": 0.25, "scene": 30}, **started)
    events = [event for event in events if event.type in types]
    assert export(events, "scenes", "keyframes")
    with pytest.raises(StreamsalError, match="did not look for shots"):
        export(events, "shots", "keyframes")


def test_an_editor_cannot_find_the_video_by_its_host(make_events, caplog):
    events = make_events(url="http://host")
    assert "http://host/a.ts" in export(events, "shots", "otio", Choices(media="http://host/a.ts"))
    assert not caplog.text
    export(events, "shots", "otio")
    assert "--media" in caplog.text


def test_the_command_replaces_only_when_told(make_events, save, cli, tmp_path):
    events, output = save(make_events()), tmp_path / "Film.EDL"
    output.write_text("precious")
    refused = cli("export", events, "-o", output)
    assert (refused.returncode, output.read_text()) == (2, "precious")
    assert "--force" in refused.stderr
    assert cli("export", events, "-o", output, "--force").returncode == 0
    assert output.read_text().startswith("TITLE: film")
    assert cli("export", events, "--to", "csv", "-o", events, "--force").returncode == 2
    assert cli("export", "-", "--to", "keyframes", input=events.read_text()).stdout == KEYS


def test_a_failed_export_leaves_no_file(cli, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    failed = cli("export", "empty.jsonl", "-o", "out.csv", cwd=tmp_path)
    assert (failed.returncode, failed.stderr) == (1, "streamsal: there are no events to export\n")
    assert [path.name for path in tmp_path.iterdir()] == ["empty.jsonl"]
