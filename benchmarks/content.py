"""Adverts found and programme lost on test channels, beside Comskip; and the shared footage."""

import argparse
import shutil
import subprocess
from pathlib import Path

from benchmarks import broadcasters
from benchmarks.inputs import DATA
from streamsal.content.detector import ContentDetector
from streamsal.evaluation.content import ContentScore
from streamsal.evaluation.content_labels import read_content_labels
from streamsal.events import Content
from streamsal.pipeline.survey import survey
from streamsal.programme import Programme
from streamsal.settings import Settings
from streamsal.stream.block import Block
from streamsal.stream.operator import run

COLUMNS = ("Hindsight", "Live", "Live, 10 s deadline", "Comskip")


def live(programme: Programme, deadline: float = 30) -> list[Content]:
    """What `run` reports: the same detector on the same evidence."""
    evidence = Block(now=programme.duration, evidence=programme.values.evidence)
    return run(ContentDetector(deadline), [evidence]).select(Content)


def comskip(video: Path) -> list[Content]:
    """With its default settings."""
    if not shutil.which("comskip"):
        raise SystemExit("this benchmark needs comskip on the PATH: apt-get install comskip")
    settings, edl = video.with_name("comskip.ini"), video.with_suffix(".edl")
    if not edl.exists():
        settings.write_text("output_edl=1\n")
        subprocess.run(["comskip", "-q", f"--ini={settings}", video], capture_output=True)
    changes = {0.0: "programme"}
    for start, end, _ in read_content_labels(edl):
        changes |= {start: "advert", end: "programme"}
    return [
        Content(time=time, decided=time, kind=kind, confidence=1, reasons=[])
        for time, kind in changes.items()
    ]


def score_channels(title: str, names: list[str]) -> None:
    print(f"\n| {title} | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
    rows = []
    for name in names:
        video, labels = broadcasters.build(name)
        programme = survey(str(video), Settings(only=("content",)))
        found = programme.values.select(Content), live(programme), live(programme, 10)
        truth = read_content_labels(labels)
        rows.append([ContentScore(e, truth, programme.duration) for e in (*found, comskip(video))])
        print(f"| {name} | {' | '.join(_cell([score]) for score in rows[-1])} |", flush=True)
    print(f"| All | {' | '.join(_cell(scores) for scores in zip(*rows, strict=True))} |")


def _cell(scores: list[ContentScore]) -> str:
    """Percentages of advert time found and of programme time lost."""
    found, lost = (
        sum(score.seconds(kind, "advert") for score in scores)
        / sum(score.seconds(kind) for score in scores)
        for kind in ("advert", "programme")
    )
    return f"{100 * found:.1f} / {100 * lost:.2f}"


def list_footage() -> None:
    """What is not programme in the films and clips."""
    paths = [p for f in ("films", "clips") for p in (DATA / f).iterdir() if p.suffix != ".json"]
    plain = 0
    for path in sorted(paths):
        programme = survey(str(path), Settings(only=("content",)))
        results = {"hindsight": programme.values.select(Content), "live": live(programme)}
        if all(event.kind == "programme" for events in results.values() for event in events):
            plain += 1
            continue
        for name, events in results.items():
            print(f"{path.name}, {name}:", ", ".join(f"{e.kind} {e.time:.2f}" for e in events))
    print(f"{plain} of {len(paths)} films and clips are programme throughout")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="any of tuning, scoring and footage")
    parts = parser.parse_args().parts or ("tuning", "scoring", "footage")
    if "tuning" in parts:
        score_channels("Tuned on", list(broadcasters.TUNING))
        score_channels("Inspected", list(broadcasters.INSPECTED))
    if "scoring" in parts:
        score_channels("Held out", list(broadcasters.SCORING))
    if "footage" in parts:
        list_footage()


if __name__ == "__main__":
    main()
