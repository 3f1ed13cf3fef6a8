"""Whole phrases, what is not programme, importance and topics, on made-up programmes."""

import numpy as np
import pytest
from msgspec.structs import replace

from streamsal.errors import StreamsalError
from streamsal.events import Content
from streamsal.plugins import load_embedder
from streamsal.saliency.settings import SaliencySettings
from streamsal.skim.live import LiveSkim
from streamsal.skim.settings import SkimSettings
from streamsal.skim.speech import BROKEN, Speech
from streamsal.skim.topic import Topic
from streamsal.skim.whole import select, select_skim
from streamsal.stream.block import Block, Caption, Track, Word
from streamsal.stream.conformance import check_operator
from streamsal.stream.operator import run
from tests.skim.test_selection import both, calm, held, live, lively, whole


def talk(seconds):
    """Phrases of 2 to 9 s, with 0.6 s between them."""
    speech = np.full(25 * seconds, 0.95, np.float32)
    for at in np.random.default_rng(1).integers(65, 240, seconds).cumsum():
        speech[at : at + 15] = 0
    speech[:15] = speech[-15:] = 0
    curves = lively(seconds).curves | {"speech": Track(0, speech)}
    return calm(seconds, curves=curves), speech


def content(*changes, delay=5):
    told = {"confidence": 1, "reasons": []}
    return [Content(time=t, decided=t + delay, kind=kind, **told) for t, kind in changes]


def saying(word, at):
    texts = {t: word if t == at else "weather" for t in range(2, 118)}
    words = [Word(t + 1, t, t + 0.6, text, 0.7) for t, text in texts.items()]
    return calm(120, [(t, t + 2, 0.3) for t in (20, 40, 60, 80)], words=words)


ADVERT = (0, "programme"), (100, "advert"), (200, "programme")


@both
def test_the_cross_fade_stays_in_pauses(skim):
    block, speech = talk(400)
    segments = skim(block)
    assert held(segments) == pytest.approx(80, abs=1.6 if skim is whole else 9)
    for edge in (round(25 * t) for each in segments for t in (each.time, each.end)):
        assert not speech[max(edge - 4, 0) : edge + 4].any()


@pytest.mark.parametrize(("probability", "is_dialogue"), [(0.99, True), (0.85, False)])
def test_quiet_voices_are_background_only_if_they_are_indistinct(probability, is_dialogue):
    audio = np.full((25 * 60, 3), 0.01, np.float32)
    audio[:125] = 0.5
    heard = np.full(25 * 60, probability, np.float32)
    speech = Speech(60, 0.2)
    speech.add(Block(now=60, curves={"audio": Track(0, audio), "speech": Track(0, heard)}))
    assert (speech.flaw(30) >= BROKEN) == is_dialogue


@both
def test_no_segment_is_shorter_than_asked(skim):
    assert min(each.end - each.time for each in skim(lively(400), shortest=8)) > 7.99


@both
def test_adverts_are_left_out_unless_included_or_pinned(skim):
    block = calm(300, [(t, t + 3, 1) for t in range(101, 195, 12)], events=content(*ADVERT))
    assert not held(skim(block), 100, 200)
    assert held(skim(block, include=("advert",)), 100, 200) > 10
    assert held(skim(block, preset="paper"), 100, 200) > 10
    assert held(skim(block, pin=((150, 155),)), 100, 200) == pytest.approx(5)


@pytest.mark.parametrize("delay", [5, 14, 30])
def test_adverts_earn_nothing_and_late_news_breaks_no_deadline(delay):
    block = replace(lively(400), events=content(*ADVERT, delay=delay))
    segments = live(block)
    assert held(segments) == pytest.approx(60, abs=9)
    assert not held(segments, 100 + delay, 200)
    assert max(each.decided - each.end for each in segments) <= 10
    settings = SaliencySettings(), SkimSettings()
    assert held(select_skim(block, *settings, ratio=0.2, duration=None)) == pytest.approx(60, 0.02)


def test_a_file_skim_says_what_it_leaves_out(caplog):
    caplog.set_level("INFO", "streamsal")
    block = replace(lively(400), events=content(*ADVERT))
    select_skim(block, SaliencySettings(), SkimSettings(), ratio=0.2, duration=None)
    assert "leaving out 100 s" in caplog.text


def test_what_stands_out_after_the_titles_loses_nothing():
    assert held(whole(calm(300, [(25, 28, 0.9), (150, 153, 0.7)]), 0.012), 25, 28) > 2


def test_titles_and_sign_offs_give_way_but_a_finish_does_not():
    segments = whole(calm(200, [(0, 200, 0.4)]))
    assert not held(segments, 0, 15) + held(segments, 185, 200)
    assert held(whole(calm(200, [(100, 103, 0.6), (195, 198, 0.9)]), 0.025), 195, 198) > 2


@both
def test_a_topic_is_found_by_its_stem(skim):
    block = saying("Sailing", 93)
    assert not held(skim(block, 0.06), 93, 93.6)
    assert held(skim(block, 0.06, about="sails"), 93, 93.6) > 0.5


@pytest.mark.parametrize(
    ("about", "language", "said", "is_on_it"),
    [
        ("the history of the church", "en", "the weather", False),
        ("the history of the church", "en", "two churches", True),
        ("die Geschichte der Kirche", "de", "der Hund", False),
        ("the", "en", "the weather", True),
        ("cafe\u0301", "fr", "un caf\u00e9", True),
        ("Anna\u2019s", "en", "Anna came", True),
        ("Anna\u2019s", "en", "plan s", False),
        ("태양광", "ko", "태양광은 싸다", True),
        ("hajó", "hu", "hajók", True),
    ],
)
def test_a_topic_is_matched_by_its_own_words(about, language, said, is_on_it):
    topic = Topic(about)
    words = [Word(3, 1, 2, text, 0.5) for text in said.split()]
    caption = Caption(known=3, start=1, end=2, text=said, language=language)
    topic.add(Block(words=words, captions=[caption]))
    assert (topic.relevance(0, 3) > 0.5) == is_on_it


def test_a_plugin_finds_a_topic_by_its_meaning(install_plugin):
    module = (
        "def sea(rows=1):\n"
        "    near = lambda text: 'yacht' in text or 'boats' in text\n"
        "    return lambda texts: [[near(text), not near(text)] for text in texts] * rows\n"
    )
    install_plugin(module, "[streamsal.embedding]\nsea = my_plugin:sea\n")
    block, settings, embed = (
        saying("yacht", 93),
        SkimSettings(about="boats"),
        load_embedder({"sea": {}}, "boats"),
    )
    assert not held(whole(block, 0.06, about="boats"), 93, 93.6)
    assert held(select(block, block.curves["fused"], settings, 7, embed), 93, 93.6) > 0.5
    assert held(run(LiveSkim(settings, 0.06, 1.0, embed), [block]).events, 93, 93.6) > 0.5
    with pytest.raises(StreamsalError, match=r"'sea'.*one row"):
        load_embedder({"sea": {"rows": 2}}, "boats")(["boats"])


def test_a_topic_without_text_is_reported_once(caplog):
    assert live(calm(200), about="boats")
    assert caplog.text.count("no subtitles") == 1


def test_the_live_skim_conforms_with_talk_adverts_and_a_topic():
    events = content((0, "programme"), (40, "advert"), (60, "programme"), delay=20)
    block = replace(talk(200)[0], events=events, words=lively(200).words)
    check_operator(lambda: LiveSkim(SkimSettings(about="word"), 0.2, 1.0), block)
