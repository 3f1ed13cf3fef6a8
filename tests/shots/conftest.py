import cv2
import numpy as np
import pytest

from streamsal.demo import scenery
from streamsal.pipeline.ingest import read_blocks
from streamsal.settings import load_settings
from streamsal.stream.block import Block

# Each take's clip, and the demo's place and pan that stand in for it. None was trained on.
TAKES = {
    "tractor": ("derf_tractor.webm", scenery.DESERT, 2.5),
    "signer": ("intel_asl_book.mkv", scenery.FOREST, 0),
    "friday": ("mdn_friday.mp4", scenery.HARBOUR, 0),
    "city": ("thorn_v2.m4v", scenery.CITY, 1),
}


def filmed(data, file):
    blocks = read_blocks(str(data / "clips" / file), load_settings(only="shots"))
    return Block.join(blocks).pictures.pixels[:100] - np.array([16.0, 128, 128])[:, None, None]


def drawn(place, pan):
    backdrop = cv2.resize(place.backdrop(np.random.default_rng(0)), None, fx=0.5, fy=0.5)
    frames = []
    for frame in range(100):
        left = 20 + int(pan * frame / 2)
        view = backdrop[80:350, left : left + 480].copy()
        place.animate(scenery.Brush(view, 0.5, left, 80), frame / 25, -1)
        small = cv2.resize(view, (64, 36), interpolation=cv2.INTER_AREA)
        frames.append(cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]])
    return ((np.array(frames) - (0, 128, 128)) * (219 / 255)).transpose(0, 3, 1, 2)


@pytest.fixture(scope="session", params=["drawn", "filmed"])
def takes(request):
    """Eight seconds at 25 fps of each take, there and back, as floats with black at zero."""
    data = request.param == "filmed" and request.getfixturevalue("data")
    found = {
        name: filmed(data, file) if data else drawn(place, pan)
        for name, (file, place, pan) in TAKES.items()
    }
    return {name: np.concatenate([pixels, pixels[::-1]]) for name, pixels in found.items()}
