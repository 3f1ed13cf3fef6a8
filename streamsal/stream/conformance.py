"""The check that every operator must pass, built in or from a plugin."""

import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from msgspec import Struct, structs

from streamsal.events import Saliency, Shot, Skim
from streamsal.stream.block import (
    PICTURE_HEIGHT,
    PICTURE_WIDTH,
    SAMPLE_RATE,
    TICK,
    Block,
    Caption,
    Grey,
    Pictures,
    Still,
    Track,
)
from streamsal.stream.operator import Operator, run


def check_operator(make: Callable[[], Operator], stream: Block | None = None) -> None:
    """Raise `AssertionError` unless operators from `make` keep the protocol on `stream`.

    The stream must be one on which the operator has something to say, and long enough for its
    windows to fill within the first half. The default is `sample_stream()`.

    >>> from streamsal.signals.detector import SignalDetector
    >>> check_operator(SignalDetector)
    """
    stream = stream or sample_stream()
    make().flush()  # A stream may end before it begins.
    whole = run(make(), [stream])
    _require(_plain(whole) != _plain(Block()), "it gave no results, so nothing was checked")
    random = np.random.default_rng(0)
    for name, edges in (
        ("short blocks", np.arange(0, stream.now, 0.04)),
        ("uneven blocks", np.sort(random.uniform(0, stream.now, int(stream.now)))),
    ):
        pieces = run(make(), cut(stream, edges.tolist()))
        _require(_plain(pieces) == _plain(whole), f"its results differ with {name}")
    _check_promptness_and_state(make(), stream)


def cut(stream: Block, edges: Sequence[float]) -> Iterator[Block]:
    """The stream in blocks that end at `edges`, and the rest."""
    for edge in edges:
        block, stream = stream.split(edge)
        yield block
    yield stream


def sample_stream(seconds: int = 120, frame_rate: float = 25) -> Block:
    """Drifting textures with a cut and a new tone every 3 s, a caption, and a black silence."""
    random = np.random.default_rng(1)
    times = np.arange(round(seconds * frame_rate)) / frame_rate
    coarse = random.integers(
        40, 216, (seconds // 3 + 1, 3, PICTURE_HEIGHT // 6, PICTURE_WIDTH // 8)
    )
    textures = coarse.astype(np.uint8).repeat(6, axis=2).repeat(8, axis=3)
    pixels = np.stack([np.roll(textures[int(t // 3)], int(t * 5), axis=2) for t in times])
    clock = np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
    pitch, level = random.uniform((200, 0.05), (3000, 0.6), (len(textures), 2)).T
    shot = (clock // 3).astype(int)
    sound = (level[shot] * np.sin(2 * np.pi * pitch[shot] * clock)).astype(np.float32)
    pixels[(times >= 9) & (times < 12)] = np.array([16, 128, 128], np.uint8)[:, None, None]
    sound[shot == 3] = 0
    starts = np.arange(3.0, seconds - 1, 3).tolist()
    return Block(
        now=float(seconds),
        pictures=Pictures(times, pixels),
        sound=Track(0, sound, SAMPLE_RATE),
        stills=[
            Still(float(times[i]), pixels[i].transpose(1, 2, 0).repeat(5, 0).repeat(5, 1))
            for i in times.searchsorted(np.arange(0, times[-1], TICK))
        ],
        greys=[
            Grey(float(times[i]), pixels[i, 0].repeat(5, 0).repeat(5, 1))
            for i in times.searchsorted(np.arange(0, times[-1]))
        ],
        captions=[Caption(t, t, t + 2, "Anna sails the red boat to Lisbon.", "en") for t in starts],
        events=[
            Shot(time=t, decided=t + 0.2, transition="cut", start=t, end=t, confidence=1.0)
            for t in starts
        ],
    )


def _check_promptness_and_state(operator: Operator, stream: Block) -> None:
    sizes: list[int] = []
    latest: dict[str, float] = {}
    previous = 0.0
    for block in cut(stream, np.arange(TICK, stream.now, TICK).tolist()):
        added = operator.push(block)
        for event in added.events:
            _require(event.time >= latest.get(event.type, 0), f"{event} is out of time order")
            _require(event.decided <= block.now + 1e-6, f"{event} claims to know the future")
            latest[event.type] = event.time
        for end in _described_ends(added):
            late = previous - end
            _require(late <= operator.lookahead + 1e-6, f"a result came {late:.2f} s late")
        previous = block.now
        if block.now % 2 == 0:
            sizes.append(_size(operator))
    early, late = max(sizes[: len(sizes) // 2], default=0), max(sizes, default=0)
    _require(late <= 1.25 * early + 32_768, f"its state grew from {early} to {late} bytes")


def _described_ends(block: Block) -> Iterator[float]:
    for event in block.events:
        if isinstance(event, Shot | Skim):
            yield event.end
        elif not isinstance(event, Saliency):  # Its interval's end is checked through its curve.
            yield event.time
    for curve in block.curves.values():
        if curve:
            yield (curve.start + 1) / curve.rate


def _plain(value: Any) -> Any:
    """Results in a form that `==` compares exactly."""
    if isinstance(value, Block):
        value = structs.replace(Block.join([value, Block()]), now=0.0)
    if isinstance(value, np.ndarray):
        return value.shape, np.nan_to_num(value, nan=-1e30).tobytes()
    if isinstance(value, Struct):
        return _plain(structs.asdict(value))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value


def _size(root: object) -> int:
    """The bytes that `root` keeps alive, without the code that it refers to."""
    seen, waiting, total = set(), [root], 0
    while waiting:
        item = waiting.pop()
        if id(item) in seen or isinstance(item, type | ModuleType | FunctionType):
            continue
        seen.add(id(item))
        total += item.nbytes if isinstance(item, np.ndarray) else sys.getsizeof(item)
        waiting += gc.get_referents(item)
    return total


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise AssertionError(f"not a conforming operator: {fault}")
