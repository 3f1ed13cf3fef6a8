"""Turn a folder of videos into clips of their good shots, with one table of them all.

python examples/dataset.py VIDEOS OUTPUT
"""

import sys
from pathlib import Path

import pandas

import streamsal

videos, output = map(Path, sys.argv[1:3])
output.mkdir(exist_ok=True)
clips = []
for video in sorted(videos.glob("*.mp4")):
    # With the analysis saved, trying another filter takes no time.
    programme = streamsal.load(video, analysis=output / f"{video.stem}.analysis")
    shots = pandas.DataFrame(programme.shots)
    good = shots.query("2 <= duration <= 20 and brightness > 0.1 and sharpness > 5")
    clips += programme.split(output, good, force=True)
pandas.DataFrame(clips).to_csv(output / "clips.csv", index=False)
