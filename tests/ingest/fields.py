"""H.264 with each field in a packet of its own (PAFF), which x264 cannot write."""

import re
from fractions import Fraction

import av
import numpy as np

_RAW_BLOCK = {"I": 25, "P": 30, "B": 48}  # The type of an uncompressed macroblock.


def golomb(*numbers):
    return "".join(f"{n + 1:0{2 * (n + 1).bit_length() - 1}b}" for n in numbers)


def aligned(bits):
    return bits + "0" * (-len(bits) % 8)


def unit(header, bits):
    bits = aligned(bits + "1")
    body = re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", int(bits, 2).to_bytes(len(bits) // 8))
    return b"\0\0\0\1" + bytes([header]) + body


def parameters(height, width):
    size = golomb(width // 16 - 1, height // 32 - 1)
    timing = f"1{1:032b}{50:032b}1"
    usability = f"0000{timing}000" + "11" + golomb(0, 0, 10, 10, 1, 3)
    sequence = f"{77:08b}{0:08b}{30:08b}{golomb(0, 4, 0, 4, 2)}0{size}00101{usability}"
    return unit(0x67, sequence) + unit(0x68, f"{golomb(0, 0)}00{golomb(0, 0, 0)}000111000")


def message(kind, payload):
    return unit(0x06, "".join(f"{byte:08b}" for byte in (kind, len(payload), *payload)))


def field(luma, kind, number, order, *, bottom):
    is_intra, is_first = kind == "I", kind == "I" and not order
    bits = golomb(0, "PBI".index(kind), 0) + f"{number:08b}1{bottom:b}" + "1" * is_first
    bits += f"{order % 256:08b}" + {"I": "0", "P": "000", "B": "1000"}[kind] + "0" * is_first + "1"
    for row in range(0, luma.shape[0], 16):
        for column in range(0, luma.shape[1], 16):
            bits = aligned(bits + "1" * (not is_intra) + golomb(_RAW_BLOCK[kind]))
            samples = np.append(luma[row : row + 16, column : column + 16], [128] * 128)
            bits += "".join(f"{sample:08b}" for sample in samples)
    start = parameters(2 * len(luma), luma.shape[1]) + message(6, b"\xc4") if is_intra else b""
    captions = message(4, b"\xb5\0\x31GA94\3\x41\xff\xfc" + bytes([128, order % 256, 255]))
    header = 0x01 if kind == "B" else 0x65 if is_first else 0x61
    return unit(0x09, "111") + start + captions + unit(header, bits)


def field_pictures(path, frames, *, together=False):
    """Grey frames at 25 a second, in open groups of 26, of which every other one is a B frame.

    An even number begins with a B frame. `together` puts both fields in one packet.
    """
    leading = 1 - len(frames) % 2
    order = [n for anchor in range(0, len(frames) - leading, 2) for n in (anchor, anchor - 1)]
    with av.open(path, "w") as container:
        stream = container.add_mux_stream("h264", 25, width=96, height=64)
        for place, n in enumerate(n for n in order if n >= -leading):
            fields = []
            for bottom in (False, True):
                kind = "B" if n % 2 else "P" if n % 26 or bottom else "I"
                luma, number = frames[n + leading][int(bottom) :: 2], n // 2 + 2 * (n % 2)
                fields.append(field(luma, kind, number, 2 * n + bottom, bottom=bottom))
            for bottom, data in enumerate([b"".join(fields)] if together else fields):
                packet = av.Packet(data)
                packet.stream, packet.time_base = stream, Fraction(1, 50)
                packet.pts, packet.dts = 2 * (n + leading) + bottom, 2 * place + bottom - 2
                packet.is_keyframe = not (n % 26 or bottom)
                container.mux(packet)
    return path
