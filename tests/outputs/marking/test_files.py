"""`streamsal mark` on sources that end."""

import functools
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import av
import m3u8
import pytest
import threefive

from tests.ingest.servers import files, web_server
from tests.outputs.marking.streams import (
    EARLY,
    PAUSE,
    counters_are_continuous,
    cues,
    leads,
    others,
    pictures,
)
from tests.support import analysed, of, parsed, times


@pytest.fixture
def mark(cli, tmp_path):
    def run(source, *options, output="out.ts", **more):
        done = cli("mark", source, "-o", output, *EARLY, *options, cwd=tmp_path, **more)
        assert done.returncode == 0, done.stderr
        return tmp_path / output, of(parsed(done.stdout), "break")

    return run


def read_back(path):
    return of(analysed(path, only="cues"), "cue")


@pytest.mark.parametrize("command", ["time_signal", "splice_insert"])
def test_a_transport_stream_keeps_its_packets_and_three_readers_find_the_cue(paused, mark, command):
    out, (found,) = mark(paused, f"--set=breaks.command={command}", "--set=breaks.duration=15")
    assert others(out.read_bytes()) == others(paused.read_bytes())
    assert out.stat().st_size == paused.stat().st_size + 188
    assert counters_are_continuous(out.read_bytes())
    (ours,), (theirs,), (lead,) = read_back(out), cues(out), leads(out)
    assert (ours["time"], ours["command"], ours["duration"]) == (found["time"], command, 15)
    assert (ours["scte35"], ours["event_id"]) == (found["scte35"], found["event_id"])
    assert theirs.command.pts_time == pytest.approx(found["pts"] / 90_000)
    assert 4 <= lead < 5


def test_a_cue_track_that_is_there_is_shared_and_its_packets_stay_valid(paused, mark):
    once, _ = mark(paused, "--set=breaks.preroll=1", output="once.ts")
    twice, _ = mark(once, "--set=breaks.duration=10")
    thrice, _ = mark(twice, "--set=breaks.duration=20", "--set=breaks.preroll=2", output="3.ts")
    assert [cue["duration"] for cue in read_back(thrice)] == [10, 20, 30]
    assert len(cues(thrice)) == 3
    before, after = twice.read_bytes(), thrice.read_bytes()
    at = next(
        at for at in range(0, len(before), 188) if before[at : at + 188] != after[at : at + 188]
    )
    assert after[:at] + after[at + 16 * 188 :] == before
    assert counters_are_continuous(after[at - 188 :])


def test_a_cue_leads_its_splice_across_the_wrap(recode, mark):
    out, (found,) = mark(recode("wraps.ts", f"{PAUSE} -output_ts_offset 95439"))
    assert found["pts"] < 3 * 90_000
    assert times(read_back(out), "cue") == [found["time"]]
    assert 4 <= leads(out)[0] < 5


def test_timestamps_that_repeat_after_a_jump_get_each_their_own_cue(paused, mark, tmp_path):
    (looped := tmp_path / "looped.ts").write_bytes(3 * paused.read_bytes())
    out, found = mark(looped, "--fast-breaks", "--set=breaks.spacing=5", "--set=breaks.preroll=8")
    read = read_back(out)
    assert len({event["pts"] for event in found}) < len(found) == 3
    assert times(read, "cue") == times(found, "break")
    assert [cue["event_id"] for cue in read] == [event["event_id"] for event in found]


def test_a_splice_on_a_jump_is_read_against_the_new_timestamps(recode, mark, tmp_path):
    before = recode("later.ts", "-output_ts_offset 500", seconds=3)
    after = recode("blank.ts", "-vf drawbox=t=fill:c=black -af volume=0", seconds=3)
    (source := tmp_path / "joined.ts").write_bytes(before.read_bytes() + after.read_bytes())
    out, (found,) = mark(source)
    assert times(read_back(out), "cue") == [found["time"]] == pytest.approx([3], abs=0.1)


def test_an_early_cue_follows_a_clock_reference(paused, mark):
    out, _ = mark(paused, "--set=breaks.preroll=30")
    assert 5 <= leads(out)[0] < 6


@pytest.fixture
def playlist(paused, ffmpeg, tmp_path):
    def make(*options):
        (folder := tmp_path / "hls").mkdir()
        hls = "-f", "hls", "-hls_time", 2, "-hls_playlist_type", "vod"
        ffmpeg("-i", paused, "-c:v", "copy", "-c:a", "aac", *hls, *options, folder / "a.m3u8")
        return folder

    return make


def test_a_playlist_keeps_its_packets_and_its_cue_tags_are_warned_of(playlist, cli, tmp_path):
    pages, out = files(playlist()), tmp_path / "out.ts"
    pages["/a.m3u8"] = pages["/a.m3u8"].replace(b"#EXTINF", b"#EXT-X-CUE-OUT:2\n#EXTINF")
    with web_server(pages) as url:
        done = cli("mark", f"{url}/a.m3u8", "-o", out, *EARLY)
    assert (done.returncode, done.stderr.count("cue tags are left out")) == (0, 1)
    assert "SECRET" not in done.stdout + done.stderr
    assert others(out.read_bytes()) == others(b"".join(pages[f"/a{n}.ts"] for n in range(5)))
    assert len(cues(out)) == 1


def test_a_playlist_with_its_sound_apart_is_remuxed(paused, ffmpeg, mark, tmp_path):
    hls = "-f", "hls", "-hls_time", 2, "-hls_playlist_type", "vod", "-master_pl_name", "top.m3u8"
    apart = "-var_stream_map", "v:0,agroup:a a:0,agroup:a"
    ffmpeg("-i", paused, "-c:v", "copy", "-c:a", "aac", *hls, *apart, tmp_path / "%v.m3u8")
    out, (found,) = mark(tmp_path / "top.m3u8")
    assert {"black", "silence"} <= set(found["reasons"])
    assert pictures(out) == pictures(paused)
    assert times(read_back(out), "cue") == [found["time"]]


def test_a_playlist_that_lacks_a_segment_leaves_no_file(playlist, cli, tmp_path):
    folder = playlist("-hls_segment_type", "fmp4")
    (folder / "a2.m4s").unlink()
    done = cli("mark", folder / "a.m3u8", "-o", tmp_path / "out.ts")
    assert done.returncode == 1
    assert "2.0 s of it are missing" in done.stderr
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("piped", [False, True])
def test_another_container_is_remuxed(paused, ffmpeg, mark, tmp_path, name, piped):
    ffmpeg("-i", paused, "-c", "copy", source := tmp_path / name)
    with source.open("rb") as file:
        out, (found,) = mark("-" if piped else source, stdin=file)
    assert pictures(out) == pictures(source)
    assert times(read_back(out), "cue") == [found["time"]] == pytest.approx([5], abs=0.1)


def test_one_programme_of_several_is_marked(paused, ffmpeg, mark, tmp_path):
    programmes = "-program", "program_num=1:st=0:st=1", "-program", "program_num=2:st=2:st=3"
    source = tmp_path / "two.ts"
    ffmpeg("-i", paused, "-map", 0, "-map", 0, "-c", "copy", *programmes, source)
    out, _ = mark(source, "--program", "2")
    assert others(out.read_bytes(), 0x1001) == others(source.read_bytes(), 0x1001)
    counts = [len(of(analysed(out, only="cues", input={"program": n}), "cue")) for n in (1, 2)]
    assert counts == [0, 1]


def test_a_file_on_a_server_is_fetched_once(paused, mark):
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.path)

    handler = functools.partial(Handler, directory=paused.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        out, found = mark(f"http://127.0.0.1:{server.server_port}/{paused.name}")
        server.shutdown()
    assert others(out.read_bytes()) == others(paused.read_bytes())
    assert len(requests) == len(found) == 1


def test_udp_carries_what_a_file_would_hold(paused, mark):
    expected = mark(paused)[0].read_bytes()
    with socket.socket(type=socket.SOCK_DGRAM) as listener, ThreadPoolExecutor() as threads:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(120)
        count = -(-len(expected) // 1316)
        received = threads.submit(lambda: [listener.recv(2000) for _ in range(count)])
        mark(paused, output=f"udp://127.0.0.1:{listener.getsockname()[1]}")
        assert b"".join(received.result()) == expected


def test_hls_has_tags_where_the_break_is_and_plays_as_the_source_does(paused, mark):
    out, (found,) = mark(paused, "--set=breaks.duration=3", output="out.m3u8")
    playlist = m3u8.load(str(out))
    before, during, after = playlist.segments
    assert [segment.duration for segment in playlist.segments] == pytest.approx([5, 3, 2])
    assert playlist.is_endlist
    assert (before.cue_out_start, during.cue_out_start, after.cue_in) == (False, True, True)
    (start,), (end,) = during.dateranges, after.dateranges
    assert (start.id, start.planned_duration) == (str(found["event_id"]), 3)
    assert (end.id, end.start_date, end.duration) == (start.id, start.start_date, 3)
    assert m3u8.parser.cast_date_time(start.start_date) == during.program_date_time
    assert threefive.Cue(start.scte35_out).command.pts_time == pytest.approx(found["pts"] / 90_000)
    alone = [picture for s in playlist.segments for picture in pictures(s.absolute_uri)]
    assert alone == pictures(out) == pictures(paused)


def test_nothing_is_replaced_without_force(paused, cli, mark, tmp_path):
    for name in ("out.ts", "out.m3u8"):
        (tmp_path / name).write_text("mine")
        assert "--force" in cli("mark", paused, "-o", tmp_path / name).stderr
        assert (tmp_path / name).read_text() == "mine"
    (stale := tmp_path / "out.seg00077.ts").write_text("old")
    out, _ = mark(paused, "--force", output="out.m3u8")
    assert m3u8.load(str(out)).segments
    assert not stale.exists()
    assert "is an input" in cli("mark", paused, "-o", paused, "--force").stderr


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("missing.ts", "-o out.ts", "no such file"),
        ("empty.ts", "-o out.ts", "empty"),
        ("noise.ts", "-o out.m3u8", "known format"),
        ("nulls.ts", "-o out.m3u8", "nulls.ts"),
        ("nulls.ts", "-o out.ts --realtime", "nulls.ts"),
        ("vp9.webm", "-o out.ts", "cannot carry its vp9"),
        ("good.ts", "-o out.mp4", "must be"),
        ("good.ts", "-o rtmp://me:secret@127.0.0.1/secret", "must be"),
        ("good.ts", "-o udp://127.0.0.1", "port"),
        ("good.ts", "-o nowhere/out.ts", "cannot write"),
        ("good.ts", "-o out.ts --realtime --count 2", "whole source"),
        ("good.ts", "-o out.ts --realtime --subtitles none.srt", "none.srt"),
        ("http://me:secret@127.0.0.1:{port}/a.ts?key=secret", "-o out.ts", "refused"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_file(
    paused, cli, ffmpeg, tmp_path, port, source, options, cause
):
    (tmp_path / "empty.ts").touch()
    (tmp_path / "noise.ts").write_bytes(bytes(range(256)) * 40)
    (tmp_path / "nulls.ts").write_bytes(b"\x47\x1f\xff\x10".ljust(188, b"\xff") * 100)
    (tmp_path / "good.ts").symlink_to(paused)
    if source == "vp9.webm":
        ffmpeg("-i", paused, "-t", 0.1, "-an", "-c:v", "libvpx-vp9", tmp_path / source)
    before = set(tmp_path.iterdir())
    done = cli("mark", source.format(port=port()), *options.split(), cwd=tmp_path)
    assert done.returncode in (1, 2)
    assert done.stderr.count("\n") == 1
    assert cause in done.stderr
    assert "secret" not in done.stderr
    assert set(tmp_path.iterdir()) == before


def test_a_subtitle_file_still_counts_from_the_timecode_of_a_remuxed_source(data, cli, tmp_path):
    subtitles = ("--subtitles", data / "faults/timecode.scc")
    done = cli("mark", data / "faults/timecode.mov", "-o", tmp_path / "out.ts", *subtitles)
    assert done.returncode == 0 and "falls in the programme" not in done.stderr


def test_subtitle_tracks_that_are_left_out_are_named(data, cli, tmp_path):
    done = cli("mark", data / "broadcast/ass_subs.mkv", "-o", tmp_path / "out.ts")
    assert "subtitle tracks are left out" in done.stderr


def test_a_remuxed_source_keeps_its_description_and_its_lost_rotation_is_named(
    data, ffmpeg, cli, tmp_path
):
    source, marked = tmp_path / "a.mp4", tmp_path / "a.ts"
    options = "-t 1 -map 0:v -map 0:a -map 0:a -c copy -metadata:s:2 language=eng"
    turned = data / "clips/flickr_tang_rot90.mp4"
    ffmpeg("-i", turned, *options.split(), "-disposition:2", "visual_impaired", source)
    said = cli("mark", source, "-o", marked).stderr
    assert "no rotation tag" in said and f"{source}: analysing sound track" in said
    with av.open(marked) as file:
        assert file.streams[2].disposition & av.stream.Disposition.visual_impaired
