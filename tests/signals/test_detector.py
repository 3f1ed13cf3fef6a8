import numpy as np
import pytest
from msgspec.structs import replace

from streamsal.signals.detector import SignalDetector
from streamsal.signals.settings import SignalSettings
from streamsal.stream.block import Block, Missing, Pictures
from streamsal.stream.conformance import check_operator, sample_stream
from streamsal.stream.operator import run


def signals(stream):
    events = run(SignalDetector(), [stream]).events
    assert [event.time for event in events] == sorted(event.time for event in events)
    for event in events:
        assert event.decided - event.time <= getattr(SignalSettings(), event.kind) + 1
    return [(event.kind, event.state, pytest.approx(event.time, abs=0.05)) for event in events]


def test_it_conforms():
    check_operator(SignalDetector)


def test_a_black_silence_is_not_also_frozen():
    assert sorted(signals(sample_stream(20)), key=lambda signal: signal[:2]) == [
        ("black", "end", 12),
        ("black", "start", 9),
        ("silence", "end", 12),
        ("silence", "start", 9),
    ]


def test_a_held_picture_with_coding_noise_is_frozen():
    stream = sample_stream(9)
    pixels = stream.pictures.pixels
    pixels[75:150] = pixels[75] + (np.random.default_rng(0).random(pixels[75:150].shape) < 0.2)
    assert signals(stream) == [("freeze", "start", 3), ("freeze", "end", 6)]


def test_a_picture_that_stops_is_frozen_and_a_silence_inside_keeps_its_deadline():
    stream = sample_stream(9)
    stream.sound.values[round(3.02 * 16000) : 5 * 16000] = 0
    stream = replace(stream, pictures=stream.pictures.split(3)[0])
    assert signals(stream) == [
        ("silence", "start", 3.02),
        ("freeze", "start", 3),
        ("silence", "end", 5),
        ("freeze", "end", 9),
    ]


def test_what_is_too_short_is_not_reported():
    stream = sample_stream(8)
    stream.sound.values[16000:20000] = 0
    stream.pictures.pixels[50, 0] = 16
    assert signals(stream) == []


@pytest.mark.parametrize(("stall", "edges"), [(1.5, [0, 10]), (4, [0, 2.96, 3, 10])])
def test_a_signal_lasts_through_a_short_stall(stall, edges):
    times = np.arange(250) / 25
    black = Pictures(times, np.full((250, 3, 36, 64), 16, np.uint8))
    before, after = black.split(2.99)
    ticks = np.arange(3.5, 3.1 + stall, 0.5).tolist()
    away = [Block(now=now, missing=[Missing(now, stalled=True)]) for now in ticks]
    blocks = [Block(now=3, pictures=before), *away, Block(now=10, pictures=after)]
    assert [signal.time for signal in run(SignalDetector(), blocks).events] == edges


@pytest.mark.parametrize("stalled", [False, True])
def test_two_like_pictures_that_the_decoder_held_back_are_no_freeze(stalled):
    pictures = sample_stream(2).pictures
    pictures.pixels[-1] = pictures.pixels[-2]
    before, held_back = pictures.split(1.9)
    away = [Block(now=at / 2, missing=[Missing(at / 2, stalled=True)]) for at in range(5, 19)]
    back = Block(now=9.5, pictures=held_back, missing=[Missing(9.5, stalled=stalled)])
    assert run(SignalDetector(), [Block(now=2, pictures=before), *away, back]).events == []
