"""Programmes with known transitions, made and encoded by FFmpeg alone.

They share no code and no footage with the detector's training.
"""

import random
from pathlib import Path
from typing import NamedTuple

from benchmarks.inputs import ffmpeg
from streamsal.evaluation.labels import Labels

SIZE = "480x270"
_GRADUAL = (
    *["fade"] * 7,  # FFmpeg's name for a dissolve.
    *("dissolve", "fadeblack", "fadeblack", "fadewhite"),
    *("wipeleft", "wipedown", "circleopen", "radial"),
)


class Condition(NamedTuple):
    rate: int = 25
    filters: str = "null"
    quality: int = 23
    seconds: tuple[float, float] = (0.8, 2.5)  # Of a shot, between its transitions.
    pans: bool = False
    gradual: float = 0.4  # The share of transitions that are not cuts.
    effects: tuple[str, ...] = _GRADUAL
    frames: tuple[int, int] | None = None  # Of a gradual transition; else 0.4 to 2.4 s.


CONDITIONS = {
    "plain": Condition(),
    "10 fps": Condition(rate=10),
    "60 fps": Condition(rate=60),
    "dark": Condition(filters="lutyuv=y=16+(val-16)/6:u=128+(val-128)/6:v=128+(val-128)/6"),
    "bars and logo": Condition(
        filters="scale=480:150,pad=480:270:0:60,drawbox=400:16:60:34:white:fill"
    ),
    "low bit rate": Condition(rate=30, quality=40),
    "flashes": Condition(filters="eq=brightness=0.5:enable='lt(mod(n,37),1+mod(n,2))'"),
    "fast pans": Condition(rate=30, pans=True),
    "fast cutting": Condition(rate=24, seconds=(0.17, 0.7)),
}
_TINT = "lutyuv=u=105+(val-128)/8:v=110+(val-128)/8:y=110+(val-110)/2"
_TILES = "custom:expr='if(gt(mod(floor(4*X/W)*7+floor(3*Y/H)*4,12)+0.5,12*P),B,A)'"
_TITLE = "drawtext=text=TONIGHT AT NINE:fontsize=60:fontcolor=white:y=100:x='w-mod(t*500,1100)'"
KINDS = {  # Programmes whose every transition is of one kind.
    name: Condition(gradual=1, effects=effects, frames=frames, **others)
    for name, effects, frames, others in [
        ("short dissolves", ("fade",), (4, 8), {}),
        (
            "short dissolves, moving and like in colour",
            ("fade",),
            (4, 8),
            {"pans": True, "filters": _TINT},
        ),
        ("dips", ("fadeblack", "fadewhite"), (5, 8), {}),
        ("pushes", ("slideleft", "slideright", "slideup", "slidedown"), (6, 30), {}),
        ("zooms", ("zoomin",), (6, 20), {}),
        ("irises", ("circleopen", "circleclose", "circlecrop", "rectcrop"), (6, 25), {}),
        ("whips", ("hblur",), (6, 25), {}),
        ("tiles under titles", (_TILES,), (10, 25), {"filters": _TITLE}),
        (
            "other effects",
            ("hlslice", "vuslice", "squeezeh", "pixelize", "diagtl", "smoothup"),
            (8, 25),
            {},
        ),
    ]
}


def shrink(clip: Path, folder: Path) -> Path:
    """The clip's first seconds, small and looped there and back, so that splicing is quick."""
    out = folder / f"{clip.stem}.mkv"
    graph = f"scale=s={SIZE},setsar=1,format=yuv420p,split[a][b];[b]reverse[c];[a][c]concat"
    if not out.exists():
        _ffmpeg(
            "-t", 9, "-i", clip, "-an", "-vf", f"{graph},loop=2:1200", "-t", 14, "-crf", 12, out
        )
    return out


def splice(
    clips: list[Path], condition: Condition, seed: int, out: Path, shots: int = 25
) -> Labels:
    """Write a programme to `out`."""
    chance, rate = random.Random(seed), condition.rate
    gradual = [
        chance.random() < condition.gradual and condition.seconds[0] > 0.5 for _ in range(shots - 1)
    ]
    least, most = condition.frames or (rate * 0.4, rate * 2.4)
    overlaps = [
        0,
        *(round(least * (most / least) ** chance.random()) * slow for slow in gradual),
        0,
    ]
    inputs, graph, parts = [], [], []
    labels, clip, frames = Labels([], [], frame_seconds=1 / rate), None, 0
    for i in range(shots):
        clip = chance.choice([other for other in clips if other != clip])
        head, body = overlaps[i], max(round(chance.uniform(*condition.seconds) * rate), 4)
        edges = {"head": (0, head), "body": (head, head + body)}
        edges["tail"] = (head + body, head + body + overlaps[i + 1])
        edges = {name: edge for name, edge in edges.items() if edge[0] < edge[1]}
        inputs += ["-threads", 1, "-ss", chance.randrange(6), "-t", 8, "-i", clip]
        view = "null"
        if condition.pans:
            view = f"crop=iw/2:ih/2:iw/4*(1+sin(t*{chance.uniform(1, 6):.2f})),scale=s={SIZE}"
        outputs = "".join(f"[{name}{i}]" for name in edges)
        graph.append(f"[{i}]{view},setsar=1,fps={rate},split={len(edges)}{outputs}")
        graph += [
            f"[{name}{i}]trim=start_frame={a}:end_frame={b},setpts=PTS-STARTPTS,fps={rate}:eof_action=pass[{name}{i}t]"
            for name, (a, b) in edges.items()
        ]
        if head:
            effect = f"xfade={chance.choice(condition.effects)}:duration={head / rate}"
            graph.append(f"[tail{i - 1}t][head{i}t]{effect}[join{i}]")
            parts.append(f"[join{i}]")
            labels.gradual.append((frames / rate, (frames + head) / rate))
        elif i:
            labels.cuts.append(frames / rate)
        parts.append(f"[body{i}t]")
        frames += head + body
    graph.append(f"{''.join(parts)}concat={len(parts)},settb=1/{rate},setpts=N,{condition.filters}")
    if not out.exists():
        encoding = ("-r", rate, "-pix_fmt", "yuv420p", "-crf", condition.quality)
        _ffmpeg(*inputs, "-filter_complex", ";".join(graph), *encoding, "-preset", "veryfast", out)
    return labels


def _ffmpeg(*arguments: object) -> None:
    *arguments, out = map(str, arguments)
    partial = Path(out).with_stem("partial")
    preset = [] if "-preset" in arguments else ["-preset", "ultrafast", "-g", "15"]
    ffmpeg(*arguments, *preset, partial)
    partial.replace(out)
