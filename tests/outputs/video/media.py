"""Small videos in which every frame shows its number and every moment sounds different."""

import subprocess
from contextlib import closing
from fractions import Fraction

import av
import numpy as np
from msgspec.structs import replace

from streamsal.ingest.recorder import Recorder
from streamsal.ingest.sound_tracks import SoundTracks
from streamsal.outputs.video.spool import open_footage
from streamsal.pipeline.survey import survey
from streamsal.settings import Settings

WIDTH, HEIGHT, BITS = 112, 64, 14
SAMPLE_RATE = 16_000
NTSC = Fraction(30000, 1001)
B_FRAMES = "-c:v libx264 -preset ultrafast -crf 12 -bf 3 -g 48 -sc_threshold 0"


def noise(seconds):
    white = np.random.default_rng(0).normal(0, 0.3, round(seconds * SAMPLE_RATE))
    return np.convolve(white, np.ones(8) / 8, "same").astype(np.float32)


def make(path, frames, rate=25, cuts=(), options=B_FRAMES, sound=True):
    """The number is a strip of bits along the top; below it each shot has its own texture."""
    numbers = np.arange(frames)
    textures = np.random.default_rng(1).integers(30, 220, (len(cuts) + 1, 4, 7), np.uint8)
    pixels = textures.repeat(16, 1).repeat(16, 2)[np.searchsorted(cuts, numbers, "right")]
    bits = numbers[:, None] >> np.arange(BITS) & 1
    pixels[:, :4] = (96 + 64 * bits).repeat(WIDTH // BITS, 1)[:, None]
    command = f"-f rawvideo -pix_fmt gray -s {WIDTH}x{HEIGHT} -r {rate} -i -".split()
    if sound:
        samples = path.with_suffix(".f32")
        noise(float(frames / rate)).tofile(samples)
        command += ["-f", "f32le", "-ar", str(SAMPLE_RATE), "-i", str(samples)]
    command += ["-pix_fmt", "yuv420p", *options.split(), str(path)]
    subprocess.run(["ffmpeg", "-v", "error", "-y", *command], input=pixels.tobytes(), check=True)
    return path


def number(frame):
    """The number on a frame, or None if it is a blend of two."""
    levels = frame.to_ndarray(format="gray")[1, 4::8]
    if (abs(abs(levels - 128.0) - 32) > 12).any():
        return None
    return int((levels > 128) @ (1 << np.arange(BITS)))


def frames_of(path):
    with av.open(path) as container:
        return list(container.decode(video=0))


def numbers_of(path):
    return [number(frame) for frame in frames_of(path)]


def sound_of(path, track=0):
    with av.open(path) as container:
        return np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=track)])


def heard_at(sound, time, source, near):
    """The time in `source`, within half a second of `near`, that `sound` plays at `time`."""
    at, low = round(time * SAMPLE_RATE), max(round((near - 0.5) * SAMPLE_RATE), 0)
    likeness = np.correlate(source[low : low + SAMPLE_RATE + 800], sound[at : at + 800])
    return (low + likeness.argmax()) / SAMPLE_RATE


def footage(path, settings=None):
    settings = replace(settings or Settings(), only=("cues",))
    return open_footage(str(path), settings, survey(str(path), settings))


def record(path, folder, keep, loops=1):
    """Drive a recorder as ingest does, reconnecting for each loop."""
    with closing(Recorder(folder, keep)) as recorder:
        for loop in range(loops):
            with av.open(path) as container:
                [video], [audio] = container.streams.video, container.streams.audio
                recorder.attach(video, SoundTracks([audio], None, None), video.guessed_rate)
                offset = loop * video.duration * video.time_base
                for packet in filter(lambda packet: packet.size, container.demux()):
                    recorder.packet(packet, float(packet.pts * packet.time_base + offset))
