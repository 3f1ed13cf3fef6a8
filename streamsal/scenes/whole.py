"""Scenes with the whole source in view."""

from msgspec.structs import replace

from streamsal.errors import UsageError
from streamsal.events import Content, Cue, Scene, Shot, Signal
from streamsal.scenes.grouper import make_classifier
from streamsal.scenes.history import BoundaryClassifier, ShotHistory
from streamsal.scenes.settings import SceneSettings
from streamsal.stream.block import Block, Features


def review(
    values: Block, settings: SceneSettings, classifier: BoundaryClassifier | None = None
) -> list[Scene]:
    """The scenes of a whole source. With `settings.count` there are exactly that many.

    It reads shot, signal, cue and content events, the speech curve, and each shot's last vectors.
    """
    classifier = classifier or make_classifier(settings)
    history = ShotHistory(classifier, settings.features)
    for event in values.events:
        if isinstance(event, Shot | Signal | Cue | Content):
            history.add(event)
    if (count := settings.count) and count > (shots := len(history.shots)):
        found = "is only 1 shot" if shots == 1 else f"are only {shots} shots"
        raise UsageError(f"{count} scenes were asked for, but there {found} to make them of")
    provided = {name for record in values.features for name in record.vectors}
    if count and count > 1 and settings.features and provided.isdisjoint(settings.features):
        names = " or ".join(settings.features)
        raise UsageError(f"nothing provides the feature {names} to make {count} scenes by")
    for features in last_features(values):
        history.add(features)
    history.add_speech(values)
    history.mark(1, values.now)
    chosen = sorted(classifier.review(history.shots, count).items())
    return [history.shots[shot].open_scene(values.now, confidence) for shot, confidence in chosen]


def last_features(values: Block) -> list[Features]:
    """One record for each shot, with the last vector of each name."""
    shots: dict[int, Features] = {}
    for record in values.features:
        vectors = shots.get(record.shot, record).vectors | record.vectors
        shots[record.shot] = replace(record, vectors=vectors)
    return list(shots.values())
