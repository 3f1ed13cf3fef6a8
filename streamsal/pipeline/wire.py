"""A batch of stage messages on ZeroMQ: one MessagePack frame, then each array as a raw frame."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
import numpy as np

from streamsal.errors import StreamsalError
from streamsal.ingest.message import StageMessage
from streamsal.stream.arrays import array_from

VERSION = b"streamsal-stage-2"

_Batch = Annotated[list[StageMessage], msgspec.Meta(min_length=1)]


def pack(messages: Sequence[StageMessage]) -> list[Any]:
    arrays: list[np.ndarray] = []

    def refer(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        arrays.append(np.ascontiguousarray(value).reshape(-1))
        return len(arrays) - 1, value.dtype.str, value.shape

    return [VERSION, msgspec.msgpack.encode(messages, enc_hook=refer), *arrays]


def unpack(frames: Sequence[Any]) -> list[StageMessage]:
    def resolve(_: type, reference: Any) -> np.ndarray:
        index, dtype, shape = reference
        return array_from(frames[2:][index], dtype, shape)

    try:
        if bytes(frames[0]) != VERSION:
            raise ValueError("another version or protocol")
        return msgspec.msgpack.decode(frames[1], type=_Batch, dec_hook=resolve)
    except (ValueError, TypeError, IndexError, RecursionError, msgspec.MsgspecError) as error:
        raise StreamsalError(f"a stage sent a message that cannot be read: {error}") from None
