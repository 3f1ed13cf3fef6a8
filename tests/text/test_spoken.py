import pytest

from streamsal.stream.block import Caption
from streamsal.text.spoken import Repeats, split_words, spoken_lines, written_words


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("[music]", ""),
        ("(door slams) Who is it?", "Who is it"),
        ("[crowd\ncheering] Go!", "Go"),
        ("[ CROWD", ""),
        ("CHEERING ] GO", "GO"),
        ("♪ la la la ♪", ""),
        ("*sighs* Fine.", "Fine"),
        (">> ANNA: Run!", "Run"),
        (">> Reporter: It rained.", "It rained"),
        ("- MAN 2: Stop.\n- Dr. Lee: Why?", "Stop Why"),
        ("ANNA (whispering): Hush.", "Hush"),
        ("HERE'S THE THING: WE LOST.", "HERE'S THE THING WE LOST"),
        ("I need this: a boat.", "I need this a boat"),
        ("At 10:30 it cost 1,000.50", "At 10:30 it cost 1,000.50"),
        ("Don\u2019t, cafe\u0301", "Don't café"),
        ("नमस्ते दुनिया", "नमस्ते दुनिया"),
        ("<script> =1+1", "1+1"),
    ],
)
def test_only_spoken_words_are_kept(text, spoken):
    assert [word for word, _ in split_words(" ".join(spoken_lines(text)))] == spoken.split()


@pytest.mark.parametrize(
    "text",
    [
        "It's|$5.50,|or|€4,|10%|off!",
        "-5°C|at|AT&T's|well-known|U.S.|lab...|#1|in|C++|&c.",
        '"Stop!"|- Why?|¿Qué?|« Non !»|5 € &|more',
        "そうです。|「はい」",
    ],
)
def test_words_are_written_as_they_came(text):
    (line,) = spoken_lines(text.replace("|", " " * text[1].isascii()))
    assert written_words(line) == text.split("|")
    assert len(split_words(line)) == len(text.split("|"))


def test_an_aside_leaves_no_gap_before_punctuation():
    assert spoken_lines("Well (sighs), no.") == ["Well, no."]


@pytest.mark.parametrize(
    ("cues", "fresh"),
    [
        (
            [
                (0, 2, "one a"),
                (2, 4, "one a\ntwo b"),
                (4, 6, "one a\ntwo b\nc"),
                (6, 8, "two b\nc\nd"),
            ],
            ["one a", "two b", "c", "d"],
        ),
        ([(0, 1, "We"), (1, 2, "We sail"), (2, 3, "We sail now")], ["We", "sail", "now"]),
        ([(0, 2, "Cut in two"), (2, 3, "Cut in two")], ["Cut in two", None]),
        ([(0, 1, "One"), (0, 1, "Two"), (0, 3, "One"), (0, 3, "Two")], ["One", "Two", "", None]),
        ([(0, 1, "Emo?"), (1.5, 2, "Emo?")], ["Emo?", "Emo?"]),
        ([(0, 1, "No."), (1, 2, "No, never.")], ["No.", "No, never."]),
    ],
)
def test_a_line_counts_once(cues, fresh):
    repeats = Repeats()
    assert [repeats.fresh(Caption(0, *cue)) for cue in cues] == fresh
