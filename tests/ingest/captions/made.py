"""Subtitles in broadcast formats, and a way to read them back."""

import struct

from streamsal.pipeline.ingest import read_blocks
from streamsal.settings import load_settings

# Hamming 8/4, from the parity equations of EN 300 706.
_TESTS = (0b10100011, 0b10001110, 0b00111010, 0b11111111)
HAMMING = {
    sum((byte >> 2 * bit + 1 & 1) << bit for bit in range(4)): byte
    for byte in range(256)
    if all((byte & test).bit_count() & 1 for test in _TESTS)
}


def read(source, **settings):
    blocks = list(read_blocks(str(source), load_settings(**settings)))
    previous = -1.0
    for block in blocks:
        assert all(previous < caption.known <= block.now for caption in block.captions)
        previous = block.now
    return [caption for block in blocks for caption in block.captions]


def stl(cues, start="00000000", comments=()):
    """EBU STL at 50 frames a second, in French."""
    header = b"850STL50.011000F".ljust(238) + b"%05d" % len(cues)
    data = (header.ljust(256) + start.encode()).ljust(1024)
    for number, (*times, text) in enumerate(cues):
        stamps = [[t // 3600, t // 60 % 60, t % 60 // 1, t % 1 * 50] for t in times]
        data += struct.pack("<BH", 0, number) + b"\xff\0" + bytes(map(int, stamps[0] + stamps[1]))
        body = text.replace("é", "\xc2e").replace("\n", "\x8a").encode("latin-1")
        data += bytes([20, 2, number in comments]) + body.ljust(112, b"\x8f")
    return data


def line(magazine, row, data):
    """One teletext packet as a data unit."""
    packet = bytes([HAMMING[magazine & 7 | (row & 1) << 3], HAMMING[row >> 1]]) + data
    return b"\x03\x2c\xe7\xe4" + bytes(int(f"{byte:08b}"[::-1], 2) for byte in packet)


def header(page, option=0, erase=True):
    options = int(f"{option:03b}"[::-1], 2) << 1
    nibbles = [page % 10, page // 10 % 10, 0, 8 * erase, 0, 8, 0, options]
    return line(page // 100, 0, bytes(HAMMING[nibble] for nibble in nibbles).ljust(40))


def row(page, number, text):
    codes = f"\x0b\x0b{text}\x0a\x0a".ljust(40).encode()
    return line(page // 100, number, bytes(c | (c.bit_count() % 2 == 0) << 7 for c in codes))


def triplets(page, number, *values):
    data = bytes([HAMMING[0]])
    for value in (*values, *[0x7FF] * (13 - len(values))):
        places = [place for place in range(1, 24) if place.bit_count() > 1]
        ones = {place for bit, place in enumerate(places) if value >> bit & 1}
        ones |= {test for test in (1, 2, 4, 8, 16) if not sum(bool(p & test) for p in ones) % 2}
        ones |= set() if len(ones) % 2 else {24}
        data += sum(1 << place - 1 for place in ones).to_bytes(3, "little")
    return line(page // 100, number, data)
