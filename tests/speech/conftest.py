import wave

import numpy as np
import pytest

from streamsal.stream.block import SAMPLE_RATE

LINES = {
    "slt": "We sailed around the northern island early on Monday morning",
    "rms": "Nobody on the harbour wall remembered seeing our yellow lantern",
    "awb": "Bring me a warm meal and I will tell you where the money is buried",
}


@pytest.fixture(scope="session")
def sentences(ffmpeg, tmp_path_factory):
    """Three of FFmpeg's synthetic voices, which training never hears, with no silence around."""
    spoken = []
    for voice, text in LINES.items():
        path = tmp_path_factory.mktemp("speech") / "sentence.wav"
        ffmpeg("-f", "lavfi", "-i", f"flite=text={text}:voice={voice}", "-ar", SAMPLE_RATE, path)
        with wave.open(str(path)) as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), np.int16).astype(np.float32)
        loud = np.flatnonzero(abs(samples) > 0.3 * samples.std())
        spoken.append(samples[loud[0] : loud[-1]] * (0.05 / samples.std()))
    return spoken
