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


def field(luma, kind, number, order, *, bottom):
    is_key = kind == "I"
    bits = golomb(0, "PBI".index(kind), 0) + f"{number:08b}1{bottom:b}" + "1" * is_key
    bits += f"{order:08b}" + {"I": "00", "P": "000", "B": "1000"}[kind] + "1"
    for row in range(0, luma.shape[0], 16):
        for column in range(0, luma.shape[1], 16):
            bits = aligned(bits + "1" * (not is_key) + golomb(_RAW_BLOCK[kind]))
            samples = np.append(luma[row : row + 16, column : column + 16], [128] * 128)
            bits += "".join(f"{sample:08b}" for sample in samples)
    return unit(0x09, "111") + unit({"I": 0x65, "P": 0x61, "B": 0x01}[kind], bits)


def field_pictures(path, frames):
    """An odd number of grey frames at 25 a second, of which every other one is a B frame."""
    order = [0, *(n for anchor in range(2, len(frames), 2) for n in (anchor, anchor - 1))]
    with av.open(path, "w") as container:
        stream = container.add_mux_stream("h264", 25, width=96, height=64)
        for place, n in enumerate(order):
            for bottom in (False, True):
                kind = "B" if n % 2 else "P" if n or bottom else "I"
                number = n // 2 + 2 * (n % 2)
                data = field(
                    frames[n][int(bottom) :: 2], kind, number, 2 * n + bottom, bottom=bottom
                )
                data = data[:6] + parameters(*frames[0].shape) + data[6:] if kind == "I" else data
                packet = av.Packet(data)
                packet.stream, packet.time_base = stream, Fraction(1, 50)
                packet.pts, packet.dts = 2 * n + bottom + 4, 2 * place + bottom + 2
                container.mux(packet)
    return path
