import pytest

from streamsal.ingest.captions.sidecar import read_sidecar
from streamsal.text.settings import TextSettings
from streamsal.text.spoken import split_words, spoken_lines
from streamsal.text.tagger import Tagger, weigh


def sentences(path):
    return [" ".join(spoken_lines(text)) for _, _, text in read_sidecar(path, TextSettings()).cues]


@pytest.mark.parametrize("case", [str, str.upper, str.title])
@pytest.mark.parametrize(
    ("text", "weights"),
    [
        ("Evil is stirring in Mordor", [0.7, 0.5, 0.5, 0.2, 1.0]),
        ("Taken by Isildur from the hand of Sauron", [0.5, 0.2, 1.0, 0.2, 0.5, 0.5, 0.2, 1.0]),
        ("We book flights to London with John", [0.2, 0.5, 0.7, 0.2, 1.0, 0.2, 1.0]),
        ("Ask Mr. Clay", [0.5, 1.0, 1.0]),
        ("Water? You're very kind.", [0.7, 0.2, 0.2, 0.7]),
    ],
)
def test_weights_follow_the_part_of_speech_in_any_case(text, weights, case):
    assert weigh(split_words(case(text))) == weights


def test_a_capital_inside_a_sentence_marks_a_name():
    assert weigh(split_words("Ask Clay for clay")) == [0.5, 1.0, 0.2, 0.7]


def test_a_whole_film_in_capitals_keeps_its_weights(data):
    pairs = [
        pair
        for text in sentences(data / "subtitles/plan9_from_outer_space.scc")
        for pair in zip(weigh(split_words(text)), weigh(split_words(text.upper())), strict=True)
    ]
    assert sum(a == b for a, b in pairs) > 0.95 * len(pairs) > 6000


@pytest.mark.parametrize("label", [None, "en"])
@pytest.mark.parametrize("language", ["de", "es", "fr-Goofy", "it", "nl", "ru", "en"])
def test_the_words_tell_the_language_whatever_the_label(data, caplog, language, label):
    tagger = Tagger()
    texts = sentences(data / f"subtitles/tears_of_steel.{language}.srt")
    english = [tagger.is_english([word for word, _ in split_words(text)], label) for text in texts]
    if language == "en":
        assert all(english) and not caplog.records
    else:
        assert not any(english[1 if label else 0 :])
        assert len(caplog.records) == 1 and "not English" in caplog.text


@pytest.mark.parametrize("language", ["und", "qaa", None])
def test_an_undetermined_language_is_judged_by_its_words(language):
    assert Tagger().is_english(["Morning", "comes", "to", "the", "harbour"], language)
