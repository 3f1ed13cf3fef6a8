import csv
import re
import select
import subprocess
import sys
from pathlib import Path

import pytest

from streamsal.bus.hub import Hub
from streamsal.bus.settings import BusSettings
from streamsal.demo import programme
from streamsal.events import Shot, Stream

EXAMPLES = Path(__file__).parents[2] / "examples"
AT = {"source": "news", "time": 2.0, "decided": 2.0, "timecode": "00:00:02:00"}
CUT = Shot(**AT, transition="cut", start=2, end=2, confidence=1)


@pytest.fixture
def start():
    started = []

    def run(name, *arguments, **options):
        command = [sys.executable, EXAMPLES / name, *arguments]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.wait()


def lines(process):
    output = process.communicate()[0]
    assert process.returncode == 0
    return output.splitlines()


@pytest.fixture
def hub():
    with Hub("tcp://127.0.0.1:*", None, BusSettings(linger=0)) as hub:
        yield hub


def test_subscribe_gets_what_it_missed(start, hub):
    for event in (Stream(**AT, state="started"), CUT, Stream(**AT, state="ended")):
        hub.emit(event)
    assert lines(start("subscribe.py", hub.endpoint)) == ["news 00:00:02:00 shot"]


def test_subscribe_plain(start, hub):
    listener = start("subscribe_plain.py", hub.endpoint)
    while not select.select([listener.stdout], [], [], 0.05)[0]:  # Until it has connected.
        hub.emit(CUT)
    hub.emit(Stream(**AT, state="ended"))
    assert set(lines(listener)) == {"news 2.0 cut"}


def test_chapters(start, demo_video):
    chapters = lines(start("chapters.py", demo_video))
    assert chapters[0] == "WEBVTT"
    assert "Scene 2" in chapters
    assert chapters[-2].endswith("--> 00:01:04.000")


def test_highlights(start, demo_video, ffmpeg, tmp_path):
    ffmpeg("-i", demo_video, "-c", "copy", tmp_path / "feed.ts")
    with (tmp_path / "feed.ts").open("rb") as feed:
        found = [line.split() for line in lines(start("highlights.py", "-", stdin=feed))]
    spans = [(float(words[0]), float(words[2])) for words in found]
    assert any(a < end and start < b for a, b in spans for start, end in programme.HIGHLIGHTS)


def test_dataset(start, recode, tmp_path):
    videos = recode("a.mp4", "-vf eq=brightness=-1:enable='lt(t,3.6)'").parent
    lines(start("dataset.py", videos, tmp_path))
    with (tmp_path / "clips.csv").open() as file:
        [clip] = csv.DictReader(file)  # The first shot is too dark, and the last too short.
    assert (clip["start"], clip["end"]) == ("3.6", "6.4")
    assert [path.name for path in tmp_path.glob("*.mp4")] == [clip["file"]]


def test_the_manual_s_operator_conforms():
    manual = (EXAMPLES.parent / "docs" / "plugins.md").read_text("utf-8")
    [code] = [c for c in re.findall("```python\n(.*?)```", manual, re.DOTALL) if "Peaks" in c]
    exec(code, {})
