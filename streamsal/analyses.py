"""The table of analyses: what each emits, needs and costs. Plugins add rows to it.

Operators are imported late, so that a run loads only what it was asked for.
"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from streamsal.events import Stream

if TYPE_CHECKING:
    from streamsal.settings import Settings
    from streamsal.stream.operator import Operator

# "frame" runs on each picture as it arrives, and "light" on each tick. "heavy" runs on a thread of
# its own, which overload may shed. A light analysis that needs a heavy one waits for it.
Cost = Literal["frame", "light", "heavy"]
Input = Literal["sound", "stills", "greys", "captions"]


class Setup(Struct, frozen=True):
    """What an operator is built from."""

    settings: "Settings"
    started: Stream
    lookaheads: dict[str, float]  # Of the analyses that were built before it, by name.
    options: dict[str, Any]  # A plugin's own table of settings.
    start: float = 0.0  # Where in the source the operator's time zero lies.


class Analysis(Struct, frozen=True, kw_only=True):
    """One row. Those that emit events can be named in `only`."""

    name: str
    build: "Callable[[Setup], Operator] | None" = None  # None where ingest or plugins do the work.
    emits: str | None = None  # The type of its events.
    cost: Cost = "light"
    # The analyses whose results it reads, and what it reads of the source besides small pictures.
    needs: "tuple[str, ...] | Callable[[Settings], tuple[str, ...]]" = ()
    reads: "tuple[Input, ...] | Callable[[Settings], tuple[Input, ...]]" = ()
    # The bounds that `started` states, given its lookahead; by default that, under `emits`.
    delays: Callable[[float, Setup], dict[str, float]] | None = None
    group: str | None = None  # The entry points whose plugins run in its place.
    plugin: str | None = None  # The plugin that it comes from.


def _shots(setup: Setup) -> "Operator":
    from streamsal.shots.detector import ShotDetector

    return ShotDetector(setup.settings.shots)


def _shot_delays(lookahead: float, setup: Setup) -> dict[str, float]:
    return {"cut": max(0.25, float(3 / setup.started.rate)), "gradual": lookahead}


def _signals(setup: Setup) -> "Operator":
    from streamsal.signals.detector import SignalDetector

    return SignalDetector(setup.settings.signals)


def _speech(setup: Setup) -> "Operator":
    from streamsal.speech.detector import SpeechDetector

    return SpeechDetector()


def _measures(setup: Setup) -> "Operator":
    from streamsal.saliency.measures import Measures

    return Measures()


def _words(setup: Setup) -> "Operator":
    from streamsal.text.saliency import TextSaliency

    timed = any(track["kind"] == "subtitles" for track in setup.started.tracks or ())
    return TextSaliency(setup.settings.text, timed)


def _keywords(setup: Setup) -> "Operator":
    from streamsal.text.keywords import KeywordFinder

    return KeywordFinder()


def _audio(setup: Setup) -> "Operator":
    from streamsal.saliency.audio import AudioSaliency

    return AudioSaliency()


def _visual(setup: Setup) -> "Operator":
    from streamsal.saliency.visual import VisualSaliency

    return VisualSaliency()


def _features(setup: Setup) -> "Operator":
    from streamsal.scenes.features import ShotFeatures

    return ShotFeatures(setup.settings.scenes)


def _scene_needs(settings: "Settings") -> tuple[str, ...]:
    settings.scenes.refuse_hindsight()  # Every run plans first, so this precedes any input.
    return ("cues", "shots", "signals", "speech", "features", "feature plugins")


def _scenes(setup: Setup) -> "Operator":
    from streamsal.scenes.grouper import make_grouper

    return make_grouper(setup.settings.scenes)


_CURVES = ("speech", "words", "audio", "visual", "curve plugins")


def _saliency(setup: Setup) -> "Operator":
    from streamsal.saliency.fusion import Fusion
    from streamsal.stream.block import TICK

    wait = max(setup.lookaheads.get(name, 0) for name in (*_CURVES, SUPPLIED.name))
    return Fusion(setup.settings.saliency, math.ceil(wait / TICK) * TICK)


def _saliency_delays(lookahead: float, setup: Setup) -> dict[str, float]:
    from streamsal.stream.block import TICK

    ends_on_a_tick = setup.settings.saliency.interval % TICK == 0
    return {"saliency": lookahead - TICK * ends_on_a_tick}


def _evidence(setup: Setup) -> "Operator":
    from streamsal.content.meter import ContentMeter

    return ContentMeter()


def _content(setup: Setup) -> "Operator":
    from streamsal.content.detector import ContentDetector

    return ContentDetector(setup.settings.scenes.deadline)


def _skim(setup: Setup) -> "Operator":
    from streamsal.plugins import load_embedder
    from streamsal.skim.live import LiveSkim

    settings = setup.settings
    embed = load_embedder(settings.plugins, settings.skim.about)
    skim = settings.skim.counted_from(setup.start)
    return LiveSkim(skim, settings.ratio, setup.lookaheads["saliency"], embed)


def _break_needs(settings: "Settings") -> tuple[str, ...]:
    settings.breaks.refuse_hindsight()  # Every run plans first, so this precedes any input.
    if settings.breaks.fast:
        return ("shots", "signals", "speech")
    return ("saliency", "scenes", "content")


def _breaks(setup: Setup) -> "Operator":
    from streamsal.breaks.finder import BreakFinder

    return BreakFinder(setup.settings.breaks, setup.settings.scenes.deadline)


# The place of a program's own operators. Each may add what any kind of plugin does.
SUPPLIED = Analysis(
    name="operators", cost="heavy", needs=("shots",), reads=("sound", "stills", "greys", "captions")
)

# Each row comes after those that it needs.
TABLE = (
    Analysis(name="cues", emits="cue"),
    Analysis(name="shots", build=_shots, emits="shot", cost="frame", delays=_shot_delays),
    Analysis(name="signals", build=_signals, emits="signal", reads=("sound",)),
    Analysis(name="speech", build=_speech, reads=("sound",)),
    Analysis(name="measures", build=_measures, cost="heavy", reads=("sound", "stills")),
    Analysis(name="text plugins", group="text", cost="heavy", reads=("sound",)),
    SUPPLIED,
    Analysis(
        name="words",
        build=_words,
        cost="heavy",
        needs=("text plugins",),
        reads=("captions", "sound"),
    ),
    Analysis(name="keywords", build=_keywords, emits="keywords", needs=("words",)),
    Analysis(name="audio", build=_audio, cost="heavy", reads=("sound",)),
    Analysis(name="visual", build=_visual, cost="heavy"),
    Analysis(name="curve plugins", group="cue", cost="heavy", reads=("sound",)),
    Analysis(
        name="features",
        build=_features,
        cost="heavy",
        needs=("shots", "words"),
        reads=lambda s: ("sound", "stills") if "sift" in s.scenes.computed else ("sound",),
    ),
    Analysis(
        name="feature plugins",
        group="features",
        cost="heavy",
        needs=("shots",),
        reads=("sound", "stills"),
    ),
    Analysis(name="scenes", build=_scenes, emits="scene", needs=_scene_needs),
    Analysis(
        name="saliency",
        build=_saliency,
        emits="saliency",
        delays=_saliency_delays,
        needs=lambda s: ("shots", *_CURVES, *(("scenes",) if s.saliency.needs_scenes else ())),
    ),
    Analysis(
        name="evidence", build=_evidence, needs=("shots",), reads=("sound", "greys", "captions")
    ),
    Analysis(name="content", build=_content, emits="content", needs=("cues", "evidence")),
    Analysis(name="skim", build=_skim, emits="skim", needs=("saliency", "scenes", "content")),
    Analysis(name="breaks", build=_breaks, emits="break", needs=_break_needs),
)
NAMES = tuple(row.name for row in TABLE if row.emits)
