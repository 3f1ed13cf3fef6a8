"""Pages, lists and clips that are made from one saved analysis."""

import html
import json
import re

import av
import pytest
from msgspec.structs import replace

from streamsal.bus.event_file import encode_line
from streamsal.errors import UsageError


def page_events(page, kind):
    data = json.loads(re.search(r"<script[^>]*application/json[^>]*>(.*?)</script>", page, re.S)[1])
    return [event for event in data["events"] if event["type"] == kind]


def test_a_notebook_shows_the_timeline(programme):
    page = html.unescape(re.search('srcdoc="([^"]*)"', programme._repr_html_())[1])
    assert [shot["time"] for shot in page_events(page, "shot")] == [3.6, 6.4]


def test_a_report_shows_a_list_as_shots_or_as_a_skim(programme, video, saved, cli, tmp_path):
    def report(text):
        (listed := tmp_path / "list.csv").write_text(text)
        page = tmp_path / "page.html"
        cli("report", video, "--analysis", saved, "--edit", listed, "-o", page, "--force")
        return page.read_text()

    assert [e["time"] for e in page_events(report("0,2\n2,6.4\n6.4,8"), "shot")] == [2, 6.4]
    assert [e["end"] for e in page_events(report("5,6\n1,2"), "skim")] == [2, 6]


def test_a_report_of_a_part(video, cli, tmp_path):
    cli("report", video, "--start", 4, "-o", page := tmp_path / "page.html")
    assert [shot["time"] for shot in page_events(page.read_text(), "shot")] == [6.4]


def test_key_frames_for_subtitle_editors(programme, saved, cli):
    assert cli("export", saved, "--to", "aegisub").stdout.splitlines() == [
        *("# keyframe format v1", "fps 0", "0", "90", "160")
    ]


def test_doubtful_boundaries_are_left_out_of_a_list(programme, cli, tmp_path):
    events = [
        replace(event, confidence=0.7) if event is programme.transitions[0] else event
        for event in programme.events
    ]
    (log := tmp_path / "log.jsonl").write_bytes(b"".join(map(encode_line, events)))
    for least, starts in ((0.7, "0.000,3.600,6.400"), (0.8, "0.000,6.400")):
        listed = cli("export", log, "--to", "keyframes", "--min-confidence", least)
        assert listed.stdout.strip() == starts


def test_a_skim_has_the_width_and_the_channel_asked_for(video, cli, tmp_path):
    cli("skim", video, "--width", 160, "--channels", 1, "-o", clip := tmp_path / "skim.mp4")
    with av.open(clip) as container:
        assert (container.streams.video[0].width, container.streams.video[0].height) == (160, 90)
    assert "channel" in cli("skim", video, "--channels", 3).stderr


def test_a_copy_is_not_scaled(programme, tmp_path):
    with pytest.raises(UsageError, match="cannot scale"):
        programme.split(tmp_path, copy=True, width=160)
