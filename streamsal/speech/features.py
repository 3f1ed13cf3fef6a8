"""What the network hears, for detection and training alike.

A voice changes its spectrum with every syllable, and its harmonics glide. Those of an instrument
mostly hold still, and noise has none. The "ripple" below is the spectrum divided by its own
envelope, which leaves the harmonics, whatever the level and the microphone.
"""

import math

import numpy as np

from streamsal.stream.kernels import kernel
from streamsal.stream.sound import STEP_SAMPLES

_HOP = STEP_SAMPLES // 2
_FRAME = 640  # 40 ms, which parts the harmonics of a low voice. A bin is 25 Hz.
REACH = (_FRAME - _HOP) // 2  # The samples that a step reads on each side of itself.

_BANDS, _WIDE_BANDS = 32, 8
_BAND_EDGES = (np.geomspace(750, 8300, _BANDS + 1) / 25 - 28).round().astype(np.int64)  # Mel.
_BINS = 160  # Harmonics are sought below 4 kHz.
_ENVELOPE = 6  # Bins on each side.
_REGION_EDGES = (2, 20, 44, 88, _BINS - 1)
_REGIONS = len(_REGION_EDGES) - 1
_LAGS = (0, 1, 3, 8)  # In frames: the earlier ripples that each is compared with.
_KEPT = _LAGS[-1] + 1
_PERIOD_EDGES = np.geomspace(16, 134, 13).round().astype(np.int64)  # At 8 kHz: 500 to 60 Hz.
_GLIDE = 0.1  # A voice moves its pitch by less than this share from one frame to the next.
_BAND_MEMORY, _ENVELOPE_MEMORY, _RIPPLE_MEMORY = 75, 20, 8  # The frames in each running mean.
_SILENT = 1e-7  # The power in a bin of noise at -94 dBFS.
_DEPTH = 1e-6  # Bands this far under the whole frame tell more of the codec than of the sound.

_SPECTRAL = _BANDS + _WIDE_BANDS
_MEASURES = _SPECTRAL + _REGIONS * (len(_LAGS) + 1)
_WINDOW = np.hanning(_FRAME).astype(np.float32)
_TAPER = np.linspace(2, 0, _BINS, dtype=np.float32)  # Low harmonics are the surest.


class SpeechFeatures:
    """Describes consecutive steps, each by two frames."""

    def __init__(self) -> None:
        self._count = 0
        self._mean_bands = np.zeros(_BANDS, np.float32)
        self._mean_bins = np.zeros((2, _BINS), np.float32)  # Of the ripple, and its envelope.
        self._ripples = np.zeros((_KEPT, _BINS), np.float32)

    def push(self, samples: np.ndarray) -> np.ndarray:
        """A row for each step of float32 `samples`, which has `REACH` more on each side."""
        frames = (len(samples) - 2 * REACH) // _HOP
        windows = np.ndarray((frames, _FRAME), np.float32, samples, strides=(4 * _HOP, 4))
        # Asking for a scale keeps NumPy's transform in single precision, which is twice as fast.
        spectra = np.abs(np.fft.rfft(windows * _WINDOW, norm="forward")) * np.float32(_FRAME)
        measures = np.empty((frames, _MEASURES), np.float32)
        combs = np.zeros((frames, 3, _BINS + 1), np.complex64)
        _measure_bands(spectra, self._count, self._mean_bands, measures)
        _measure_ripple(spectra, self._count, self._mean_bins, self._ripples, measures, combs)
        self._count += frames
        parts = [part.reshape(frames // 2, -1) for part in (measures, *_measure_pitch(combs))]
        return np.concatenate(parts, axis=1, dtype=np.float32)


def _measure_pitch(combs: np.ndarray) -> tuple[np.ndarray, ...]:
    """How strong each range of pitch is, which is the strongest, and how it moves in the step."""
    # Evenly spaced harmonics transform to a peak at the period of their pitch.
    shortest, longest = _PERIOD_EDGES[[0, -1]]
    peaks = 8 * np.fft.irfft(combs)[..., shortest:longest]
    ranges = np.maximum.reduceat(peaks[::2] + peaks[1::2], _PERIOD_EDGES[:-1] - shortest, axis=2)
    periods = np.log(peaks.argmax(axis=2) + shortest, dtype=np.float32)
    change = periods[1::2] - periods[::2]
    steady = abs(change) < _GLIDE
    glide = 2 / _GLIDE * change * steady
    return ranges, ranges.max(axis=2), peaks.max(axis=2), periods[::2], glide, abs(glide), steady


@kernel
def _measure_bands(spectra: np.ndarray, count: int, means: np.ndarray, out: np.ndarray) -> None:
    """The log energy of each band above its running mean, then the coarse shape and level."""
    share = _BANDS // _WIDE_BANDS
    for frame in range(len(spectra)):
        row, total = out[frame], 0.0
        for band in range(_BANDS):
            energy = np.float32(0)
            for magnitude in spectra[frame, _BAND_EDGES[band] : _BAND_EDGES[band + 1]]:
                energy += magnitude * magnitude
            row[band] = energy
            total += float(energy)
        for wide in range(_BANDS, _SPECTRAL):
            row[wide] = 0
        for band in range(_BANDS):
            level = math.log(row[band] + _DEPTH * total + 10 * _SILENT)
            means[band] += (level - means[band]) / min(count + frame + 1, _BAND_MEMORY)
            row[band] = level - means[band]
            row[_BANDS + band // share] += level / share
        # All but the first are differences, so that only one feature depends on the volume.
        for wide in range(_SPECTRAL - 1, _BANDS, -1):
            row[wide] -= row[wide - 1]


@kernel
def _measure_ripple(
    spectra: np.ndarray,
    count: int,
    means: np.ndarray,
    ripples: np.ndarray,
    out: np.ndarray,
    combs: np.ndarray,
) -> None:
    """By region: how like its earlier selves the ripple is, and how far it has glided.

    `combs` gets the ripple, what is new in it, and its part where the sound has grown louder. The
    last two show a voice without the held notes and steady noise behind it.
    """
    width = 2 * _ENVELOPE + 1
    for frame in range(len(spectra)):
        spectrum, now = spectra[frame], count + frame + _KEPT
        ripple, before = ripples[now % _KEPT], ripples[(now - 1) % _KEPT]
        around = width * math.sqrt(_SILENT)
        for k in range(_ENVELOPE):
            around += spectrum[k] + spectrum[k + 1]  # The spectrum is mirrored at zero.
        for k in range(_BINS):
            around += spectrum[k + _ENVELOPE]
            envelope = around / width
            ripple[k] = (spectrum[k] + math.sqrt(_SILENT)) / envelope - 1
            around -= spectrum[abs(k - _ENVELOPE)]
            combs[frame, 0, k] = _TAPER[k] * ripple[k]
            combs[frame, 1, k] = _TAPER[k] * (ripple[k] - means[0, k])
            combs[frame, 2, k] = _TAPER[k] * ripple[k] * max(1 - means[1, k] / envelope, 0)
            means[0, k] += (ripple[k] - means[0, k]) / _RIPPLE_MEMORY
            means[1, k] += (envelope - means[1, k]) / min(count + frame + 1, _ENVELOPE_MEMORY)
        column = _SPECTRAL
        for region in range(_REGIONS):
            low, high = _REGION_EDGES[region], _REGION_EDGES[region + 1]
            for lag in _LAGS:
                earlier, likeness = ripples[(now - lag) % _KEPT], np.float32(0)
                for k in range(low, high):
                    likeness += ripple[k] * earlier[k]
                out[frame, column] = likeness / (high - low)
                column += 1
            glide = np.float32(0)
            for k in range(low, high):
                glide += ripple[k + 1] * before[k] - ripple[k] * before[k + 1]
            out[frame, column] = glide / (high - low)
            column += 1
