"""The choice of a variant, and of its sound and subtitles."""

from collections.abc import Callable
from threading import Event
from typing import TYPE_CHECKING

from msgspec import Struct

from streamsal.errors import UsageError
from streamsal.ingest.hls.playlist import MasterPlaylist, Rendition, Variant
from streamsal.ingest.pictures import STILL_SIZE
from streamsal.ingest.settings import InputSettings
from streamsal.text.languages import language_code

if TYPE_CHECKING:
    from streamsal.ingest.hls.follower import Follower

# Nothing in the analysis is larger than a still. Twice its size leaves room for the coding noise
# of a ladder's lowest rungs to be averaged away.
_ENOUGH_SIZE = 2 * STILL_SIZE
_ENOUGH_RATE = 23.9  # Lower ones come from dropping frames.


class Subtitles(Struct):
    """A variant's subtitle renditions, by the index that each has among the tracks."""

    renditions: dict[int, Rendition]
    live: bool
    follow: "Callable[[Rendition, Event], Follower]"


def rank_variants(master: MasterPlaylist, settings: InputSettings) -> list[Variant]:
    """The variant to read, and then those to fall back on."""
    variants = master.variants
    if settings.program is not None:
        if not 0 <= settings.program < len(variants):
            known = ", ".join(str(variant.number) for variant in variants)
            raise UsageError(f"it has no programme {settings.program} (it has: {known})")
        return [variants[settings.program]]
    variants = [variant for variant in variants if variant.has_picture] or variants
    rate = min(max(variant.frame_rate or 0 for variant in variants), _ENOUGH_RATE)

    def cost(variant: Variant) -> tuple[int, int]:
        width, height = variant.size or (0, 0)
        return width * height, variant.bandwidth

    def suffices(variant: Variant) -> bool:
        large = max(variant.size or (0,)) >= _ENOUGH_SIZE
        return settings.variant != "best" and large and (variant.frame_rate or rate) >= rate

    enough = sorted(filter(suffices, variants), key=cost)
    return enough + sorted((v for v in variants if not suffices(v)), key=cost, reverse=True)


def renditions(master: MasterPlaylist, kind: str, group: str | None) -> list[Rendition]:
    return [r for r in master.renditions if group and (r.kind, r.group) == (kind, group)]


def choose_sound(sounds: dict[int, Rendition], wanted: int | str | None) -> int:
    """The index of the sound that is asked for by index or language, or else of the main one."""

    def is_wanted(index: int) -> bool:
        language = language_code(sounds[index].language)
        by_language = language is not None and language == language_code(str(wanted))
        return wanted is None or str(wanted) == str(index) or by_language

    def rank(index: int) -> tuple[bool, ...]:
        sound = sounds[index]
        exact = (sound.language or "").lower() == str(wanted).lower()
        return sound.aside, not exact, not sound.default

    if not (found := list(filter(is_wanted, sounds))):
        known = ", ".join(f"{i} {sound.language or ''}".strip() for i, sound in sounds.items())
        raise UsageError(f"it has no audio track {wanted} (it has: {known})")
    return min(found, key=rank)
