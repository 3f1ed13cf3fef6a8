"""A segment's bytes, decrypted, and those of its initialisation section."""

from functools import lru_cache

from streamsal.errors import StreamsalError
from streamsal.ingest.hls.playlist import Resource, Segment
from streamsal.ingest.protocols.transport import is_transport_stream
from streamsal.ingest.protocols.web import WebClient

MAX_SEGMENT_BYTES = 256 << 20

_BLOCK = 16
_MAX_KEY_BYTES, _MAX_INIT_BYTES = 1 << 20, 8 << 20


class Downloader:
    def __init__(self, client: WebClient, limit: int) -> None:
        self._client, self._limit = client, limit
        self._key = lru_cache(2)(self._fetch_key)
        self._init = lru_cache(1)(self._fetch)

    def download(self, segment: Segment, playlist_url: str) -> tuple[bytes, bytes]:
        """The initialisation section, which may be empty, and the media."""
        if segment.absent:
            raise StreamsalError("the playlist marks it as a gap")
        if segment.discontinuity:
            self.forget()
        # Only the scheme matters, and a playlist's redirects may differ at each reload.
        named_by = playlist_url if playlist_url.startswith("file:") else "http:"
        init = self._init(segment.init, _MAX_INIT_BYTES, named_by) if segment.init else b""
        data = self._fetch(segment.media, self._limit, named_by)
        # No tag ends a map, so it still stands before an advert that is a transport stream.
        return b"" if b"moov" in init and is_transport_stream(data) else init, data

    def forget(self) -> None:
        """An encoder that starts afresh writes new files under the old names."""
        self._key.cache_clear()
        self._init.cache_clear()

    def _fetch(self, resource: Resource, limit: int, named_by: str) -> bytes:
        data, _ = self._client.fetch(resource.url, limit, resource.byte_range, named_by=named_by)
        if key := resource.key:
            return _decrypt(data, self._key(key.url, named_by), key.iv)
        return data

    def _fetch_key(self, url: str, named_by: str) -> bytes:
        key, _ = self._client.fetch(url, _MAX_KEY_BYTES, named_by=named_by)
        if len(key) != _BLOCK:
            raise StreamsalError("its key is not 16 bytes long")
        return key


def _decrypt(data: bytes, key: bytes, iv: bytes) -> bytes:
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
    from cryptography.hazmat.primitives.padding import PKCS7

    decryptor = Cipher(algorithms.AES(key), modes.CBC(iv)).decryptor()
    unpadder = PKCS7(8 * _BLOCK).unpadder()
    try:
        return unpadder.update(decryptor.update(data) + decryptor.finalize()) + unpadder.finalize()
    except ValueError:
        raise StreamsalError("it does not decrypt with its key") from None
