import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from msgspec.structs import replace

from streamsal.errors import UsageError
from streamsal.events import Content
from streamsal.scenes.settings import SceneSettings
from streamsal.scenes.whole import last_features, review
from streamsal.stream.block import Block, Features

METHODS = ["affinity", "stg"]


def firsts(values, **settings):
    return [scene.shot for scene in review(values, SceneSettings(**settings))]


def test_clear_scenes_are_found_with_the_times_of_their_shots(table, drama):
    rows, truth = drama
    scenes = review(Block.join(table(x=rows).blocks()), SceneSettings())
    assert [(s.shot, s.time, s.decided) for s in scenes] == [(i, 4 * i, 292) for i in truth]
    assert all(0.5 < scene.confidence <= 1 for scene in scenes)


@pytest.mark.parametrize("method", METHODS)
def test_a_count_is_met_exactly_and_a_higher_one_only_adds(table, drama, method):
    rows, truth = drama
    rows[[3, 40]] = np.nan
    values, before = Block.join(table(x=rows).blocks()), set()
    for count in (1, 2, 5, 8, 30, 72, 73):
        found = firsts(values, method=method, count=count)
        assert len(found) == count - 1 and found == sorted(set(found) | before)
        assert count != 8 or found == truth
        before = set(found)
    with pytest.raises(UsageError, match="74 scenes were asked for, but there are only 73 shots"):
        firsts(values, method=method, count=74)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shots", [1, 2, 7])
@pytest.mark.parametrize("value", [1.0, np.nan])
def test_shots_that_nothing_tells_apart_are_divided_only_on_request(table, method, shots, value):
    values = Block.join(table(x=np.full((shots, 9), value)).blocks())
    assert firsts(values, method=method) == []
    assert len(firsts(values, method=method, count=min(shots, 3))) == min(shots, 3) - 1


def test_a_count_is_refused_if_no_chosen_feature_is_there(table, drama):
    values = Block.join(table(x=drama[0]).blocks())
    assert firsts(values, count=8, features=("x", "y")) == drama[1]
    with pytest.raises(UsageError, match="nothing provides the feature y to make 8 scenes by"):
        firsts(values, count=8, features=("y",))


def test_a_change_of_content_opens_a_scene_among_like_shots(table, drama):
    rows, truth = drama
    values = Block.join(table(x=rows).blocks())
    content = [
        Content(time=time, decided=values.now, kind=kind, confidence=0.9, reasons=[])
        for time, kind in ((0, "programme"), (163.6, "advert"))
    ]
    assert firsts(replace(values, events=[*values.events, *content])) == sorted([*truth, 41])


def test_only_the_last_vectors_count(table, drama):
    values = Block.join(table(x=drama[0]).blocks())
    early = [Features(0, shot, 0, 0, {"x": row}) for shot, row in enumerate(drama[0][::-1])]
    revised = replace(values, features=[*early, *values.features])
    assert len(last_features(revised)) == 73 and firsts(revised) == drama[1]


def test_memory_grows_with_the_number_of_shots_and_no_faster(table):
    peaks = []
    for shots in (1000, 4000):
        values = Block.join(table(x=np.random.default_rng(0).random((shots, 16))).blocks())
        tracemalloc.start()
        review(values, SceneSettings())
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 4.5 * peaks[0]


def test_it_loads_no_compiler():
    code = "import sys, streamsal.scenes.whole; sys.exit(bool({'numba', 'cv2'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
