"""What happens to a finished programme on its way: bars, graphics, repeats, noise and codecs."""

from functools import cache

import av
import cv2
import numpy as np

from training.shots.camera import HEIGHT, WHITE, WIDTH, ZERO, magnified, spread
from training.shots.hazards import skin

Random = np.random.Generator


def dress(random: Random, reel: np.ndarray, cuts: np.ndarray, rate: float) -> None:
    """Perhaps add bars or a surround, a logo and a ticker, the bars maybe up to a cut only."""
    if random.random() < 0.35:
        stop = random.choice([*np.flatnonzero(cuts == 1), len(reel)])
        down, across = random.choice([(1, 0), (1, 0), (0, 1), (1, 1)]) * random.uniform(0.1, 0.25)
        if not down and random.random() < 0.4:
            across = 0.34  # Upright video.
        top, left = round(down * HEIGHT), round(across * WIDTH)
        surround = np.zeros(reel.shape[1:], np.float32)
        if random.random() < 0.2:
            surround[0] = cv2.resize(random.uniform(0, 150, (3, 4)), (WIDTH, HEIGHT))
        size = (WIDTH - 2 * left, HEIGHT - 2 * top)
        for frame in reel[:stop] if random.random() < 0.3 else reel:
            inner = [cv2.resize(plane, size, interpolation=cv2.INTER_LINEAR) for plane in frame]
            frame[:] = surround
            frame[:, top : HEIGHT - top, left : WIDTH - left] = inner
    for _ in range(random.choice([0, 0, 0, 1, 1, 2])):
        top, left = random.choice([1, 2, 28]), random.choice([2, 4, 48])
        logo = reel[:, :, top : top + random.integers(2, 7), left : left + random.integers(4, 15)]
        ink = random.normal((170, 0, 0), (60, 25, 25), (*logo.shape[2:], 3)).transpose(2, 0, 1)
        logo += random.choice([0.5, 1, 1]) * (ink - logo)
    if random.random() < 0.2:
        band = reel[:, :, -random.integers(3, 11) :]
        band[:] = random.normal((70, 0, 0), (50, 25, 25))[:, None, None]
        crawled = (np.arange(len(reel)) * random.uniform(-10, 20) / rate).clip(0).astype(int)
        text = random.uniform(0, WHITE, (2, WIDTH + crawled[-1]))
        band[:, 0, 1:3] = text[:, crawled[:, None] + np.arange(WIDTH)].transpose(1, 0, 2)


def side_bars(random: Random, reel: np.ndarray, width: int) -> None:
    """Show one narrow shot between black bars, a graphic or a blurred copy of itself."""
    style, middle = random.random(), reel[..., width:-width].copy()
    if style < 0.4:
        reel[:] = 0
    elif style < 0.6:
        reel[:] = skin(random)
    else:
        for frame in reel:
            frame[:] = [0.7 * cv2.blur(plane, (9, 9)) for plane in magnified(frame, 1.5)]
    reel[..., width:-width] = middle


def cadence(random: Random, count: int) -> np.ndarray:
    """The frame on show at each frame; a fraction is a mix of two, as fields make."""
    frames = np.arange(count, dtype=float)
    style = random.random()
    if style < 0.07:  # Animation on twos or threes.
        return frames - frames % random.choice([2, 2, 2, 3, 3, 4])
    if style < 0.14:  # A slower rate in a faster one.
        ratio = random.choice([24 / 30, 25 / 30, 25 / 60, 24 / 60])
        return np.ceil(np.floor(frames * ratio) / ratio).clip(0, count - 1)
    if style < 0.19:  # Telecine.
        return (frames - np.array([0, 0, 0.5, 0.5, 0])[np.arange(count) % 5]).clip(0)
    if style < 0.23:
        return (frames - 0.5).clip(0)
    if style < 0.27:  # Frames lost here and there.
        kept = random.random(count) > 0.04
        return np.maximum.accumulate(frames * (kept & np.roll(kept, random.integers(2))))
    return frames


def skipping(random: Random, cuts: np.ndarray, rate: float) -> np.ndarray:
    """The frame on show where a decoder skips up to three in a row, though seldom near a cut."""
    frames = np.arange(len(cuts))
    if rate < 20 or random.random() < 0.75:
        return frames
    kept = np.zeros(len(cuts), bool)
    strides = random.integers(random.integers(1, 5), 5, len(cuts)).clip(1, random.integers(2, 5))
    kept[np.cumsum(strides).clip(0, len(cuts) - 1)] = True
    kept |= (random.random(len(cuts) // 24 + 1) < 0.3).repeat(24)[: len(cuts)]
    if random.random() < 0.8:
        kept |= np.convolve(cuts != 0, np.ones(random.choice([3, 5, 9])), "same") > 0
    return np.maximum.accumulate(frames * kept)


def transmit(random: Random, reel: np.ndarray) -> np.ndarray:
    """The reel as uint8 pictures, perhaps noisy, flickering and compressed."""
    if random.random() < 0.06:
        reel *= random.normal(1, spread(random, 0.01, 0.08), (len(reel), 1, 1, 1)).astype("f")
    if random.random() < 0.4:
        reel[:, 0] += spread(random, 0.3, 4) * _noise()[random.integers(256, size=len(reel))]
    reel += ZERO + 0.5
    if random.random() < 0.15:
        reel[:, 0] += random.uniform(-4, 10)  # Black is not always where it should be.
    pictures = reel.clip(0, 255, out=reel).astype(np.uint8)
    return _compress(random, pictures) if random.random() < 0.3 else pictures


@cache
def _noise() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((256, HEIGHT, WIDTH), np.float32)


def _compress(random: Random, pictures: np.ndarray) -> np.ndarray:
    """Through H.264 at this small size, which is harsher than any real bit rate."""
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    encoder.width, encoder.height, encoder.pix_fmt = WIDTH, HEIGHT, "yuv444p"
    encoder.gop_size = int(spread(random, 12, 120))
    encoder.thread_count = decoder.thread_count = 1
    encoder.options = {"preset": "ultrafast", "qp": str(random.integers(14, 34))}
    frames = [av.VideoFrame.from_ndarray(picture, "yuv444p") for picture in pictures]
    packets = [packet for frame in [*frames, None] for packet in encoder.encode(frame)]
    return np.array([f.to_ndarray() for packet in [*packets, None] for f in decoder.decode(packet)])
