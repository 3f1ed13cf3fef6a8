"""Test media, built once from the footage in ../shared/data."""

import subprocess
from pathlib import Path

from benchmarks import peers

DATA = Path(__file__).parents[2] / "shared" / "data"
FILMS = DATA / "films"

_H264 = "-c:v libx264 -preset veryfast -b:v 6M -g 50 -c:a aac -ar 48000"
_MPEG2 = "-c:v mpeg2video -b:v 15M -qmin 1 -lmin 1 -g 12 -bf 2 -flags +ildct+ilme -top 1 -ar 48000"
_HEVC = "-c:v libx265 -preset ultrafast -x265-params log-level=0 -pix_fmt yuv420p10le -b:v 15M"
_GRAIN = "scale=1920:1080,noise=c0s=6:c0f=t"
_OPENING = "tears_of_steel_opening.mp4"
_BATTLE, _BUNNY = "tears_of_steel_battle.webm", "big_buck_bunny_480p60.mp4"

# Name: the film, seconds of it to encode, how often to repeat them, the container, the encoding.
RECIPES = {
    "1080p25": (_BATTLE, 60, 3, "mp4", f"-vf scale=1920:1080,fps=25 {_H264}"),
    "480p60": (_BUNNY, 180, 1, "mp4", "-c copy"),
    "1080i": (_BUNNY, 60, 3, "ts", f"-vf fps=50,scale=1920:1080,interlace {_MPEG2}"),
    "clip": (_BATTLE, 10, 1, "mp4", f"-vf scale=1280:720,fps=25 {_H264} -b:v 3M"),
    "film": ("big_buck_bunny.ts", 630, 1, "ts", "-c copy"),
    "film-x10": ("big_buck_bunny.ts", 630, 10, "ts", "-c copy"),
    "hevc-4k": (_BATTLE, 10, 3, "mp4", f"-vf scale=3840:2160 {_HEVC}"),
    "vp9": (_OPENING, 50, 2, "webm", "-s 1920x1080 -c:v libvpx-vp9 -deadline realtime -b:v 3M"),
    "av1": (_OPENING, 50, 2, "mkv", "-s 1920x1080 -c:v libsvtav1 -preset 12 -b:v 3M"),
    "grain": (_OPENING, 100, 1, "mp4", f"-vf fps=25,{_GRAIN} {_H264}"),
    "h264-1080i": (
        _BUNNY,
        40,
        2,
        "ts",
        f"-vf fps=50,{_GRAIN},interlace {_H264} -x264-params tff=1:open-gop=1:scenecut=0",
    ),
    "hevc": (_OPENING, 50, 2, "mp4", f"-s 1920x1080 {_HEVC} -pix_fmt yuv420p -b:v 4M"),
    "prores": (_OPENING, 20, 2, "mov", "-s 1920x1080 -c:v prores -profile:v 2"),
    "small": (_OPENING, 60, 1, "mp4", "-s 320x240 -preset veryfast"),
    "fast-cuts": (
        _BUNNY,
        180,
        6,
        "mp4",
        f"-vf fps=24,select=lt(mod(n\\,72)\\,12),setpts=N/24/TB -an {_H264} -b:v 1M",
    ),
}


def build(name: str) -> Path:
    film, seconds, repeats, container, encoding = RECIPES[name]
    path = peers.BUILD / "inputs" / f"{name}.{container}"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        once, whole = (path.with_stem(f"{name}.{step}") for step in ("once", "whole"))
        ffmpeg("-t", seconds, "-i", FILMS / film, *encoding.split(), once)
        ffmpeg("-stream_loop", repeats - 1, "-i", once, "-c", "copy", whole)
        whole.rename(path)
        once.unlink()
    return path


def ffmpeg(*arguments: object) -> None:
    subprocess.run(
        [peers.ffmpeg(), "-v", "error", "-nostdin", "-y", *map(str, arguments)], check=True
    )
