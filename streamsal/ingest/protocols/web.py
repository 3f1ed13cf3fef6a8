"""Fetching from HTTP servers, and from the disk where the source itself is local."""

import os
import ssl
import stat
import time
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPException
from http.cookies import CookieError, SimpleCookie
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

import requests
import urllib3
from requests.auth import HTTPBasicAuth, HTTPDigestAuth

from streamsal.errors import StreamsalError, UsageError
from streamsal.ingest.failures import HttpError
from streamsal.ingest.protocols.bytestream import CHUNK
from streamsal.ingest.settings import InputSettings

ByteRange = tuple[int, int]  # Offset and length.

_MOST_REDIRECTS = 8
_SLOWEST = 12  # A download may last this many timeouts, so that a trickle cannot hold it for ever.
_PRIVATE_HEADERS = ("authorization", "cookie", "host")


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """`WebClient` follows redirects itself. Else their bodies are read, however long."""


class WebClient:
    """Keeps connections and cookies. A login goes only to the host of the source."""

    def __init__(self, source: str, settings: InputSettings) -> None:
        options, self._timeout = settings.options, settings.timeout
        self.source, self._source = source, urlsplit(source)
        self._session = _Session()
        self._headers = {"user-agent": options.get("user_agent", "streamsal")}
        self._headers["accept-encoding"] = "identity"
        if "referer" in options:
            self._headers["referer"] = options["referer"]
        for line in options.get("headers", "").splitlines():
            name, colon, value = line.partition(":")
            if colon:
                self._headers[name.strip().lower()] = value.strip()
        for line in options.get("cookies", "").splitlines():
            self._add_cookies(line)
        proxy = options.get("http_proxy")
        self._proxies = {"http": proxy, "https": proxy} if proxy else {}
        self._verify = _authorities(options) or False
        if not self._verify:
            warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)

    def close(self) -> None:
        self._session.close()

    def open(self, url: str, byte_range: ByteRange | None = None) -> requests.Response:
        """A good response whose body is still to be read; its `url` is where redirects led."""
        with _plain_errors():
            for _ in range(_MOST_REDIRECTS):
                response = self._request(url, byte_range)
                if response.status_code < 300:
                    return response
                response.close()
                if not response.is_redirect:
                    raise HttpError(response.status_code)
                url = urljoin(response.url, response.headers["location"])
        raise StreamsalError("it redirects too often")

    def fetch(
        self, url: str, limit: int, byte_range: ByteRange | None = None, *, named_by: str
    ) -> tuple[bytes, str]:
        """The bytes at an address that the playlist at `named_by` gave, and their final address."""
        if byte_range and byte_range[1] > limit:
            raise _too_large(limit)
        if url.startswith("data:"):
            return _read_data(url), named_by
        if url.startswith("file:") and named_by.startswith("file:"):
            data = _read_file(url2pathname(urlsplit(url).path), limit, byte_range)
        else:
            with closing(self.open(url, byte_range)) as response:
                url, chunks = response.url, self._in_time(read_body(response))
                if byte_range and response.status_code != 206:  # The server ignores ranges.
                    chunks = _cut(chunks, *byte_range)
                data = gather(chunks, limit)
        if byte_range and len(data) != byte_range[1]:
            raise OSError("a byte range is cut short")
        return data, url

    def _request(self, url: str, byte_range: ByteRange | None) -> requests.Response:
        parts, source = urlsplit(url), self._source
        if parts.scheme not in ("http", "https"):
            raise PermissionError("a remote playlist may name only HTTP addresses")
        upgraded = parts.scheme == "https" and not parts.port and not source.port
        is_home = parts.hostname == source.hostname and (
            upgraded or (parts.scheme, parts.port) == (source.scheme, source.port)
        )
        is_home |= source.scheme == "file"  # Its headers can only be meant for others.
        headers = {k: v for k, v in self._headers.items() if is_home or k not in _PRIVATE_HEADERS}
        if byte_range:
            headers["range"] = f"bytes={byte_range[0]}-{sum(byte_range) - 1}"
        owner = source if is_home and parts.username is None else parts
        login = unquote(owner.username or ""), unquote(owner.password or "")

        def get(auth: requests.auth.AuthBase | None) -> requests.Response:
            return self._session.get(
                parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl(),
                headers=headers,
                auth=auth,
                timeout=self._timeout,
                proxies=dict(self._proxies),
                verify=self._verify,
                stream=True,
            )

        response = get(HTTPBasicAuth(*map(str.encode, login)) if any(login) else None)
        challenge = response.headers.get("www-authenticate", "").lower()
        if response.status_code == 401 and any(login) and "digest" in challenge:
            response.close()
            return get(HTTPDigestAuth(*login))
        return response

    def _add_cookies(self, line: str) -> None:
        """FFmpeg's form: what a Set-Cookie header would hold."""
        try:
            cookies = SimpleCookie(line)
        except CookieError:
            raise UsageError("the cookies of input.options cannot be read") from None
        for name, cookie in cookies.items():
            domain = cookie["domain"].partition(":")[0] or self._source.hostname or ""
            domain += ".local" if domain and "." not in domain else ""  # As the jar names them.
            self._session.cookies.set(name, cookie.value, domain=domain, path=cookie["path"] or "/")

    def _in_time(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        deadline = time.monotonic() + _SLOWEST * self._timeout
        for chunk in chunks:
            if time.monotonic() > deadline:
                raise TimeoutError
            yield chunk


def tls_options(options: dict[str, str]) -> dict[str, str]:
    """Those that make FFmpeg check certificates as `WebClient` does. By itself it checks none."""
    found = _authorities(options)
    return {"tls_verify": "1", "ca_file": found} if found else {}


def _authorities(options: dict[str, str]) -> str | None:
    """The file to check certificates against, unless they are not to be checked."""
    if "ca_file" in options and not os.path.exists(options["ca_file"]):
        raise UsageError("the ca_file of input.options does not exist")
    if options.get("tls_verify", "1").lower() in ("0", "false"):
        return None
    named = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE")
    return options.get("ca_file") or named or requests.utils.DEFAULT_CA_BUNDLE_PATH


def read_body(response: requests.Response) -> Iterator[bytes]:
    """Chunks as they arrive."""
    with _plain_errors():
        while chunk := response.raw.read1(CHUNK, decode_content=True):
            yield chunk


def gather(chunks: Iterable[bytes], limit: int) -> bytes:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > limit:
            raise _too_large(limit)
    return bytes(data)


def _cut(chunks: Iterator[bytes], offset: int, length: int) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk[max(offset, 0) : offset + length]
        offset -= len(chunk)
        if offset + length <= 0:
            return


def _read_file(path: str, limit: int, byte_range: ByteRange | None) -> bytes:
    with _plain_errors():
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise PermissionError("a playlist may name only regular files")
        offset, length = byte_range or (0, limit + 1)
        with open(path, "rb") as file:
            file.seek(offset)
            return gather([file.read(min(length, os.path.getsize(path)))], limit)


def _read_data(url: str) -> bytes:
    from urllib.request import DataHandler, Request

    with _plain_errors():
        return DataHandler().data_open(Request(url)).read()


def _too_large(limit: int) -> StreamsalError:
    return StreamsalError(f"a file of it is over the limit of {limit / 2**20:g} MB")


@contextmanager
def _plain_errors() -> Iterator[None]:
    """The libraries' own messages quote the path and query, so none of their text is kept."""
    try:
        yield
    except ValueError as error:
        if isinstance(error, requests.exceptions.InvalidHeader | UnicodeEncodeError):
            raise UsageError("a header of input.options is malformed") from None
        raise UsageError("its address is malformed") from None
    except (requests.RequestException, urllib3.exceptions.HTTPError, HTTPException) as error:
        cause: BaseException = error
        while deeper := cause.__cause__ or cause.__context__:
            cause = deeper
            if isinstance(cause, OSError) and not isinstance(cause, requests.RequestException):
                break
        if isinstance(cause, ssl.SSLCertVerificationError):
            fix = "set ca_file, or tls_verify to 0, in input.options"
            raise PermissionError(f"its certificate is not trusted; {fix}") from None
        if isinstance(cause, TimeoutError):
            raise TimeoutError from None
        reason = getattr(cause, "strerror", None) or "the server broke off"
        raise ConnectionError(reason) from None
