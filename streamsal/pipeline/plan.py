"""Which operators each stage runs, and the delays that follow from their lookaheads.

Analysis is imported here, late, so that a run loads only what it was asked for.
"""

from streamsal.events import Stream
from streamsal.plugins import load_operators
from streamsal.settings import Settings
from streamsal.stream.operator import Operator

EVENT_TYPES = {
    "shots": "shot",
    "signals": "signal",
    "saliency": "saliency",
    "scenes": "scene",
    "skim": "skim",
    "breaks": "break",
    "cues": "cue",
}

Delays = dict[str, float]


def shot_operators(settings: Settings, started: Stream, delays: Delays) -> list[Operator]:
    """What runs on every frame as it arrives."""
    if "shots" not in settings.needed:
        return []
    from fractions import Fraction

    from streamsal.shots.detector import ShotDetector

    detector = ShotDetector(settings.shots)
    delays["cut"] = max(0.25, float(3 / Fraction(started.frame_rate or 25)))
    delays["gradual"] = detector.lookahead
    return [detector]


def signal_operators(settings: Settings, delays: Delays) -> list[Operator]:
    """What runs on every tick, even under overload."""
    if "signals" not in settings.needed:
        return []
    from streamsal.signals.detector import SignalDetector

    detector = SignalDetector(settings.signals)
    delays["signal"] = detector.lookahead
    return [detector]


def costly_operators(settings: Settings, started: Stream, delays: Delays) -> list[Operator]:
    """What overload may shed. Notes in `delays` how long fusion must wait for the cue curves."""
    needed = settings.needed
    operators: list[Operator] = []
    if needed & {"saliency", "scenes"}:
        from streamsal.text.saliency import TextSaliency

        timed = any(track["kind"] == "subtitles" for track in started.tracks or ())
        operators += load_operators(settings.plugins, "text")
        cues: list[Operator] = [TextSaliency(settings.text, timed)]
        if "saliency" in needed:
            from streamsal.saliency.audio import AudioSaliency
            from streamsal.saliency.visual import VisualSaliency

            cues += [AudioSaliency(), VisualSaliency(), *load_operators(settings.plugins, "cue")]
            delays["saliency"] = max(cue.lookahead for cue in cues)
        operators += cues
    if "scenes" in needed:
        from streamsal.scenes.features import ShotFeatures

        operators += [ShotFeatures(settings.scenes), *load_operators(settings.plugins, "features")]
    return operators


def deciding_operators(settings: Settings, delays: Delays) -> list[Operator]:
    needed = settings.needed
    operators: dict[str, Operator] = {}
    if "scenes" in needed:
        from streamsal.scenes.grouper import make_grouper

        operators["scene"] = make_grouper(settings.scenes)
    if "saliency" in needed:
        from streamsal.saliency.fusion import Fusion

        operators["saliency"] = Fusion(settings.saliency, delays["saliency"])
    if "skim" in needed:
        from streamsal.skim.live import LiveSkim

        operators["skim"] = LiveSkim(settings.skim, settings.ratio, operators["saliency"].lookahead)
    if "breaks" in needed:
        from streamsal.breaks.finder import BreakFinder

        operators["break"] = BreakFinder(settings.breaks, settings.scenes.deadline)
    delays |= {name: operator.lookahead for name, operator in operators.items()}
    return list(operators.values())
