from functools import partial

import numpy as np
import pytest
from msgspec.structs import replace

from streamsal.content.detector import ContentDetector, review
from streamsal.content.meter import ContentMeter
from streamsal.stream.block import Block, Caption
from streamsal.stream.conformance import check_operator
from tests.content.made import Channel, both, live, outline, scenery, with_logo

ALL_PROGRAMME = [(0, "programme")]


def letterboxed(rgb):
    rgb[:25] = rgb[-25:] = 0
    return rgb


@pytest.fixture(scope="module")
def one_break():
    channel = Channel().shots(150, mark=with_logo).adverts(20, 15, 30)
    return channel.shots(6).shots(60, mark=with_logo).evidence()


def test_a_block_is_dated_by_its_separators_although_the_logo_returns_late(one_break):
    assert both(one_break) == [(0, "programme"), (150, "advert"), (216.2, "programme")]
    _, advert, programme = live(one_break)
    assert {"no channel logo", "black", "silence"} <= {*advert.reasons}
    assert "the channel logo" in programme.reasons
    assert 0.8 < advert.confidence < 1


@pytest.mark.parametrize("deadline", [2, 2.3, 7, 30, 86_400])
def test_every_deadline_is_kept(one_break, deadline):
    events = live(one_break, deadline)
    assert [event.kind for event in events] == ["programme", "advert", "programme"]
    assert all(0 <= event.decided - event.time <= deadline for event in events)


def test_the_operators_conform(one_break):
    check_operator(ContentMeter)
    check_operator(ContentDetector, Block(now=400.0, evidence=one_break.evidence))
    check_operator(lambda: ContentDetector(2), one_break.split(40)[0])


@pytest.mark.parametrize("place", [(14, 20), (270, 20), (50, 160), (270, 172)])
@pytest.mark.parametrize("frame", [np.copy, letterboxed])
def test_a_logo_alone_marks_a_block(place, frame):
    def mark(rgb):
        return with_logo(frame(rgb), place)

    channel = Channel().shots(140.3, mark=mark).shots(50, mark=frame).shots(40, mark=mark)
    assert both(channel.evidence()) == [(0, "programme"), (140.3, "advert"), (190.3, "programme")]


def test_hindsight_finds_the_trailers_that_a_recording_opens_on():
    channel = Channel().shots(41, each=1.3, mark=partial(with_logo, text="NEXT")).shots(24, each=2)
    evidence = channel.shots(200, mark=with_logo).evidence()
    assert outline(review(evidence)) == [(0, "advert"), (65, "programme")]
    assert outline(live(evidence)) == ALL_PROGRAMME  # Their logo is not taken for the channel's.


def test_a_logo_that_is_dropped_or_hidden_by_white_is_no_advert():
    channel = Channel().shots(140, mark=with_logo).shots(14).shots(30, mark=with_logo)
    channel.shots(60, mark=lambda rgb: with_logo(rgb // 16 + 240)).shots(30, mark=with_logo)
    assert both(channel.evidence()) == ALL_PROGRAMME


def test_a_grey_logo_that_a_bright_sky_hides_is_no_advert():
    def mark(rgb):
        return with_logo(rgb, ink=200)

    channel = Channel().shots(140, mark=lambda rgb: mark(rgb // 2))
    channel.shots(70, mark=lambda rgb: mark(rgb // 16 + 192))
    assert both(channel.shots(30, mark=lambda rgb: mark(rgb // 2)).evidence()) == ALL_PROGRAMME


def test_a_white_logo_is_missed_on_a_bright_ground_that_it_has_shown_on():
    channel = Channel().shots(140, mark=with_logo)
    channel.shots(8.2, mark=lambda rgb: with_logo(rgb // 16 + 205))
    channel.shots(70, mark=lambda rgb: rgb // 16 + 192).shots(30, mark=with_logo)
    assert both(channel.evidence()) == [(0, "programme"), (148.2, "advert"), (218.2, "programme")]


def test_an_overlay_that_white_hides_does_not_speak_for_the_others():
    def mark(rgb):
        return with_logo(with_logo(rgb), (14, 20), "12:05")

    def white_corner(rgb):
        rgb[:40, :80] = 255
        return rgb

    channel = Channel().shots(140.3, mark=mark).shots(90, mark=white_corner).shots(40, mark=mark)
    assert outline(review(channel.evidence()))[1:] == [(140.3, "advert"), (230.3, "programme")]


def test_titles_without_a_clips_watermark_are_no_advert():
    channel = Channel().shots(20).shots(150, mark=with_logo).shots(15)
    assert both(channel.evidence()) == ALL_PROGRAMME


def test_a_studio_and_a_letterbox_are_no_logos():
    channel, studio = Channel(), with_logo(scenery(1))
    for step in range(50):  # Someone walks about before a fixed camera.
        picture = studio.copy()
        picture[50:130, 60:260] = scenery(step)[50:130, 60:260]
        channel.show(picture, 3, cut=False)
    channel.shots(60).shots(150, mark=letterboxed).shots(60).shots(30, mark=letterboxed)
    assert both(channel.evidence()) == ALL_PROGRAMME


def test_a_programme_without_the_logo_is_no_endless_advert():
    evidence = Channel().shots(300, mark=with_logo).adverts(30, 30).shots(200).evidence()
    assert outline(review(evidence))[1:] == [(300, "advert"), (360.9, "programme")]
    assert live(evidence)[-1].kind == "programme"


def test_without_a_logo_items_of_round_lengths_are_adverts_and_other_pauses_are_not():
    def channel(*lengths):
        return Channel().shots(100).adverts(*lengths).shots(100).evidence()

    assert outline(review(channel(20, 30, 15)))[1:] == [(100, "advert"), (166.2, "programme")]
    assert both(channel(22, 33.5, 17)) == ALL_PROGRAMME
    assert both(channel(30)) == ALL_PROGRAMME


def test_a_films_many_fades_are_no_items_although_two_are_round_by_chance():
    channel = Channel().shots(60).adverts(22, 13.5, 37, 20, 30, 17.5, 8).shots(60)
    assert both(channel.evidence()) == ALL_PROGRAMME


def test_a_recording_may_open_in_the_middle_of_an_item():
    evidence = Channel().shots(12, each=1.7, level=0.08).adverts(20, 30).shots(200).evidence()
    assert outline(review(evidence)) == [(0, "advert"), (62.9, "programme")]


def test_an_advert_that_was_seen_before_is_known_at_once():
    def found(seed):
        channel = Channel().shots(100).adverts(30, 20, 15, 30, 20, seed=7).shots(100)
        evidence = channel.shots(30, each=1.7, seed=seed).shots(60).evidence()
        assert outline(review(evidence))[3:] == outline(live(evidence))[3:]
        return outline(live(evidence))[3:]

    assert found(seed=7 + 150) == [(316.8, "advert"), (346.8, "programme")]
    assert found(seed=9000) == []


def test_a_loop_and_a_fast_loud_scene_are_programme():
    channel = Channel()
    for _ in range(4):
        channel.shots(60, seed=5)
    channel.shots(120, each=0.8, level=0.3, mark=letterboxed).shots(60)
    assert both(channel.evidence()) == ALL_PROGRAMME


def test_captions_that_stop_are_a_reason():
    starts = [*range(0, 97, 3), *range(167, 260, 3)]
    captions = Block(captions=[Caption(t, t, t + 2, "Words.") for t in starts])
    advert = review(Channel().shots(100).adverts(20, 30, 15).shots(100).evidence(captions))[1]
    assert {"the captions stopped", "louder sound", "fast cutting"} <= {*advert.reasons}


def test_missing_input_is_no_evidence():
    channel = Channel().shots(150, mark=with_logo)
    for _ in range(3):
        channel.outage(30).shots(5, mark=with_logo)
    assert both(channel.evidence()) == ALL_PROGRAMME


def test_sound_alone_is_programme():
    sound = Channel().shots(40).adverts(20, 30, 15).shots(40).stream()
    evidence = Channel().outage(0).evidence(replace(sound, pictures=None, greys=(), events=()))
    assert both(replace(evidence, now=sound.now)) == ALL_PROGRAMME
