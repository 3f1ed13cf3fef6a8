"""`streamsal breaks`, and the messages that breaks carry."""

import numpy as np
import pytest
import threefive

from streamsal.events import Break, Stream
from streamsal.frame_index import FrameIndex, FrameStamps
from tests.support import analysed, of, parsed, times


def test_the_best_break_is_printed_for_export(cli, demo_video, tmp_path):
    done = cli("breaks", demo_video, "--count", 1)
    events = parsed(done.stdout)
    assert [event["seq"] for event in events] == [0, 1, 2]
    assert times(events, "break")[0] == pytest.approx(32, abs=1.3)
    (saved := tmp_path / "breaks.jsonl").write_text(done.stdout)
    assert cli("export", saved, "--what", "breaks", "--to", "youtube").stdout.count("Part ") == 2


def test_one_about_every_so_often(cli, demo_video):
    done = cli("breaks", demo_video, "--every", "0:16", "--set", "breaks.spacing=5")
    assert times(parsed(done.stdout), "break") == pytest.approx([16, 32, 48], abs=1.5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "--set", "breaks.count=3"], "`streamsal breaks` and `streamsal mark`"),
        (["run", "--set", "breaks.every=60"], "`streamsal breaks` and `streamsal mark`"),
        (["breaks", "--count", "2", "--every", "1:00"], "not both"),
        (["breaks", "--count", "0"], "breaks.count"),
        (["breaks", "--every", "often"], "M:SS"),
        (["mark", "-o", "out.ts", "--deadline", "1:75"], "M:SS"),
    ],
)
def test_a_wrong_request_gets_one_line(cli, demo_video, arguments, cause):
    done = cli(*arguments, demo_video)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_ids_are_the_same_for_a_file_and_differ_by_name_and_for_each_run_of_a_feed(demo_video):
    def ids(**settings):
        events = analysed(demo_video, only="breaks", breaks={"fast": True}, **settings)
        return {event["event_id"] for event in of(events, "break")}

    first, feed = ids(name="one"), {"name": "one", "input": {"live": True}}
    assert ids(name="one") == first != set()
    assert len(first | ids(name="two") | ids(**feed) | ids(**feed)) == 4 * len(first)


@pytest.mark.parametrize("command", ["time_signal", "splice_insert"])
def test_the_end_of_a_block_has_the_id_of_its_start(command):
    index = FrameIndex(Stream(time=0, decided=0, state="started", frame_rate="25/1"))
    frames = np.arange(2500)
    index.add(FrameStamps(frames / 25, frames, frames * 3600, frames / 25 + 2e9, (1, 90_000), 0))
    common = {"decided": 99, "score": 1, "reasons": [], "command": command}
    start = index.stamp(Break(time=10, start=10, duration=60, **common))
    end = index.stamp(Break(time=70, start=10, out_of_network=False, **common))
    other = index.stamp(Break(time=70, start=70, duration=30, **common))
    assert start.event_id == end.event_id != other.event_id
    cues = [threefive.Cue(event.scte35) for event in (start, end)]
    assert {cue.command.name.lower().replace(" ", "_") for cue in cues} == {command}
    assert [(cue.command.pts_time, cue.descriptors[0].segmentation_type_id) for cue in cues] == [
        (10, 0x34),
        (70, 0x35),
    ]


@pytest.mark.parametrize("fast", [False, True])
def test_black_under_real_speech_is_no_break(data, demo_video, ffmpeg, tmp_path, fast):
    def found(*sound):
        black = "drawbox=t=fill:c=black:enable=between(t\\,12\\,15.9)"
        ffmpeg("-i", demo_video, *sound, "-t", 18, "-vf", black, video := tmp_path / "a.ts")
        events = analysed(video, only="breaks", breaks={"fast": fast, "spacing": 0})
        return 12 in map(round, times(events, "break"))

    voice = data / "speech" / "acoustic_corpus.wav"  # 16 s is in the middle of a phrase.
    assert found("-an")
    assert not found("-ss", 4, "-i", voice, "-map", "0:v", "-map", "1:a")
