import pytest

import streamsal


@pytest.fixture(scope="session")
def video(demo_video, ffmpeg, tmp_path_factory):
    """Shots from 0, 3.6 and 6.4 s to 8 s. The second is dark, blurred and quiet."""
    path, second = tmp_path_factory.mktemp("programme") / "film.mp4", "between(t,3.59,6.39)"
    picture = f"scale=320:180,gblur=4:enable='{second}',eq=brightness=-0.2:enable='{second}'"
    sound = ("-f", "lavfi", "-i", f"sine=d=8,volume=0.1:enable='{second}'")
    ffmpeg("-t", 8, "-i", demo_video, *sound, "-map", "0:v", "-map", 1, "-vf", picture, path)
    return path


@pytest.fixture(scope="session")
def saved(video):
    return video.with_suffix(".analysis")


@pytest.fixture(scope="session")
def programme(video, saved):
    return streamsal.load(video, analysis=saved)
