"""Rendering beside FFmpeg, and `split` and `stills` beside PySceneDetect, at the same quality."""

import argparse
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import av

from benchmarks.inputs import build, ffmpeg
from benchmarks.peers import scenedetect
from benchmarks.timing import STREAMSAL
from streamsal.outputs.video.render import render_skim
from streamsal.outputs.video.settings import ClipSettings
from streamsal.outputs.video.spool import open_footage
from streamsal.pipeline.survey import survey
from streamsal.programme import Programme
from streamsal.settings import Settings
from streamsal.stream.spans import Span

SEGMENT, EVERY, OVERLAP = 4.0, 20.0, 0.4
ENCODING = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "22", "-c:a", "aac"]

Contenders = dict[str, Callable[[], object]]


def run(*command: object) -> None:
    subprocess.run(list(map(str, command)), capture_output=True, check=True)


def duration_of(path: Path) -> float:
    with av.open(path) as container:
        video = container.streams.video[0]
        return float(video.duration * video.time_base)


@cache
def programme_of(source: Path) -> Programme:
    """Call it once before timing: an edit is timed without its analysis."""
    return survey(str(source), Settings(only=("cues",)))


def our_edit(source: Path, spans: list[Span], output: Path, aspect: str | None = None) -> None:
    settings = Settings(clips=ClipSettings(aspect=aspect))
    reopen = partial(open_footage, str(source), settings, programme_of(source))
    render_skim(reopen, output, spans, settings.clips, overlap=OVERLAP)


def ffmpeg_edit(source: Path, spans: list[Span], overlap: float, output: Path) -> None:
    """Seeks to each segment, and sends only the joins through xfade, which converts to 4:4:4."""
    inputs, graph, pieces, sound = [], [], [], "[0:a]"
    for i, (start, end) in enumerate(spans):
        head, tail = overlap * (i > 0), overlap * (i < len(spans) - 1)
        length = end - start + (head + tail) / 2
        inputs += ["-ss", start - head / 2, "-t", length, "-i", source]
        edges = {"head": (0, head), "body": (head, length - tail), "tail": (length - tail, length)}
        for name, (low, high) in edges.items():
            if high > low:
                graph.append(f"[{i}:v]trim={low}:{high},setpts=PTS-STARTPTS[{name}{i}]")
        if head:
            fade = f"xfade=duration={overlap},format=yuv420p"
            graph.append(f"[tail{i - 1}][head{i}]{fade}[join{i}]")
            pieces.append(f"[join{i}]")
        if i:
            join = f"acrossfade=d={overlap}:c1=qsin:c2=qsin" if overlap else "concat=v=0:a=1"
            graph.append(f"{sound}[{i}:a]{join}[sound{i}]")
            sound = f"[sound{i}]"
        pieces.append(f"[body{i}]")
    graph.append(f"{''.join(pieces)}concat={len(pieces)},format=yuv420p[picture]")
    outputs = ["-map", "[picture]", "-map", sound, *ENCODING, "-movflags", "+faststart", output]
    ffmpeg(*inputs, "-filter_complex", ";".join(graph), *outputs)


def spans_of(source: Path) -> list[Span]:
    starts = [7 + EVERY * i for i in range(int(duration_of(source) / EVERY))]
    return [(start, start + SEGMENT) for start in starts]


def reframe(source: Path, scratch: Path) -> Contenders:
    edit = partial(our_edit, source, spans_of(source), scratch / "skim.mp4")
    our_edit(source, [(0, 1)], scratch / "skim.mp4", "9:16")  # Loads the kernels.
    return {"streamsal": edit, "streamsal --aspect 9:16": partial(edit, "9:16")}


def skim(source: Path, scratch: Path) -> Contenders:
    spans = spans_of(source)
    # FFmpeg's seeks in a transport stream miss key frames, so it is given an indexed copy.
    indexed = scratch / "indexed.mp4"
    ffmpeg("-i", source, "-c", "copy", indexed)
    programme_of(source)

    def checked(edit: Callable[[Path], None]) -> None:
        edit(scratch / "skim.mp4")
        assert abs(duration_of(scratch / "skim.mp4") / SEGMENT / len(spans) - 1) < 0.03

    return {
        "streamsal": partial(checked, partial(our_edit, source, spans)),
        "FFmpeg, same edit": partial(checked, partial(ffmpeg_edit, indexed, spans, OVERLAP)),
        "FFmpeg, hard cuts": partial(checked, partial(ffmpeg_edit, indexed, spans, 0)),
    }


def ours(command: str, source: Path, scratch: Path, *options: str) -> Callable[[], None]:
    return partial(run, STREAMSAL, command, source, "-o", scratch / "ours", "--force", *options)


def theirs(source: Path, scratch: Path, *action: str) -> Callable[[], None]:
    detect = "-q", "-i", source, "-o", scratch / "theirs", "detect-adaptive"
    return partial(run, scenedetect(), *detect, *action)


def split(source: Path, scratch: Path) -> Contenders:
    return {
        "streamsal": ours("split", source, scratch),
        "split-video": theirs(source, scratch, "split-video"),
    }


def copy(source: Path, scratch: Path) -> Contenders:
    return {
        "streamsal": ours("split", source, scratch, "--copy"),
        "split-video --copy": theirs(source, scratch, "split-video", "--copy"),
    }


def stills(source: Path, scratch: Path) -> Contenders:
    return {
        "streamsal": ours("stills", source, scratch),
        "save-images": theirs(source, scratch, "save-images"),
        "save-images -n 1": theirs(source, scratch, "save-images", "-n", "1"),
    }


JOBS = {job.__name__: job for job in (skim, reframe, split, copy, stills)}


def measure(work: Callable[[], object]) -> tuple[float, float]:
    """Wall seconds, and the CPU seconds of this process and its children."""

    def clocks() -> tuple[float, float]:
        children = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        return time.perf_counter(), time.process_time() + children

    wall, cpu = clocks()
    work()
    return clocks()[0] - wall, clocks()[1] - cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", nargs="+", default=["film", "480p60", "1080p25"])
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print(
        "| Job | Input | Program | Wall s | CPU s | Its time over ours |\n|---|---|---|---|---|---|"
    )
    for job in options.jobs:
        for name in options.inputs:
            with tempfile.TemporaryDirectory() as scratch:
                contenders = JOBS[job](build(name), Path(scratch))
                runs = [list(map(measure, contenders.values())) for _ in range(options.rounds)]
            for index, program in enumerate(contenders):
                wall, cpu = (statistics.median(r[index][i] for r in runs) for i in (0, 1))
                ratio = statistics.median(r[index][0] / r[0][0] for r in runs)
                row = job, name, program, f"{wall:.1f}", f"{cpu:.1f}", f"{ratio:.2f}"
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
