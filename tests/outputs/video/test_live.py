import os

import av
import pytest
from msgspec.structs import replace

from streamsal.errors import StreamsalError, UsageError
from streamsal.events import Skim
from streamsal.outputs.video.catchup import catch_up
from streamsal.outputs.video.live import LiveClips
from streamsal.outputs.video.settings import channel_folder
from streamsal.pipeline.survey import survey
from streamsal.settings import load_settings
from tests.outputs.video import media
from tests.outputs.video.media import NTSC, numbers_of


@pytest.fixture
def settings(tmp_path):
    clips = {"folder": tmp_path / "clips", "crf": 8, "speed": "ultrafast"}
    return load_settings(clips=clips, skim={"overlap": 0})


def run(tmp_path, settings, segments, name="news"):
    """A run of 1200 frames that selects (first frame, last frame + 1, score) segments."""
    feed, folder = tmp_path / "a.mp4", channel_folder(settings.clips, name)
    media.record(feed if feed.exists() else media.make(feed, 1200, NTSC), folder, keep=600)
    sink = LiveClips(settings, name)
    for first, stop, score in segments:
        sink.send(Skim(time=float(first / NTSC), end=float(stop / NTSC), score=score, decided=40))
    sink.close()
    return folder


def test_each_segment_becomes_a_clip(tmp_path, settings):
    clips = sorted(run(tmp_path, settings, [(0, 30, 1), (701, 790, 1)]).glob("*.mp4"))
    assert list(map(numbers_of, clips)) == [list(range(30)), list(range(701, 790))]
    heard = media.heard_at(media.sound_of(clips[1]), 1, media.noise(41), 24.4)
    assert heard == pytest.approx(701 / NTSC + 1, abs=0.002)


def test_catch_up_takes_the_last_minutes_or_the_best_of_them(tmp_path, settings):
    folder = run(tmp_path, settings, [(30, 60, 0.9), (700, 760, 0.2), (1000, 1060, 0.8)])
    catch_up(folder.parent, tmp_path / "last.mp4", settings, minutes=0.5)
    assert numbers_of(tmp_path / "last.mp4") == [*range(700, 760), *range(1000, 1060)]
    catch_up(folder, tmp_path / "best.mp4", settings, minutes=5, duration=3.01)
    assert numbers_of(tmp_path / "best.mp4") == [*range(30, 60), *range(1000, 1060)]
    with pytest.raises(StreamsalError, match="no segment was selected"):
        catch_up(folder, tmp_path / "none.mp4", settings, minutes=0.02)


def test_catch_up_reaches_back_over_a_restart(tmp_path, settings):
    run(tmp_path, settings, [(900, 930, 1)])
    folder = run(tmp_path, settings, [(100, 130, 1)])
    catch_up(folder, tmp_path / "both.mp4", settings, minutes=5)
    assert numbers_of(tmp_path / "both.mp4") == [*range(900, 930), *range(100, 130)]


def test_catch_up_asks_which_channel(tmp_path, settings):
    for name in ("one", "two"):
        run(tmp_path, settings, [], name)
    with pytest.raises(UsageError, match=r"one.*two"):
        catch_up(tmp_path / "clips", tmp_path / "out.mp4", settings, minutes=1)


def test_old_clips_go_but_other_files_stay(tmp_path, settings):
    folder = run(tmp_path, settings, [(0, 10, 1)])
    (folder / "mine.mp4").touch()
    old = {*folder.glob("*.*")}
    for path in old:
        os.utime(path, (0, 0))
    run(tmp_path, settings, [(0, 10, 1)])
    assert old & {*folder.glob("*.*")} == {folder / "mine.mp4"}


@pytest.mark.parametrize("name", ["..", "../up", "/etc", "a/b", "."])
def test_a_channel_stays_in_the_folder(tmp_path, settings, name):
    assert channel_folder(settings.clips, name).resolve().parent == tmp_path.resolve() / "clips"


def test_live_clips_keep_subtitles_and_every_sound_track(tmp_path, settings, ffmpeg):
    feed, subtitles = tmp_path / "b.ts", tmp_path / "words.srt"
    ffmpeg("-i", media.make(tmp_path / "a.mp4", 300), "-map", 0, "-map", "0:a", "-c", "copy", feed)
    subtitles.write_text("1\n00:00:07,000 --> 00:00:08,000\nA red boat\n")
    settings = replace(settings, name="news", subtitles=str(subtitles), only=("keywords",))
    survey(str(feed), settings)
    sink = LiveClips(settings, "news")
    sink.send(Skim(time=6, end=9, score=1, decided=12))
    sink.close()
    folder = channel_folder(settings.clips, "news")
    catch_up(folder, folder / "all.mp4", settings, minutes=1)
    paths = list(folder.glob("*.mp4"))
    assert len(paths) == 2
    for path in paths:
        with av.open(path) as clip:
            assert len(clip.streams.audio) == 2
            [line] = (packet for packet in clip.demux(subtitles=0) if packet.size > 2)
            shown = pytest.approx(1 - 0.064)  # The sound begins one AAC frame earlier.
        assert (float(line.pts * line.time_base), bytes(line)[2:]) == (shown, b"A red boat")
