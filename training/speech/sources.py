"""The recordings, by the Debian packages that carry them."""

from typing import Literal, NamedTuple

Kind = Literal["voice", "music", "note", "effect", "crowd"]


class Source(NamedTuple):
    kind: Kind
    package: str
    pattern: str = ""  # Searched for in the path of each recording.
    weight: float = 1  # How often it is drawn among those of its kind: more for more speakers.


_NOT_HELD_OUT = r"^(?!.*/(nl|el)/)"

TRAINING = (
    *(
        Source("voice", f"asterisk-core-sounds-{language}-g722")
        for language in ("en", "es", "fr", "it", "ru")
    ),
    Source("voice", "asterisk-prompt-es-co", weight=0.4),
    Source("voice", "asterisk-prompt-fr-armelle", weight=0.4),
    Source("voice", "asterisk-prompt-it-menardi-wav", weight=0.6),
    Source("voice", "codec2-examples", r"/(all|ve9qrp|vk5qi|wia_16kHz|speech_orig_16k)\.wav", 1.5),
    Source("voice", "drascula", r"\.ALS$", 3),
    Source("voice", "festvox-ru", weight=2),
    Source("voice", "fillets-ng-data-cs", weight=5),
    Source("voice", "flight-of-the-amazon-queen", r"^(?!.*SSSS)", 6),
    Source("voice", "hedgewars-data", r"/voices/(?!Singer|Robot)", 2),
    Source("voice", "klettres-data", _NOT_HELD_OUT, 1.5),
    Source("voice", "ktuberling-data", _NOT_HELD_OUT, 2.5),
    *(
        Source("voice", "tuxpaint-stamps-default", rf"_desc_{language}\.ogg", 0.5)
        for language in ("be", "bg", "ca", "da", "es", "fr", "ro", "ru")
    ),
    Source("music", "asterisk-moh-opsound-g722"),
    Source("music", "colobot-common-sounds", "/music/"),
    Source("music", "drascula-music", weight=1.5),
    Source("music", "fillets-ng-data", r"/music/[^/]+$", 0.7),
    Source("music", "freedroidrpg-data", "/music/"),
    Source("music", "fretsonfire-songs-muldjord", weight=0.5),
    Source("music", "fretsonfire-songs-sectoid", weight=0.5),
    Source("music", "hedgewars-data", "/Music/", 1.5),
    Source("music", "lomiri-sounds", weight=0.5),
    Source("music", "nexuiz-music"),
    Source("music", "openclonk-data"),
    Source("music", "scratch", "/Music", 0.5),
    Source("music", "ufoai-music", weight=2),
    Source("music", "wesnoth-1.16-music", weight=3),
    Source("note", "fluid-soundfont-gm"),
    Source("effect", "colobot-common-sounds", "/sounds/"),
    Source("effect", "etw-data", "/(snd|arcadesnd|intro)/", 0.4),
    Source("effect", "freedroidrpg-data", r"/effects/(?!.*(voice_samples|comments))"),
    Source("effect", "hedgewars-data", r"/Sounds/[^/]+$"),
    Source("effect", "lincity-ng-data", "/sounds/", 2),
    Source("effect", "scratch", "/(Animal|Effects|Electronic|Human|Instruments|Percussion)/"),
    Source("effect", "sonic-pi-samples"),
    Source("effect", "tuxpaint-stamps-default", r"^(?!.*(_desc|/symbols/))", 3),
    Source("effect", "ufoai-sound", weight=2.5),
    Source("effect", "warmux-data", "/sound/"),
    Source("effect", "wesnoth-1.16-data", "/sounds/", 2.5),
    Source("crowd", "etw-data", "/crowd/"),
    Source("crowd", "lincity-ng-data", "/(Market|School|Sports|University)"),
)

# Training hears neither these languages (Dutch and Greek) nor this music and these effects.
HELD_OUT = (
    Source("voice", "fillets-ng-data-nl", weight=2),
    Source("voice", "tuxpaint-stamps-default", r"_desc_el\.ogg"),
    Source("voice", "pocketsphinx-testdata", r"\.wav$"),
    Source("music", "hyperrogue-music", "/music/"),
    Source("music", "singularity-music"),
    Source("effect", "hyperrogue-music", "/sounds/"),
)
