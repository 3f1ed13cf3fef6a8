"""Test channels with known adverts, made from the shared footage in several broadcasters' styles.

Tuning and scoring share no style, no picture and no sound.
"""

import json
import random
import subprocess
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks import peers
from benchmarks.inputs import DATA

WIDTH, HEIGHT, RATE, SAMPLE_RATE = 512, 288, 25, 16_000
FRAME_SAMPLES = SAMPLE_RATE // RATE
FOLDER = peers.BUILD / "content"


class Logo(NamedTuple):
    text: str
    x: float  # Of its lower left corner, as shares of the picture.
    y: float
    size: float
    opacity: float


class Style(NamedTuple):
    logo: Logo | None = None
    trailer_logo: Logo | None = None
    late_logo: int = 0  # Seconds into each part of the programme.
    dropped_logo: int = 0  # Seconds for which it goes in the middle of each part.
    black: int = 0  # Frames between items.
    silence: int = 0  # Frames.
    louder: float = 0  # Decibels by which adverts exceed the programme.
    repeats: bool = False
    letterbox: bool = False
    ticker: bool = False  # With a clock.
    opens_on_adverts: bool = False


class Footage(NamedTuple):
    programme: list[tuple[str, int, int]]  # File, start and length in seconds.
    adverts: list[str]
    speech: str


TUNING = {
    "translucent": Style(
        Logo("ONE", 0.85, 0.13, 0.55, 0.35), black=4, silence=6, louder=3, late_logo=4
    ),
    "hard-cuts": Style(
        Logo("tv5", 0.06, 0.93, 0.5, 0.6),
        Logo("NEXT", 0.8, 0.12, 0.6, 0.9),
        dropped_logo=7,
        letterbox=True,
        opens_on_adverts=True,
    ),
    "no-logo": Style(black=6, silence=8, louder=4, repeats=True),
    "silence-only": Style(silence=7, louder=2, repeats=True, letterbox=True),
}
# These use the scoring footage, but showed faults that were then mended.
INSPECTED = {
    "black-no-logo": Style(black=3, silence=5, louder=5, opens_on_adverts=True),
    "repeats-no-logo": Style(black=8, silence=12, louder=2, repeats=True, letterbox=True),
}
SCORING = {
    "faint-logo": Style(
        Logo("K9", 0.08, 0.14, 0.5, 0.3), black=2, silence=4, late_logo=8, dropped_logo=5
    ),
    "opens-on-trailers": Style(
        Logo("arc", 0.86, 0.9, 0.6, 0.5),
        Logo("SOON", 0.78, 0.9, 0.6, 1.0),
        silence=5,
        louder=1,
        opens_on_adverts=True,
    ),
    "news": Style(Logo("N24", 0.84, 0.12, 0.5, 0.9), ticker=True, louder=2, repeats=True),
    "logo-on-bars": Style(
        Logo("CINE", 0.05, 0.09, 0.4, 0.45), black=10, silence=10, letterbox=True, late_logo=2
    ),
    "brief-black": Style(black=2, silence=3, louder=3, opens_on_adverts=True),
    "level-sound": Style(black=5, silence=9, repeats=True),
}
_TUNING_FOOTAGE = Footage(
    [("films/big_buck_bunny.ts", 25, 450)],
    [
        *("films/sol_levante.mp4", "clips/cityCC0.mpg", "clips/flickr_stevens.mp4"),
        *("clips/thorn_v1.m4v", "clips/thorn_v2.m4v", "clips/hoppe_palmtrees.mp4"),
        "clips/intel_car.mp4",
    ],
    "speech/acoustic_corpus.wav",
)
_SCORING_FOOTAGE = Footage(
    [
        ("films/tears_of_steel_opening.mp4", 8, 91),
        ("films/tears_of_steel_battle.webm", 0, 70),
        ("clips/intel_bottle.mp4", 0, 39),
        ("films/elephants_dream_opening.mp4", 1, 64),
        ("clips/nasa_rocket.webm", 0, 51),
        ("clips/intel_one_by_one.mp4", 0, 135),
    ],
    [
        *("clips/derf_tractor.webm", "clips/marathon.mkv", "clips/mdn_flower.webm"),
        *("clips/mdn_friday.mp4", "clips/news_stanley_cup_riot.mp4", "clips/toronto_highway.mp4"),
        *("clips/flickr_tang_01.mp4", "clips/flickr_tang_rot90.mp4", "clips/intel_asl_book.mkv"),
    ],
    "speech/cold_corpus.wav",
)
_PARTS = (170, 140, 140)  # Seconds of programme between blocks.
_ITEM_SECONDS = (10, 15, 15, 20, 20, 30, 30, 30)
_PROGRAMME_LEVEL = 0.04  # RMS.

Frame = tuple[np.ndarray, np.ndarray]  # A picture in I420, and its sound.


def build(name: str) -> tuple[Path, Path]:
    """The channel's transport stream and its labels."""
    video, labels = FOLDER / f"{name}.ts", FOLDER / f"{name}.json"
    if not labels.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        footage = _TUNING_FOOTAGE if name in TUNING else _SCORING_FOOTAGE
        schedule = _schedule(
            (TUNING | INSPECTED | SCORING)[name], footage, zlib.crc32(name.encode())
        )
        labels.write_text(json.dumps(_encode(schedule, video)))
    return video, labels


def _schedule(style: Style, footage: Footage, seed: int) -> Iterator[tuple[str, Iterator[Frame]]]:
    chance, programme = random.Random(seed), _programme(footage, style.letterbox)
    aired: list[tuple[int, int]] = []
    for index, seconds in enumerate(_PARTS):
        if index or style.opens_on_adverts:
            items = [(chance.getrandbits(30), chance.choice(_ITEM_SECONDS) * RATE) for _ in "1234"]
            if style.repeats and aired:
                items[::2] = chance.sample(aired, 2)
            aired += [item for item in items if item not in aired]
            ident = chance.getrandbits(30), chance.randrange(3 * RATE, 8 * RATE)
            yield "advert", _block([*items, ident][: chance.choice((4, 5))], style, footage)
        yield "programme", _part(programme, seconds * RATE - chance.randrange(99), style)


def _part(programme: Iterator[Frame], length: int, style: Style) -> Iterator[Frame]:
    for index, (picture, sound) in zip(range(length), programme, strict=False):
        dropped = 0 <= index - length // 2 < style.dropped_logo * RATE
        if index >= style.late_logo * RATE and not dropped:
            _overlay(picture, style.logo)
        if style.ticker:
            picture[HEIGHT - 30 : HEIGHT - 12] = 40
            line = "Markets steady as talks go on  -  Rain due in the north  -  " * 30
            _write(picture, line[index // 250 * 7 :][:160], -(index % 250 * 2), HEIGHT - 17, 0.4)
            _write(picture, f"12:{index // (60 * RATE):02}", 24, 32, 0.45)
        yield picture, sound


def _block(items: list[tuple[int, int]], style: Style, footage: Footage) -> Iterator[Frame]:
    """Each item opens with a separator, which adds to its length, and one closes the block."""
    for number, (seed, length) in enumerate([*items, (0, 0)]):
        for _ in range(style.black):
            black = np.full((HEIGHT * 3 // 2, WIDTH), 128, np.uint8)
            black[:HEIGHT] = 16
            yield black, np.zeros(FRAME_SAMPLES)
        if not length:
            return
        mute = max(style.silence - style.black, 0) / 2
        for index, (picture, sound) in enumerate(_advert(seed, length, footage)):
            _overlay(picture, style.trailer_logo if number < 2 else None)
            yield picture, sound * 10 ** (style.louder / 20) * (mute <= index < length - mute)


def _programme(footage: Footage, letterbox: bool) -> Iterator[Frame]:
    height = 216 if letterbox else HEIGHT
    # The crop removes a caption that is burnt into the foot of one film.
    view = f"crop=iw*0.84:ih*0.84:iw*0.08:0,scale={WIDTH}:{height},pad={WIDTH}:{HEIGHT}:0:-1"
    noise = np.random.default_rng(0)
    for name, start, seconds in footage.programme:
        sound = _sound(name)[start * SAMPLE_RATE :]
        if len(sound) < (seconds - 1) * SAMPLE_RATE or not sound.any():
            sound = _sound(footage.speech)
        sound = np.resize(sound, seconds * SAMPLE_RATE)
        sound = sound * _PROGRAMME_LEVEL / sound.std() + noise.normal(0, 3e-4, len(sound))
        pictures = _pictures(name, start, seconds, view)
        yield from zip(pictures, sound.reshape(-1, FRAME_SAMPLES), strict=False)


def _advert(seed: int, length: int, footage: Footage) -> Iterator[Frame]:
    """Reframed shots over a jingle and a voice, often ending on a card."""
    chance = random.Random(seed)
    clock = np.arange(length * FRAME_SAMPLES) / SAMPLE_RATE
    beat = clock * chance.uniform(1.5, 4)
    notes = np.array([220 * 2 ** (chance.randrange(14) / 12) for _ in range(8)])
    jingle = np.sin(2 * np.pi * notes[beat.astype(int) % 8] * clock) * np.exp(-2 * (beat % 1))
    voice = np.resize(np.roll(_sound(footage.speech), chance.getrandbits(18)), len(clock))
    sound = jingle + voice * 0.5 / voice.std()
    sound = (sound * _PROGRAMME_LEVEL / sound.std()).reshape(-1, FRAME_SAMPLES)
    card_from = length - chance.choice((0, 2, 3)) * RATE
    pace, index, name = chance.uniform(1, 4), 0, None
    while index < card_from:
        name = chance.choice([other for other in footage.adverts if other != name])
        clip, share, flip = _clip(name), chance.uniform(0.5, 0.95), chance.choice((1, -1))
        left, top, first = chance.random() * (1 - share), chance.random() * (1 - share), index
        skip = chance.randrange(len(clip))
        for index in range(first, min(first + int(pace * chance.uniform(14, 36)), card_from)):
            there_and_back = abs((skip + index - first) % (2 * len(clip) - 2) - len(clip) + 1)
            yield _reframe(clip[there_and_back], left, top, share, flip), sound[index]
        index += 1
    card = np.full((HEIGHT * 3 // 2, WIDTH), chance.randrange(112, 144), np.uint8)
    card[:HEIGHT] = chance.choice((60, 120, 235))
    _write(card, f"Brand {seed % 97}", 150, 150, 1.3, 20 if card[0, 0] > 200 else 235)
    for index in range(card_from, length):
        yield card.copy(), sound[index]


def _reframe(picture: np.ndarray, left: float, top: float, share: float, flip: int) -> np.ndarray:
    planes = []
    for plane in (picture[:HEIGHT], *picture[HEIGHT:].reshape(2, HEIGHT // 2, WIDTH // 2)):
        height, width = plane.shape
        x, y = int(left * width), int(top * height)
        part = plane[y : y + int(share * height), x : x + int(share * width)]
        planes.append(cv2.resize(part, (width, height))[:, ::flip].reshape(-1, WIDTH))
    return np.concatenate(planes)


def _overlay(picture: np.ndarray, logo: Logo | None) -> None:
    if logo:
        where, alpha = _logo_pixels(logo)
        picture[where] = picture[where] * (1 - alpha) + 235 * alpha


@cache
def _logo_pixels(logo: Logo) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    _write(mask, logo.text, int(logo.x * WIDTH), int(logo.y * HEIGHT), logo.size, 255, 2)
    return mask.nonzero(), mask[mask > 0] / 255 * logo.opacity


def _write(
    picture: np.ndarray, text: str, x: int, y: int, size: float, luma: int = 235, weight: int = 1
) -> None:
    cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, luma, weight, cv2.LINE_AA)


@cache
def _clip(name: str) -> list[np.ndarray]:
    return list(_pictures(name, 0, 10, f"scale={WIDTH}:{HEIGHT}"))


def _pictures(name: str, start: int, seconds: int, view: str) -> Iterator[np.ndarray]:
    view = f"trim={start}:{start + seconds},setpts=PTS-STARTPTS,fps={RATE},{view}"
    output = ["-vf", view, "-pix_fmt", "yuv420p", "-f", "rawvideo", "-"]
    command = [*_ffmpeg("quiet"), "-t", str(start + seconds), "-i", DATA / name, *output]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while raw := process.stdout.read(WIDTH * HEIGHT * 3 // 2):
            yield np.frombuffer(raw, np.uint8).reshape(-1, WIDTH).copy()


@cache
def _sound(name: str) -> np.ndarray:
    """Empty where the file has no sound."""
    output = ["-vn", "-ac", "1", "-ar", str(SAMPLE_RATE), "-f", "f32le", "-"]
    done = subprocess.run([*_ffmpeg("quiet"), "-i", DATA / name, *output], stdout=subprocess.PIPE)
    return np.frombuffer(done.stdout, np.float32)


def _encode(schedule: Iterator[tuple[str, Iterator[Frame]]], video: Path) -> list[dict]:
    pictures, labels, sounds = video.with_suffix(".mkv"), [], []
    raw = f"-f rawvideo -pix_fmt yuv420p -s {WIDTH}x{HEIGHT} -r {RATE} -i -"
    coding = "-c:v libx264 -preset ultrafast -crf 25 -g 50 -threads 1"
    command = [*_ffmpeg("error"), *raw.split(), *coding.split(), pictures]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        for kind, frames in schedule:
            start = len(sounds) / RATE
            for picture, sound in frames:
                process.stdin.write(picture.tobytes())
                sounds.append(sound)
            labels.append({"start": start, "end": len(sounds) / RATE, "kind": kind})
    raw, coding = f"-f f32le -ar {SAMPLE_RATE} -i -", "-c:v copy -c:a mp2 -ar 48000 -b:a 128k"
    command = [*_ffmpeg("error"), "-i", pictures, *raw.split(), *coding.split(), video]
    subprocess.run(command, input=np.concatenate(sounds).astype("f4").tobytes(), check=True)
    pictures.unlink()
    return labels


def _ffmpeg(verbosity: str) -> list[str]:
    return [peers.ffmpeg(), "-v", verbosity, "-nostdin", "-y", "-threads", "1"]
