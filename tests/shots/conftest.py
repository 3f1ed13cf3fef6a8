import numpy as np
import pytest

from streamsal.pipeline.ingest import read_blocks
from streamsal.settings import load_settings
from streamsal.stream.block import Block

# None of these was trained on.
CLIPS = {
    "tractor": "derf_tractor.webm",
    "signer": "intel_asl_book.mkv",
    "friday": "mdn_friday.mp4",
    "city": "thorn_v2.m4v",
}


@pytest.fixture(scope="session")
def takes(data):
    """Eight seconds at 25 fps of each clip, there and back, as floats with black at zero."""
    found = {}
    for name, file in CLIPS.items():
        blocks = read_blocks(str(data / "clips" / file), load_settings(only="shots"))
        pixels = Block.join(blocks).pictures.pixels[:100]
        there_and_back = np.concatenate([pixels, pixels[::-1]])
        found[name] = there_and_back - np.array([16.0, 128, 128])[:, None, None]
    return found
