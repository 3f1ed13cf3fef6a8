"""Jump cuts, slides, split cuts and look-alikes of transitions, with their labels.

They share no code and no footage with the detector's training.
"""

import random
import subprocess
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from benchmarks import peers
from benchmarks.inputs import ffmpeg
from streamsal.evaluation.labels import Labels

RATE, WIDTH, HEIGHT = 25, 480, 270
_CHANGED = 20  # Grey levels by which a pixel differs, to count towards a jump's share.
_TEXT = "market river energy model growth signal people design value review of the in a plan 2030"


def jump_cuts(
    clip: Path, seed: int, out: Path, lengths: tuple[int, int], filters: str = "null"
) -> Labels:
    """Up to 12 stretches of a clip in which the camera stands still: 5 to 30% changes at each."""
    chance, frames = random.Random(seed), _frames(clip)
    grey = frames[:, ::3, ::3].mean(axis=3)
    shown, cuts = list(range(25)), []
    for _ in range(12):
        length = chance.randint(*lengths)
        shares = (abs(grey[: -length - 12] - grey[shown[-1]]) > _CHANGED).mean(axis=(1, 2))
        fit = np.flatnonzero((shares > 0.05) & (shares < 0.3)).tolist()
        if far := [start for start in fit if abs(start - shown[-1]) > RATE / 2]:
            cuts.append(len(shown) / RATE)
            shown += range(start := chance.choice(far), start + length)
    shown += range(shown[-1] + 1, shown[-1] + 13)
    _encode((frames[i] for i in shown), out, filters)
    return Labels(cuts, frame_seconds=1 / RATE)


def lost_frames(clip: Path, out: Path) -> Labels:
    """No cut: one or two frames are missing every second."""
    frames = _frames(clip)[:150]
    _encode((frame for i, frame in enumerate(frames) if i % 25 > i // 25 % 2), out)
    return Labels([], frame_seconds=1 / RATE)


def split_cuts(clips: list[Path], seed: int, out: Path) -> Labels:
    """Under a banner, the blurred sides of a 4:3 picture switch one frame before its middle."""
    chance = random.Random(seed)
    reel = np.concatenate([_frames(clip)[30:60] for clip in chance.sample(clips, len(clips))])

    def pictures() -> Iterator[np.ndarray]:
        for frame, following in pairwise(reel):
            picture = cv2.blur(following, (41, 41)) // (1 + seed % 2)
            picture[:, 60:-60] = cv2.resize(frame, (WIDTH - 120, HEIGHT))
            picture[205:255] = (150, 20, 20)
            yield cv2.putText(picture, "BREAKING: RIVER RISES", (20, 242), 0, 1, (255,) * 3, 2)

    _encode(pictures(), out)
    return Labels([at / RATE for at in range(30, len(reel), 30)], frame_seconds=1 / RATE)


def approach(clip: Path, seed: int, out: Path) -> Labels:
    """No boundary: a bright ball with the clip on it grows out of the dark to fill the view."""
    chance, frames = random.Random(seed), _frames(clip)[:110]
    y, x = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
    x, y, pace = x - chance.uniform(200, 280), y - chance.uniform(110, 160), chance.uniform(8, 25)

    def pictures() -> Iterator[np.ndarray]:
        for i, frame in enumerate(frames):
            radius = 1 + 480 / (1 + 2.7 ** ((65 - i) / pace * 1.5))
            across, down = x / radius * 135 + 240, y / radius * 135 + 135
            ball = cv2.remap(frame // 2 + 120, across, down, cv2.INTER_LINEAR)
            yield np.where((np.hypot(x, y) < radius)[..., None], ball, frames[0, ::-1] // 10)

    _encode(pictures(), out)
    return Labels([], frame_seconds=1 / RATE)


def dive(clip: Path, seed: int, out: Path) -> Labels:
    """No boundary: the camera rushes at the clip, through coloured puffs that stand before it."""
    chance, frames = np.random.default_rng(seed), _frames(clip)[:110]
    puffs = chance.uniform((-1.5, -1, 2), (1.5, 1, 9), (150, 3))
    colours = chance.uniform(70, 230, 3) + chance.normal(0, 30, (len(puffs), 3))
    y, x = (np.mgrid[-27:27, -48:48] / 48).astype(np.float32)

    def pictures() -> Iterator[np.ndarray]:
        for i, frame in enumerate(frames):
            flown = max(i - 25, 0) * 0.085
            closer = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT / 2), 0, 10 / (10 - flown))
            picture = cv2.resize(cv2.warpAffine(frame, closer, (WIDTH, HEIGHT)), (96, 54)) * 1.0
            for at in np.argsort(-puffs[:, 2]):
                across, down, depth = puffs[at] - (0, 0, flown)
                if 0.05 < depth < 2.5:
                    away = ((x * depth - across) ** 2 + (y * depth - down) ** 2) / 0.12
                    cover = np.exp(-away) * min(2.5 - depth, 4 * depth, 1)
                    picture += cover[..., None] * (colours[at] - picture)
            yield cv2.resize(picture.clip(0, 255).astype(np.uint8), (WIDTH, HEIGHT))

    _encode(pictures(), out)
    return Labels([], frame_seconds=1 / RATE)


def slides(seed: int, out: Path, count: int = 8) -> Labels:
    """Slides of 3 s, each gaining a bullet point, under a ticking clock and a moving pointer."""
    chance = random.Random(seed)
    paper, ink = chance.choice(
        [("white", "black"), ("0x102040", "white"), ("ivory", "0x505050"), ("black", "yellow")]
    )
    font, size = chance.choice(["Sans", "Serif", "Mono"]), chance.randint(24, 44)

    def text(words: str, x: object, y: object, size: int, shown: str = "1") -> str:
        style = f"font={font}:fontsize={size}:fontcolor={ink}"
        return f"drawtext=text='{words}':x={x}:y={y}:{style}:enable='{shown}'"

    def phrase(most: int) -> str:
        return " ".join(chance.sample(_TEXT.split(), chance.randint(3, most)))

    graph = [text("%{pts\\:gmtime\\:0\\:%T}", 1050, 670, 36)]
    graph.append(text("@", "640+500*sin(floor(t*2)*2+t)", "400+200*sin(t*3)", 40))
    for slide in range(count):
        start, end, lines = 3 * slide, 3 * slide + 2.99, chance.randint(3, 6)
        graph.append(text(phrase(4).title(), 70, 50, size * 3 // 2, f"between(t,{start},{end})"))
        for line in range(lines):
            shown = f"between(t,{start + 1.5 * (line == lines - 1)},{end})"
            graph.append(text(f"- {phrase(7)}", 100, 180 + 1.8 * size * line, size, shown))
    if not out.exists():
        source = f"color={paper}:1280x720:{RATE}:{3 * count}"
        ffmpeg("-f", "lavfi", "-i", source, "-vf", ",".join(graph), "-preset", "veryfast", out)
    return Labels([3 * slide for slide in range(1, count)], frame_seconds=1 / RATE)


def _frames(clip: Path) -> np.ndarray:
    """RGB, at the clip's own pace in frames, for up to 20 s."""
    raw = ["-vf", f"scale={WIDTH}:{HEIGHT}", "-frames:v", "600", "-pix_fmt", "rgb24"]
    command = [
        peers.ffmpeg(),
        "-v",
        "error",
        "-i",
        str(clip),
        *raw,
        "-vsync",
        "0",
        "-f",
        "rawvideo",
    ]
    pixels = subprocess.run([*command, "-"], check=True, capture_output=True).stdout
    return np.frombuffer(pixels, np.uint8).reshape(-1, HEIGHT, WIDTH, 3)


def _encode(pictures: Iterable[np.ndarray], out: Path, filters: str = "null") -> None:
    if not out.exists():
        raw, partial = out.with_suffix(".rgb"), out.with_stem("partial")
        raw.write_bytes(b"".join(picture.tobytes() for picture in pictures))
        source = ("-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{WIDTH}x{HEIGHT}", "-r", RATE)
        encoding = ("-vf", filters, "-pix_fmt", "yuv420p", "-preset", "veryfast")
        ffmpeg(*source, "-i", raw, *encoding, partial)
        partial.replace(out)
        raw.unlink()
