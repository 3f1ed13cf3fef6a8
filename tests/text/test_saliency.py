import subprocess
import sys

import numpy as np
import pytest

from benchmarks.word_alignment import even_starts, make_cues, read_recording, word_starts
from streamsal.stream.block import SAMPLE_RATE, Block, Caption, Track
from streamsal.stream.conformance import check_operator, sample_stream
from streamsal.stream.operator import run
from streamsal.text.saliency import TextSaliency
from streamsal.text.settings import TextSettings


def cue(start, end, text, known=None, language="en"):
    return Caption(start if known is None else known, start, end, text, language)


def analyse(*captions, timed=True, now=20.0, sound=None):
    track = None if sound is None else Track(0, sound, SAMPLE_RATE)
    return run(
        TextSaliency(TextSettings(), timed), [Block(now=now, captions=captions, sound=track)]
    )


def places(block):
    return [(word.start, word.end, word.text, word.weight) for word in block.words]


@pytest.fixture(scope="module")
def speech(data):
    return read_recording(data / "speech/acoustic_corpus.wav")


@pytest.mark.parametrize("timed", [True, False])
def test_conforms(timed):
    check_operator(lambda: TextSaliency(TextSettings(), timed), sample_stream(30))


def test_conforms_while_it_aligns(speech):
    sound, truth = speech
    track = Track(0, sound[: 18 * SAMPLE_RATE], SAMPLE_RATE)
    stream = Block(now=18.0, sound=track, captions=make_cues(truth[:20], 0, 0.3))
    check_operator(lambda: TextSaliency(TextSettings(), True), stream)


@pytest.mark.parametrize("timed", [True, False])
def test_the_curve_is_each_words_weight_and_zero_between(timed):
    block = analyse(cue(2, 4, "Fire in Mordor"), timed=timed)
    assert places(block) == [
        (2, 2.667, "Fire", 0.7),
        (2.667, 3.111, "in", 0.2),
        (3.111, 4, "Mordor", 1.0),
    ]
    curve = block.curves["text"]
    assert curve.stop == 500
    steps = np.array([49, 50, 70, 99, 100]) - curve.start
    assert curve.values[steps] == pytest.approx([0, 0.7, 0.2, 1, 0])


def test_without_text_there_is_no_curve_and_nothing_is_loaded():
    code = """if True:
        import sys
        from streamsal.ingest.captions.reader import CaptionReader
        from streamsal.stream.operator import Block, run
        from streamsal.text.saliency import TextSaliency, TextSettings
        assert not CaptionReader("-", None, TextSettings()).take(1.0)
        assert not run(TextSaliency(TextSettings(), False), [Block(now=9.0)]).curves
        assert not {"pocketsphinx", "pysubs2", "streamsal.text.tagger"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", code], check=True)


def test_late_text_gives_words_but_no_curve():
    block = analyse(cue(2, 4, "Fire in Mordor", known=9), timed=False)
    assert [word.known for word in block.words] == [9, 9, 9]
    assert not block.curves


def test_overlapping_and_repeated_cues_are_as_the_clean_ones():
    clean = analyse(cue(1, 3, "The ship sails"), cue(3, 5, "to Lisbon today"))
    overlapping = analyse(cue(3, 5, "to Lisbon today"), cue(1, 3.7, "The ship sails"))
    rolling = analyse(
        cue(1, 3, ">> ANNA: The ship sails"), cue(3, 5, "The ship sails\nto Lisbon today [horn]")
    )
    assert len(clean.words) == 6
    assert places(overlapping) == places(rolling) == places(clean)


def test_words_keep_their_punctuation_and_the_weights_that_they_have_without_it():
    plain, marked = (places(analyse(cue(1, 3, t))) for t in ("Pay 5.50 Anna", '"Pay $5.50, Anna!"'))
    assert [word[2] for word in marked] == ['"Pay', "$5.50,", 'Anna!"']
    assert [(*word[:2], word[3]) for word in marked] == [(*word[:2], word[3]) for word in plain]


def test_a_long_cue_is_spread_over_as_long_as_it_can_take_to_say():
    assert analyse(cue(0, 90, "the boat " * 100), now=100.0).words[-1].end == 90
    assert analyse(cue(0, 90, "the boat"), now=100.0).words[-1].end == 60


def test_another_language_has_one_weight(caplog):
    block = analyse(cue(1, 3, "Die Hand war warm", language="ger"), cue(4, 6, "Ja", language="ger"))
    assert [word.weight for word in block.words] == [0.5] * 5
    assert caplog.text.count("not English") == 1


def test_alignment_beats_even_spreading(speech):
    sound, truth = speech
    cues, starts = make_cues(truth, 0, 0.3), np.array([word[0] for word in truth])
    aligned = np.median(abs(word_starts(sound, cues, align=True) - starts))
    assert aligned < 0.05 < np.median(abs(even_starts(cues) - starts)) / 2


def test_a_cue_longer_than_the_lookahead_is_aligned_in_parts(speech):
    sound, truth = speech
    words = truth[:28]
    long = cue(words[0][0], words[-1][1], " ".join(word[2] for word in words))
    assert long.end - long.start > 7
    errors = np.subtract(word_starts(sound, [long], align=True), [word[0] for word in words])
    assert np.median(abs(errors)) < 0.05


def test_numbers_and_unknown_names_are_aligned(program, ffmpeg, tmp_path):
    text = "Zorblat bought 42 boats in 1984"
    subprocess.run([program("espeak-ng"), "-ven-us", "-w", tmp_path / "a.wav", text], check=True)
    ffmpeg("-i", tmp_path / "a.wav", "-ar", SAMPLE_RATE, "-f", "f32le", tmp_path / "a.raw")
    voice = np.fromfile(tmp_path / "a.raw", np.float32)
    sound = np.random.default_rng(0).normal(0, 0.002, 10 * SAMPLE_RATE).astype(np.float32)
    sound[2 * SAMPLE_RATE :][: len(voice)] += voice
    words = analyse(cue(1, 7, text), sound=sound, now=10.0).words
    assert [word.text for word in words] == text.split()
    assert words[0].start == pytest.approx(2, abs=0.2)
    assert words[-1].end == pytest.approx(2 + len(voice) / SAMPLE_RATE, abs=0.5)


def test_words_that_are_not_heard_are_spread_over_their_cue():
    noise = np.random.default_rng(0).normal(0, 0.1, 10 * SAMPLE_RATE).astype(np.float32)
    caption = cue(2, 4.5, "The ship sails to Lisbon on Monday")
    assert places(analyse(caption, sound=noise, now=10.0)) == places(analyse(caption, now=10.0))
