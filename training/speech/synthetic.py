"""Backgrounds that the recordings lack: noise of every colour, and tones that glide like voices."""

import numpy as np
from numpy.random import Generator

from streamsal.stream.block import SAMPLE_RATE
from training.speech.acoustics import contour, equalise


def noise(random: Generator, length: int) -> np.ndarray:
    """Hiss, rumble or wind."""
    samples = equalise(random.standard_normal(length, np.float32), random, 6)
    if random.random() < 0.7:
        samples = np.fft.irfft(
            np.fft.rfft(samples, norm="ortho")
            * np.linspace(1, 160, length // 2 + 1, dtype=np.float32) ** -random.uniform(0.3, 1.3)
        )
    if random.random() < 0.2:  # A microphone that is handled, or stands in the wind.
        rumble = contour(random.normal(size=length // random.integers(100, 600)), length)
        samples += rumble * samples.std() * random.uniform(1, 6)
    if random.random() < 0.35:
        swells = random.normal(0, random.uniform(0.2, 1), random.integers(4, 120))
        samples *= contour(np.exp(swells), length)
    return samples


def tones(random: Generator, length: int) -> np.ndarray:
    """A hum, a line-up tone, beeps, a siren, an engine, or a tune played with vibrato."""
    clock = np.arange(length, dtype=np.float32) / SAMPLE_RATE
    notes = (clock * random.uniform(0.5, 6)).astype(int)
    octaves = np.zeros(length, np.float32)
    if random.random() < 0.5:
        octaves += random.integers(-7, 8, notes[-1] + 1)[notes] / 12
    if random.random() < 0.3:
        octaves += contour(random.normal(0, 0.4, random.integers(3, 40)), length)
    if random.random() < 0.5:
        rate = random.uniform(0.2, 8)
        octaves += random.uniform(0, 0.4) / max(rate, 0.5) * np.sin(2 * np.pi * rate * clock)
    pitch = np.exp(random.uniform(np.log(50), np.log(2000)))
    cycles = np.cumsum(pitch / SAMPLE_RATE * np.exp2(octaves), dtype=float)
    harmonics = np.arange(1, 2 if random.random() < 0.25 else max(5000 / pitch, 2))
    strengths = random.lognormal(0, 0.7, len(harmonics)) / harmonics ** random.uniform(0.5, 2)
    wave = np.fft.irfft(np.r_[0, strengths], 4096).astype(np.float32)
    samples = wave[(cycles * 4096).astype(int) % 4096]
    if random.random() < 0.5:
        sounding = (random.random(notes[-1] + 1) < 0.6) | (np.arange(notes[-1] + 1) == 0)
        samples *= sounding[notes]
    return samples
