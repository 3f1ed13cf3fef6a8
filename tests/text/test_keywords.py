import pytest

from streamsal.stream.block import Block, Caption
from streamsal.stream.conformance import check_operator
from streamsal.stream.operator import run
from streamsal.text.keywords import KeywordFinder


def phrases(*texts, language="en"):
    captions = [Caption(3 * n, 3 * n, 3 * n + 2, text, language) for n, text in enumerate(texts)]
    events = run(KeywordFinder(), [Block(now=100, captions=captions)]).events
    return [phrase for event in events for phrase in event.phrases]


def test_it_conforms():
    check_operator(KeywordFinder)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "We met Anna, Maria and O'Brien.", ["Anna", "Maria", "O'Brien"]),
        ("en", "It is in Anna's garden.", ["Anna", "garden"]),
        ("en", ">> HOST: THE RED BOAT IS IN LISBON.", ["red boat", "Lisbon"]),
        ("en", "Yeah, that is the thing, isn't it? Nooo! Hurry!", []),
        ("en", "[door slams] (thunder) ♪ sweet river ♪", []),
        ("en", "We sold AT&T to Spider-Man.", ["AT&T", "Spider-Man"]),
        ("en", "They teach C++ in the U.K. now", ["C++", "U.K."]),
        ("en", "APPLAUSE", []),
        ("de", "Haben Sie das Boot, oder hast du nicht etwas anderes?", ["Boot"]),
        ("fr", "Les autres prennent l'avion pour la même raison.", ["avion"]),
        ("ja", "これは空中庭園です", ["空中庭園"]),
    ],
)
def test_only_names_and_nouns_that_are_spoken_count(language, text, expected):
    assert phrases(text, language=language) == expected


def test_capitals_among_ordinary_captions_are_a_sound():
    assert phrases("This is the harbour.", "DOOR BELL") == ["harbour"]


def test_a_line_that_rolls_up_counts_once():
    assert phrases("this is the harbour", "this is the harbour\nand the boat") == [
        "harbour",
        "boat",
    ]


def test_late_captions_keep_the_order_and_the_bound():
    starts = {80: 1, 81: 70, 82: 65}
    captions = [Caption(at, t, t + 2, f"It is the boat, {t}.", "en") for at, t in starts.items()]
    events = run(KeywordFinder(), [Block(now=100, captions=captions)]).events
    assert [(event.time, event.decided) for event in events] == [(70, 81), (70, 82)]
