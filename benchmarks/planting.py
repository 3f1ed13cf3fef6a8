"""Calm real footage with short loud, moving and spoken events planted in it. Needs ffmpeg."""

import csv
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.inputs import DATA

RATE = 16_000
PERIOD = 16.0  # One event in each, of 1 to 2 s, so that they are about a tenth of the programme.
KINDS = {"loud": "sound", "moving": "picture", "spoken": "text"}


class Planted(NamedTuple):
    kind: str
    start: float
    end: float


def plant(
    path: Path, clips: list[str], seconds: int, without: str | None, seed: int
) -> list[Planted]:
    """Write `clips` over and over with events in them, and subtitles beside; return the events.

    `without` names a modality to leave out, with the events that need it.
    """
    random = np.random.default_rng(seed)
    kinds = [kind for kind, needs in KINDS.items() if needs != without]
    events = []
    for index in range(int(seconds // PERIOD)):
        start = round(index * PERIOD + random.uniform(1, PERIOD - 3), 2)
        events.append(Planted(kinds[index % len(kinds)], start, start + random.uniform(1, 2)))

    sound = np.resize(samples(DATA / "clips" / "flickr_stevens.mp4"), seconds * RATE)
    sound *= 0.01 / sound.std()
    speech, cues = samples(DATA / "speech" / "acoustic_corpus.wav"), []
    for kind, start, end in events:
        during = sound[round(start * RATE) : round(end * RATE)]
        if kind == "loud":
            tone = np.sin(2 * np.pi * random.uniform(200, 2000) * np.arange(len(during)) / RATE)
            burst = tone if random.random() < 0.5 else random.normal(0, 0.7, len(during))
            during += random.uniform(0.1, 0.4) * burst
        elif kind == "spoken":
            at, words = _phrase(end - start, random)
            said = speech[round(at * RATE) :][: len(during)]
            during += 0.02 / said.std() * said
            cues.append(f"{len(cues) + 1}\n{_stamp(start)} --> {_stamp(end)}\n{words}\n")
    if cues:
        path.with_suffix(".srt").write_text("\n".join(cues))

    inputs, outputs = ["-f", "f32le", "-ar", RATE, "-i", "-"], ["-t", seconds]
    if without != "sound":
        outputs += ["-map", "0:a", "-c:a", "flac"]
    if without != "picture":
        inputs += ["-stream_loop", -1, "-i", _reel(clips, path.with_suffix(".reel.mp4"))]
        moves = [event for event in events if event.kind == "moving"]
        # A patch of the test card, a sixth of the picture wide, crosses most of it.
        x = "+".join(f"between(t,{a},{b})*(80+220*(t-{a})/{b - a})" for _, a, b in moves)
        graph = f"smptebars=s=54x54:r=25[patch];[1:v][patch]overlay=x='-60+{x}':y=60[v]"
        outputs += ["-filter_complex", graph, "-map", "[v]", "-preset", "ultrafast"]
    ffmpeg(*inputs, *outputs, path, feed=sound.tobytes())
    return events


def plant_bursts(path: Path, seed: int) -> list[Planted]:
    """Write four minutes of one quiet still, with five loud and fast bursts of 4 s; return them."""
    random = np.random.default_rng(seed)
    # They come at random, so two may be close, or the first before any budget is earned.
    starts = np.sort(random.uniform(3, 185, 5)) + 12 * np.arange(5)
    events = [Planted("burst", start, start + 4) for start in starts.round(1).tolist()]
    sound = random.normal(0, 0.003, 240 * RATE).astype(np.float32)
    for _, start, end in events:
        sound[round(start * RATE) : round(end * RATE)] *= 80
    during = "+".join(f"between(t,{start},{end})" for _, start, end in events)
    graph = "testsrc2=s=160x90:r=25,trim=end_frame=1,loop=-1:1[still];"
    graph += "testsrc2=s=160x90:r=25,scroll=h=0.03[fast];"
    graph += f"[still]hflip[calm];[calm][fast]overlay=enable='{during}'"
    inputs = ["-f", "f32le", "-ar", RATE, "-i", "-", "-filter_complex", graph]
    ffmpeg(*inputs, "-t", 240, "-preset", "ultrafast", "-c:a", "flac", path, feed=sound.tobytes())
    return events


def _reel(clips: list[str], path: Path) -> Path:
    inputs = [part for clip in clips for part in ("-i", DATA / "clips" / clip)]
    graph = "".join(f"[{i}:v]fps=25,scale=320:180,setsar=1[v{i}];" for i in range(len(clips)))
    graph += "".join(f"[v{i}]" for i in range(len(clips))) + f"concat=n={len(clips)}"
    ffmpeg(*inputs, "-filter_complex", graph, "-an", "-preset", "ultrafast", path)
    return path


def _phrase(length: float, random: np.random.Generator) -> tuple[float, str]:
    """Where a stretch of steady speech starts in the recording, and its words."""
    with (DATA / "speech" / "acoustic_corpus.words.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["word"][:1].isalpha()]
    words = [(float(row["start"]), float(row["end"]), row["word"]) for row in rows]
    while True:
        at = words[random.integers(len(words))][0]
        said = [word for word in words if at <= word[0] and word[1] <= at + length]
        if sum(end - start for start, end, _ in said) > 0.7 * length and at + length < words[-1][1]:
            return at, " ".join(text for _, _, text in said)


def _stamp(time: float) -> str:
    return f"00:{int(time // 60):02}:{time % 60:06.3f}".replace(".", ",")


def samples(path: Path) -> np.ndarray:
    return np.frombuffer(ffmpeg("-i", path, "-ac", 1, "-ar", RATE, "-f", "f32le", "-"), np.float32)


def ffmpeg(*arguments: object, feed: bytes = b"") -> bytes:
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, input=feed, stdout=subprocess.PIPE, check=True).stdout
