import numpy as np
import pytest

from streamsal.events import Scene, Shot, Skim, Stream
from streamsal.frame_index import FrameIndex, FrameStamps
from streamsal.outputs.video.folder import Folder
from streamsal.programme import Programme
from streamsal.programme.parts import list_parts
from streamsal.stream.block import Block

EVENTS = [
    Stream(time=0, decided=0, state="started", frame_rate="25/1"),
    Shot(time=2, decided=3, start=2, end=2, transition="cut", confidence=1),
    Shot(time=5.5, decided=7, start=5, end=6, transition="dissolve", confidence=1),
    Scene(time=5.5, decided=9, shot=2, confidence=1),
    Stream(time=10, decided=10, state="ended"),
]
PROGRAMME = Programme(Block(events=EVENTS), FrameIndex(EVENTS[0]))


@pytest.mark.parametrize(
    ("unit", "trim", "spans"),
    [
        ("shots", False, [(0, 2), (2, 5.52), (5.52, 10)]),
        ("shots", True, [(0, 2), (2, 5), (6, 10)]),
        ("scenes", False, [(0, 5.52), (5.52, 10)]),
        ("scenes", True, [(0, 5), (6, 10)]),
    ],
)
def test_transitions_are_divided_on_a_frame_or_left_out(unit, trim, spans):
    assert [(part.start, part.end) for part in list_parts(PROGRAMME, unit, trim=trim)] == spans


def test_file_names_sort_and_stay_in_their_folder(tmp_path):
    folder = Folder(tmp_path, "../é/" + "x" * 300, "scenes", "clips")
    path = folder.file(PROGRAMME.shots[0], 7, 12_000, ".mp4")
    assert path.parent == tmp_path and path.name.endswith("-scene-00007.mp4")
    path.touch()


def test_a_segment_between_frames_is_stamped_with_the_nearest():
    started = Stream(time=0, decided=0, state="started", frame_rate="30000/1001")
    frames, index = np.arange(270), FrameIndex(started)
    index.add(
        FrameStamps(frames * 1001 / 30_000, frames, frames * 1001, frames * 0.0, (1, 30_000), 0)
    )
    programme = Programme(Block(events=[started, EVENTS[-1]]), index)
    skim = programme.stamp(Skim(time=2.5, decided=9, end=5, score=1))
    assert (skim.time, skim.frame, skim.timecode, skim.pts) == (2.5, 75, "00:00:02;15", 75 * 1001)
