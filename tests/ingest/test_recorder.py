import errno
import math
from pathlib import Path

import av
import pytest

from streamsal.errors import StreamsalError
from streamsal.ingest.recorder import Recorder
from streamsal.ingest.recording import Recording, read_chunk
from streamsal.ingest.sound_tracks import SoundTracks
from tests.outputs.video.media import make, record


@pytest.fixture(scope="module")
def feed(tmp_path_factory, program):
    program("ffmpeg")
    return make(tmp_path_factory.mktemp("feed") / "a.mp4", 500)


def times(folder):
    chunks = Recording(folder).chunks()
    return [time - head.origin for _, path in chunks for head, _, time, _, _ in read_chunk(path)]


def test_keeps_a_bounded_stretch(feed, tmp_path):
    record(feed, tmp_path, keep=60, loops=10)
    assert max(times(tmp_path)) > 199
    assert 120 < min(times(tmp_path)) < 140


def test_a_hold_keeps_what_a_reader_needs(feed, tmp_path):
    Recording(tmp_path).folder.mkdir()
    with Recording(tmp_path).hold(0):
        record(feed, tmp_path, keep=60, loops=5)
    assert min(times(tmp_path)) <= 0


def test_a_later_run_follows_the_earlier_one(feed, tmp_path):
    record(feed, tmp_path, keep=600)
    _, end = Recording(tmp_path).latest()
    record(feed, tmp_path, keep=600)
    assert Recording(tmp_path).latest()[0] > end


def test_a_chunk_cut_short_is_read_as_far_as_it_goes(feed, tmp_path):
    record(feed, tmp_path, keep=600)
    _, path = Recording(tmp_path).chunks()[0]
    whole = list(read_chunk(path))
    path.write_bytes(path.read_bytes()[:-3])
    assert list(read_chunk(path)) == whole[:-1]


def test_two_runs_cannot_share_a_folder(tmp_path):
    first = Recorder(tmp_path, 60)
    with pytest.raises(StreamsalError, match="another run"):
        Recorder(tmp_path, 60)
    first.close()
    Recorder(tmp_path, 60).close()


def test_a_full_disk_stops_a_spool_but_not_a_feed(feed, tmp_path, monkeypatch, caplog):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "open", full)
    record(feed, tmp_path, keep=60)
    assert caplog.text.count("No space left") == 1
    with pytest.raises(StreamsalError, match="No space left"):
        record(feed, tmp_path, keep=math.inf)


def test_leaves_packets_as_they_were(feed, tmp_path):
    recorder = Recorder(tmp_path, 60)
    with av.open(feed) as container:
        recorder.attach(container.streams.video[0], SoundTracks([], None, None), None)
        packet = next(container.demux(video=0))
        before = bytes(packet), packet.pts, packet.dts, packet.stream
        recorder.packet(packet, 0.0)
        assert (bytes(packet), packet.pts, packet.dts, packet.stream) == before
    recorder.close()
