from concurrent.futures import Future

import numpy as np
import pytest
from streamsal_whisper.settings import WhisperSettings
from streamsal_whisper.transcriber import Transcriber
from streamsal_whisper.worker import Transcript, Worker

from benchmarks.word_alignment import read_recording
from streamsal.errors import StreamsalError
from streamsal.events import Stream
from streamsal.pipeline.survey import survey
from streamsal.plugins import load_operator
from streamsal.settings import load_settings
from streamsal.stream.block import SAMPLE_RATE, Block, Caption, Track
from streamsal.stream.conformance import check_operator, cut
from streamsal.stream.operator import run
from streamsal.text.spoken import bare_parts


class Stalled:
    """A worker that answers only when a test does."""

    def __init__(self):
        self.loaded, self.replies = Future(), []

    def transcribe(self, sound):
        self.replies.append(Future())
        return self.replies[-1]

    def close(self):
        pass


class Shared:
    """The real worker, which outlives the operators that use it."""

    def __init__(self, worker):
        self.loaded, self.transcribe = worker.loaded, lambda sound: worker.transcribe(sound)

    def close(self):
        pass


@pytest.fixture(scope="module")
def worker():
    real = Worker(WhisperSettings())
    yield Shared(real)
    real.close()


def noise(seconds, **fields):
    sound = np.random.default_rng(0).normal(0, 0.1, seconds * SAMPLE_RATE).astype(np.float32)
    return Block(now=float(seconds), sound=Track(0, sound, SAMPLE_RATE), **fields)


def started(**details):
    return [Stream(time=0, decided=0, state="started", **details)]


def test_conforms(worker, data):
    sound = read_recording(data / "speech/acoustic_corpus.wav")[0][: 14 * SAMPLE_RATE]
    stream = Block(now=14.0, sound=Track(0, sound, SAMPLE_RATE))
    check_operator(lambda: Transcriber(WhisperSettings(), worker), stream)


def test_noise_gives_no_words(worker):
    assert not run(Transcriber(WhisperSettings(), worker), [noise(6)]).captions


def test_speech_becomes_words_in_the_pipeline(data):
    path = data / "speech/cold_corpus.wav"
    words = survey(str(path), load_settings(plugins={"whisper": {}})).values.words
    truth = read_recording(path)[1]
    found = [
        any(text in bare_parts(word.text) and abs(word.start - start) < 2 for word in words)
        for start, _, text in truth
    ]
    assert np.mean(found) > 0.7


@pytest.mark.parametrize("details", [{"live": True}, {"live": False, "realtime": True}])
def test_a_live_feed_never_waits_for_the_model(caplog, details):
    stalled = Stalled()
    operator = Transcriber(WhisperSettings(), stalled)
    for block in cut(noise(60, events=started(**details)), np.arange(0.5, 60, 0.5).tolist()):
        assert not operator.push(block).captions
    assert sum(not reply.cancelled() for reply in stalled.replies) == 4
    assert caplog.text.count("slower than the feed") == 1
    stalled.loaded.set_result(Transcript())
    stalled.replies[0].set_result(Transcript([(1.0, 2.0, "Hello")], "en"))
    assert operator.push(Block(now=60.5)).captions == [Caption(60.5, 1.0, 2.0, "Hello", "en")]


@pytest.mark.parametrize(
    "fields",
    [
        {"events": started(tracks=[{"kind": "subtitles"}])},
        {"captions": [Caption(1.0, 1.0, 2.0, "From the picture")]},
    ],
)
def test_a_captioned_feed_is_not_transcribed(fields):
    stalled = Stalled()
    run(Transcriber(WhisperSettings(wait=False), stalled), [noise(20, **fields)])
    assert stalled.replies == []


def test_a_folder_without_a_model_is_named(tmp_path):
    operator = load_operator("whisper", "text", {"model": str(tmp_path)})
    with pytest.raises(StreamsalError, match=f"plugin 'whisper' failed: .*{tmp_path.name}"):
        run(operator, [noise(3)])
