import itertools

import av
import numpy as np
import pytest
from huggingface_hub import snapshot_download

from streamsal.errors import StreamsalError
from streamsal.pipeline.survey import survey
from streamsal.plugins import load_operator
from streamsal.settings import load_settings
from streamsal.stream.block import Block, Still
from streamsal.stream.conformance import check_operator, sample_stream
from streamsal.stream.operator import run


def load(**settings):
    return load_operator("dinov2", "features", settings)


def describe(path, frame, **settings):
    with av.open(str(path)) as container:
        picture = next(itertools.islice(container.decode(video=0), frame, None))
    still = Still(0.0, picture.to_ndarray(width=320, height=180, format="rgb24"))
    vector = run(load(**settings), [Block(now=0.4, stills=[still])]).features[-1].vectors["dinov2"]
    return vector / np.linalg.norm(vector)


def test_conforms():
    from streamsal_dinov2 import embedder

    check_operator(lambda: embedder(patches=16), sample_stream(24))


def test_views_of_one_subject_are_alike(data):
    road, later = (describe(data / "clips/toronto_highway.mp4", frame) for frame in (0, 60))
    flower = describe(data / "clips/mdn_flower.webm", 0)
    assert road.shape == (384,)
    assert road @ later > 0.7 > 0.3 > road @ flower


def test_a_model_in_a_folder_is_the_same_model(data):
    folder = snapshot_download("facebook/dinov2-small", allow_patterns=["*.json", "*.safetensors"])
    clip = data / "clips/mdn_flower.webm"
    np.testing.assert_allclose(describe(clip, 0, model=folder), describe(clip, 0), atol=1e-5)


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(StreamsalError, match=f"plugin 'dinov2' failed: .*{tmp_path.name}"):
        run(load(model=str(tmp_path)), [sample_stream(3)])


def test_the_pipeline_describes_shots_with_it(data):
    settings = load_settings(only="scenes", plugins={"dinov2": {"patches": 36}})
    features = survey(str(data / "films/sol_levante.mp4"), settings).values.features
    assert len({each.shot for each in features if "dinov2" in each.vectors}) > 2
