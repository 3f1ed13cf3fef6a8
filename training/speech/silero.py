"""Silero VAD (Silero Team, MIT licence): the teacher and the reference. Needs `onnxruntime`."""

import subprocess
import sys
import zipfile
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from streamsal.stream.sound import STEP_SAMPLES

BUILD = Path(__file__).parents[2] / "build" / "speech"
RELEASE = "6.3"
_CHUNK, _CONTEXT = 512, 64


def silero(samples: np.ndarray) -> np.ndarray:
    """Its probability of speech at the middle of each whole step."""
    padded = np.pad(samples.astype(np.float32), (_CONTEXT, _CHUNK - len(samples) % _CHUNK))
    chunks = np.lib.stride_tricks.sliding_window_view(padded, _CONTEXT + _CHUNK)[::_CHUNK]
    hidden = cell = np.zeros((1, 1, 128), np.float32)
    parts = []
    for at in range(0, len(chunks), 256):
        inputs = {"input": chunks[at : at + 256].copy(), "h": hidden, "c": cell}
        part, hidden, cell = _session().run(None, inputs)
        parts.append(part)
    middles = (np.arange(len(samples) // STEP_SAMPLES) + 0.5) * STEP_SAMPLES / _CHUNK
    return np.interp(middles, np.arange(len(chunks)) + 0.5, np.concatenate(parts))


@cache
def _session() -> Any:
    import onnxruntime

    # Only the model is read from the wheel; installing it would bring PyTorch.
    wheel = BUILD / f"silero_vad-{RELEASE}-py3-none-any.whl"
    if not wheel.exists():
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--dest", BUILD, f"silero-vad=={RELEASE}"], check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    with zipfile.ZipFile(wheel) as archive:
        model = archive.read("silero_vad/data/silero_vad_16k_sequence.onnx")
    return onnxruntime.InferenceSession(model, options)
