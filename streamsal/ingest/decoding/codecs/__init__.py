"""What each codec says of its packets: where decoding can start, and which are disposable."""

from typing import Any

from streamsal.ingest.decoding.codecs.av1 import Av1
from streamsal.ingest.decoding.codecs.codec import Codec, IntraOnly, KeyFramed, Role
from streamsal.ingest.decoding.codecs.h264 import H264, H264Intra
from streamsal.ingest.decoding.codecs.hevc import Hevc
from streamsal.ingest.decoding.codecs.mpeg2 import Mpeg2

__all__ = ["Codec", "Mpeg2", "Role", "codec_of"]

_CODECS: dict[str, type[Codec]] = {
    "h264": H264,
    "hevc": Hevc,
    "libdav1d": Av1,
    "mpeg2video": Mpeg2,
    **dict.fromkeys(("vp8", "vp9"), KeyFramed),
    **dict.fromkeys(("prores", "dnxhd", "mjpeg"), IntraOnly),
}


def codec_of(context: Any) -> Codec:
    if context.name == "h264" and "Intra" in (context.profile or ""):
        return H264Intra(context)
    return _CODECS.get(context.name, Codec)(context)
