"""Reading the files that users type, and writing files that appear whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from streamsal.errors import StreamsalError, UsageError
from streamsal.redaction import public_argument

MAX_TEXT_BYTES = 64 * 2**20


def read_text(path: str | Path) -> str:
    """A text file in UTF-8, UTF-16 or cp1252, with plain line ends."""
    return decode_text(read_bytes(path), path, None)


def read_bytes(path: str | Path) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise StreamsalError(
            f"cannot read {public_argument(str(path))}: {error.strerror}"
        ) from None
    if len(data) > MAX_TEXT_BYTES:
        raise StreamsalError(f"{path} is over the limit of {MAX_TEXT_BYTES >> 20} MB for text")
    return data


def decode_text(data: bytes, path: str | Path, encoding: str | None) -> str:
    from charset_normalizer import from_bytes

    encodings = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    text = from_bytes(data, cp_isolation=encodings, threshold=1.0).best()
    if text is None:
        raise StreamsalError(f"{path} is not text in {encoding or 'UTF-8, UTF-16 or cp1252'}")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def whole_file(path: str | Path, inputs: Iterable[str | Path] = ()) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` on success. `path` may be none of `inputs`."""
    path = Path(path)
    if path.exists() and any(os.path.exists(given) and path.samefile(given) for given in inputs):
        raise UsageError(f"{path} is an input; choose another name for the output")
    if path.exists() and not path.is_file():
        raise UsageError(f"cannot write {path}: it is not a regular file")
    partial = path.with_name(f".{os.urandom(6).hex()}.partial{path.suffix}")
    try:
        partial.touch()
        yield partial
        partial.replace(path)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise StreamsalError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if partial.exists():
            partial.unlink()
