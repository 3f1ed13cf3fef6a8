"""DASH, through the system's FFmpeg."""

import re
import subprocess

import psutil
import pytest

from tests.ingest.servers import files, follow, self_signed, states, until_failure, web_server
from tests.support import CUTS, analysed, of, times, wait_until


@pytest.fixture(scope="module")
def manifest(recode):
    return recode("a.mpd", "-s 320x180 -c:a aac -sc_threshold 0 -seg_duration 2")


def test_a_static_manifest_is_a_file(manifest):
    pages, commands = files(manifest.parent), []

    def page(_):
        commands.extend(child.cmdline() for child in psutil.Process().children())
        return manifest.read_bytes()

    with web_server(pages | {"/watch": page}) as site:
        remote = analysed(f"{site}/watch?token=SECRET's", only="shots")
    for events in (remote, analysed(manifest, only="shots")):
        assert (times(events), states(events)) == (pytest.approx(CUTS), ["started", "ended"])
        assert (events[0]["live"], events[0]["duration"], events[-1]["frames"]) == (False, 8, 200)
    assert "ffmpeg" in str(commands) and "SECRET" not in str(commands)


def test_subtitles_and_events_that_are_not_read_are_named(manifest, caplog):
    assert analysed(manifest, only="shots") and "not read" not in caplog.text
    events = f'<!--{" " * 5000}--><EventStream schemeIdUri="urn:scte:scte35:2013:xml"/></Period>'
    (cued := manifest.with_name("b.mpd")).write_text(
        manifest.read_text().replace("</Period>", events)
    )
    assert analysed(cued, only="shots") and caplog.text.count("not read") == 1


def test_missing_segments_are_not_a_success(manifest):
    pages = {k: v for k, v in files(manifest.parent).items() if not re.search(r"0[345]\.m4s", k)}
    with web_server(pages) as site:
        assert "cut short" in until_failure(f"{site}/a.mpd", only="shots")[1]


def test_a_remote_manifest_cannot_name_local_files(manifest, tmp_path):
    local = f'="{manifest.parent.as_uri()}/'.encode()
    page = re.sub(rb'="(?=init-|chunk-)', local, manifest.read_bytes())
    (tmp_path / "a.mpd").write_bytes(page)
    assert times(analysed(tmp_path / "a.mpd", only="shots"))  # A local one may.
    with web_server({"/a.mpd": page}) as site:
        assert until_failure(f"{site}/a.mpd", only="shots")[0] == []


def test_a_dynamic_manifest_is_a_feed(manifest, program, recode, tmp_path):
    command = [program("ffmpeg"), "-v", "fatal", "-nostdin", "-re", "-stream_loop", "30", "-i"]
    command += [recode("a.mp4", "-s 320x180 -an"), "-c", "copy", "-seg_duration", "1"]

    class Folder:
        def get(self, path, absent):
            return file.read_bytes() if (file := tmp_path / path[1:]).exists() else absent

    with subprocess.Popen([*command, tmp_path / "a.mpd"]) as packager, web_server(Folder()) as site:
        try:
            wait_until((tmp_path / "a.mpd").exists)
            events = follow(f"{site}/a.mpd", lambda events: len(times(events)) > 1)
        finally:
            packager.kill()
    assert events[0]["live"] and len(of(events, "shot")) > 1


@pytest.mark.parametrize("track", [0, 1], ids=["picture", "sound"])
def test_a_segment_that_fails_is_a_gap(manifest, track):
    pages = files(manifest.parent) | {f"/chunk-stream{track}-00003.m4s": 404}
    with web_server(pages) as site:
        events, error = until_failure(f"{site}/a.mpd", only="shots,signals")
    (gap,) = of(events, "gap")
    assert (gap["time"], gap["duration"]) == pytest.approx((4, 2), abs=0.2)
    assert (times(events), of(events, "signal")) == (pytest.approx(CUTS), [])
    assert "missing" in error


@pytest.mark.parametrize("name", ["/a.mpd", "/a.mkv"])
def test_ffmpeg_checks_certificates_too(manifest, recode, program, tmp_path, monkeypatch, name):
    pages = files(manifest.parent) | {"/a.mkv": recode("a.mkv", "-c copy").read_bytes()}
    good, bad = (self_signed(program("openssl"), tmp_path / each) for each in ("good", "bad"))
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "good"))
    asked = []
    with web_server(pages, asked, bad) as untrusted:
        answers = [pages[name]]  # The second request is FFmpeg's.
        moved = {
            "/moved": lambda _: answers.pop() if answers else (302, {"Location": untrusted + name})
        }
        with web_server(pages | moved, tls=good) as site:
            assert times(analysed(site + name, only="shots")) == pytest.approx(CUTS)
            until_failure(f"{site}/moved", only="shots")
        assert not asked
        assert analysed(untrusted + name, only="shots", input={"options": {"tls_verify": "0"}})
