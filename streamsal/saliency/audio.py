"""Audio cues: the dominant AM-FM component of the sound (Evangelopoulos et al., section III)."""

import math

import numpy as np

from streamsal.stream.block import SAMPLE_RATE, SOUND_LAG, STEP_RATE, Block, Track
from streamsal.stream.kernels import kernel
from streamsal.stream.operator import Ticked
from streamsal.stream.sound import STEP_SAMPLES, SoundSteps

BANDS = 25
BANDWIDTH = 400  # Hz, at half power.
HOP = 120  # A frame is two hops: 15 ms.

_TAPS = 64
# A band's energy varies no faster than the band is wide, so one sample in 15 tells its mean.
_STRIDE = 15
_REACH = HOP + _TAPS // 2 + 2  # The samples that a frame reads on each side of its centre.
_SPREAD = math.pi * BANDWIDTH / SAMPLE_RATE / math.sqrt(math.log(2))  # Radians a sample.
_SPACING = math.pi / (BANDS + 1)
_LOWEST = 2 * math.pi * 50 / SAMPLE_RATE  # Energy separation divides by the frequency's sine.
_SILENT = 1e-12


class AudioSaliency(Ticked):
    """Adds the curve "audio": Teager energy, amplitude (1 is full scale) and frequency in Hz.

    Each is the mean over the frames that are centred in the step. Silence gives three zeros.
    """

    lookahead = SOUND_LAG + 2 / STEP_RATE

    def __init__(self) -> None:
        super().__init__()
        self._bank = _gabor_bank()
        self._steps = SoundSteps(_REACH)

    def tick(self, block: Block) -> Block:
        return self._describe(*self._steps.push(block.sound))

    def finish(self, block: Block) -> Block:
        return self._describe(*self._steps.push(block.sound, last=True))

    def _describe(self, steps: range, samples: np.ndarray) -> Block:
        if not steps:
            return Block()
        cues = np.zeros((len(steps), 3), np.float32)
        energies = np.zeros((len(steps) * STEP_SAMPLES // HOP + 2, BANDS), np.float32)
        _track_dominant(samples, -steps.start * STEP_SAMPLES % HOP, self._bank, energies, cues)
        return Block(curves={"audio": Track(steps.start, cues)})


def _gabor_bank() -> np.ndarray:
    offsets = np.arange(_TAPS) - (_TAPS - 1) / 2
    envelope = np.exp(-0.5 * (offsets * _SPREAD) ** 2)
    centres = _SPACING * np.arange(1, BANDS + 1)
    return (2 * envelope / envelope.sum() * np.cos(np.outer(centres, offsets))).astype(np.float32)


@kernel
def _track_dominant(
    samples: np.ndarray, first: int, bank: np.ndarray, energies: np.ndarray, cues: np.ndarray
) -> None:
    """Fill `cues` from frames centred `first` samples into the first step and every hop after."""
    frames = (len(cues) * STEP_SAMPLES - first + HOP - 1) // HOP
    origin = first + _STRIDE // 2
    for point in range((frames + 1) * HOP // _STRIDE):
        near = samples[origin + point * _STRIDE :]
        for band in range(BANDS):
            before = here = after = np.float32(0)
            for tap in range(_TAPS):
                before += bank[band, tap] * near[tap + 1]
                here += bank[band, tap] * near[tap + 2]
                after += bank[band, tap] * near[tap + 3]
            energies[point * _STRIDE // HOP, band] += here * here - before * after

    for frame in range(frames):
        winner, energy = 0, _SILENT
        for band in range(BANDS):
            if energies[frame, band] + energies[frame + 1, band] > energy:
                winner, energy = band, energies[frame, band] + energies[frame + 1, band]
        if energy <= _SILENT:
            continue

        # Energy separation (DESA-1) compares the band's energy with that of its differences.
        slope_energy = 0.0
        for point in range(2 * HOP // _STRIDE):
            near = samples[origin + frame * HOP + point * _STRIDE :]
            a = b = c = d = np.float32(0)
            for tap in range(_TAPS):
                a += bank[winner, tap] * (near[tap + 1] - near[tap])
                b += bank[winner, tap] * (near[tap + 2] - near[tap + 1])
                c += bank[winner, tap] * (near[tap + 3] - near[tap + 2])
                d += bank[winner, tap] * (near[tap + 4] - near[tap + 3])
            slope_energy += float(b * b - a * c + c * c - b * d)
        limit = math.cos(_LOWEST)
        omega = math.acos(min(max(1 - slope_energy / (4 * energy), -limit), limit))

        # Undo the filter's gain at that frequency; a real filter has images at 0 and Nyquist.
        centre = _SPACING * (winner + 1)
        gain = (
            math.exp(-0.5 * ((omega - centre) / _SPREAD) ** 2)
            + math.exp(-0.5 * ((omega + centre) / _SPREAD) ** 2)
            - math.exp(-0.5 * ((2 * math.pi - omega - centre) / _SPREAD) ** 2)
        )
        energy /= 2 * HOP // _STRIDE * max(gain, 0.5) ** 2

        step = (first + frame * HOP) // STEP_SAMPLES
        edge = step * STEP_SAMPLES - 1 - first
        sharing = (edge + STEP_SAMPLES) // HOP - edge // HOP
        cues[step, 0] += energy / sharing
        cues[step, 1] += math.sqrt(energy) / math.sin(omega) / sharing
        cues[step, 2] += omega * SAMPLE_RATE / (2 * math.pi) / sharing
