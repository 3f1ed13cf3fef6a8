"""What happens to sound on its way: rooms, microphones, compressors, lines and codecs."""

import av
import numpy as np
from numpy.random import Generator

from streamsal.stream.block import SAMPLE_RATE
from training.speech.corpus import rms

_CODECS = (("libmp3lame", "mp3float", "fltp"), ("mp2", "mp2float", "s16"))


def gain(decibels: float) -> float:
    return 10 ** (float(decibels) / 20)


def contour(points: np.ndarray, length: int) -> np.ndarray:
    """A line through evenly spaced `points`."""
    places = np.linspace(0, len(points) - 1, length)
    return np.interp(places, np.arange(len(points)), points).astype(np.float32)


def play_at(samples: np.ndarray, speed: float) -> np.ndarray:
    """Faster or slower, pitch and formants with it, which makes another speaker of a voice."""
    return contour(samples, max(int(len(samples) / speed), 2))


def drawl(samples: np.ndarray, random: Generator) -> np.ndarray:
    """Hurried here and drawn out there, at the same pitch: waveform-similarity overlap-add."""
    hop, slack = 320, 100
    padded, window = np.pad(samples, (slack, 4 * hop)), np.hanning(2 * hop).astype(np.float32)
    paces = np.exp(random.normal(0, 0.6, len(samples) // 3200 + 1)).clip(0.25, 1.6)
    grains, at, place = [], slack, 0.0
    while place < len(samples):
        near = padded[int(place) : int(place) + hop + 2 * slack]
        at = int(place) + np.correlate(near, padded[at : at + hop]).argmax()
        grains.append(padded[at : at + 2 * hop] * window)
        at, place = at + hop, place + hop * paces[int(place) // 3200]
    halves = np.reshape(grains, (-1, 2, hop))
    halves[1:, 0] += halves[:-1, 1]
    return halves[:, 0].ravel()


def equalise(samples: np.ndarray, random: Generator, spread: float) -> np.ndarray:
    """A random smooth response, about `spread` dB from flat."""
    corners = np.geomspace(60, 8000, 9)
    decibels = random.normal(0, spread, 9) + random.normal(0, spread) * np.linspace(-1, 1, 9)
    return _filter(samples, corners, decibels)


def band_limit(samples: np.ndarray, low: float, high: float) -> np.ndarray:
    return _filter(samples, np.array([low / 3, low, high, high * 1.15]), np.array([-40, 0, 0, -70]))


def reverberate(samples: np.ndarray, random: Generator) -> np.ndarray:
    """From a small room to a hall: some early reflections, and a tail that darkens."""
    length = int(SAMPLE_RATE * np.exp(random.uniform(np.log(0.15), np.log(1.6))))
    tail = random.normal(size=length) * np.logspace(0, -3, length)
    tail += np.convolve(tail, np.ones(4), "same") * np.linspace(0, 2, length)
    tail[random.integers(30, 900, 6)] += random.normal(0, 6, 6)
    response = tail * gain(random.uniform(-18, 4)) / np.linalg.norm(tail)
    response[0] = 1
    spectrum = np.fft.rfft(response.astype(np.float32), len(samples), norm="forward")
    return _multiply(samples, spectrum * len(samples))


def compress(samples: np.ndarray, random: Generator) -> np.ndarray:
    """As broadcasters do, which lifts breaths and backgrounds."""
    blocks = samples.reshape(-1, 160)
    power = np.convolve((blocks * blocks).mean(axis=1), np.hanning(13) / 6, "same")
    knee = rms(samples) ** 2 * gain(random.uniform(-40, -5))
    return samples * contour((1 + power / knee) ** -random.uniform(0.15, 0.4), len(samples))


def encode(samples: np.ndarray, random: Generator) -> np.ndarray:
    """Through MPEG audio at a low rate, and back. `samples` must stay within full scale."""
    encoder_name, decoder_name, sample_format = _CODECS[random.integers(len(_CODECS))]
    encoder = av.CodecContext.create(encoder_name, "w")
    encoder.sample_rate, encoder.layout, encoder.format = SAMPLE_RATE, "mono", sample_format
    encoder.bit_rate = int(random.choice([16_000, 24_000, 32_000]))
    encoder.options = {"compression_level": "9"}
    decoder = av.CodecContext.create(decoder_name, "r")
    frame = av.AudioFrame.from_ndarray(np.pad(samples, (0, 2048))[None], "flt", "mono")
    frame.sample_rate, frame.pts = SAMPLE_RATE, 0
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    frames = [frame for packet in packets for frame in decoder.decode(av.Packet(bytes(packet)))]
    delay = -packets[0].pts
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])[delay : delay + len(samples)]


def _filter(samples: np.ndarray, corners: np.ndarray, decibels: np.ndarray) -> np.ndarray:
    coarse = 10 ** (np.interp(np.linspace(0, SAMPLE_RATE / 2, 801), corners, decibels) / 20)
    return _multiply(samples, contour(coarse, len(samples) // 2 + 1))


def _multiply(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    spectrum = np.fft.rfft(samples, norm="ortho") * response
    return np.fft.irfft(spectrum, len(samples), norm="ortho")
