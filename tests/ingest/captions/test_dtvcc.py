import random
import re

import pytest

from streamsal.ingest.captions.closed import ClosedCaptions
from streamsal.outputs.video.subtitles import as_last_given
from streamsal.text.settings import TextSettings
from tests.ingest.captions.made import read

HIDDEN, SHOWN = b"\x98\x00\0\0\0\0\0", b"\x98\x20\0\0\0\0\0"
DISPLAY = b"\x89\x01"
LINE21 = b"\xfc\x94\x25\xfc\xc1\xc2"  # Roll up, and "AB".


def triples(block, service=1):
    head = [service << 5 | len(block)] if service < 7 else [0xE0 | len(block), service]
    body = bytes(head) + block
    body += b"\0" * (len(body) % 2 == 0)
    packet = bytes([len(body) // 2 + 1]) + body
    return b"".join(
        bytes([0xFE + (at == 0)]) + packet[at : at + 2] for at in range(0, len(packet), 2)
    )


def decode(*frames, **settings):
    decoder = ClosedCaptions(TextSettings(**settings))
    for time, frame in enumerate(frames):
        decoder.feed(frame, time)
    return [(caption.start, caption.text) for caption in decoder.take(len(frames), last=True)]


def test_a_broadcast_gives_the_expected_text_and_times(data):
    listing = (data / "broadcast/cea608_708_bbb.expected-S1.708.txt").read_text("utf-8")
    lines = ["\n".join(re.findall(r'"([^"]*)"', line)) for line in listing.splitlines()]
    shown = [float(time.replace(",", ".")) for time in re.findall(r"(\d\d,\d+) - \{TGW", listing)]
    captions = as_last_given(read(data / "broadcast/cea608_708_bbb.ts", text={"service": 1}))
    assert [caption.text for caption in captions] == list(filter(None, lines))
    assert [caption.start for caption in captions] == pytest.approx(shown, abs=0.05)


@pytest.mark.parametrize(("service", "text"), [(3, "ÉTIREMENT."), (6, "که کشش است.")])
def test_other_services(data, service, text):
    assert read(data / "broadcast/cea608_708_bbb.ts", text={"service": service})[0].text.endswith(
        text
    )


def test_an_absent_service_is_named(data, caplog):
    assert read(data / "broadcast/cea608_708_bbb.ts", text={"service": 9}) == []
    assert "service 9 had no captions" in caplog.text


def test_it_is_used_only_where_there_is_no_cea_608():
    frame = triples(SHOWN + b"Hello\r")
    assert decode(b"\xfc\x80\x80" + frame) == [(0, "Hello")]
    assert decode(frame, LINE21) == [(1, "AB")]
    assert decode(LINE21 + frame, service=1) == [(0, "Hello")]


def test_roll_up_lines_come_once():
    blocks = (SHOWN + b"One ", SHOWN + b"twp\x08o\x03\r", b"Three")
    assert decode(*map(triples, blocks)) == [(0, "One two"), (2, "Three")]


def test_characters_styles_and_a_delay_in_an_extended_service():
    blocks = (
        HIDDEN + b"\x91abc\x7f Caf\xe9\x10\x25\x10\x18abc\r\x18\x04\x2f",
        b"\x8d\x05" + DISPLAY,
    )
    assert decode(*(triples(block, 20) for block in blocks), service=20) == [(1.5, "♪ Café…\nЯ")]


def test_text_that_is_never_shown_is_left_out():
    assert decode(triples(HIDDEN + b"Wrong\x88\x01Right"), triples(DISPLAY)) == [(1, "Right")]


def test_noise_does_no_harm():
    noise = random.Random(1)
    frames = [triples(noise.randbytes(noise.randrange(31))) for _ in range(3000)]
    assert (3001, "End") in decode(*frames, triples(b"\x8e\x8f"), triples(SHOWN + b"End"))
