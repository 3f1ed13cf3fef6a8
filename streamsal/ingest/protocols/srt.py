"""Receiving SRT with the system's libsrt, since PyAV's wheel has none.

A helper program would have to take the passphrase among its arguments, where anyone can read it.
"""

import ctypes
import ctypes.util
import socket
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Event
from typing import Any
from urllib.parse import unquote, urlsplit

from streamsal.errors import StreamsalError, UsageError

# The numbers are those of srt.h and access_control.h.
_RCVSYN, _RENDEZVOUS, _RCVTIMEO, _CONNTIMEO = 2, 12, 14, 36
_CONNECTING, _CONNECTED = 4, 5
_REFUSALS = {
    10: "the SRT passphrase is wrong",
    11: "only one side has an SRT passphrase",
    1401: "the SRT sender denied access",
    1403: "the SRT sender denied access",
}
_NO_ANSWER = (0, 16)
_OPTIONS: dict[str, tuple[int, Any]] = {
    "conntimeo": (_CONNTIMEO, ctypes.c_int),
    "enforcedencryption": (53, ctypes.c_bool),
    "fc": (4, ctypes.c_int),
    "iptos": (30, ctypes.c_int),
    "ipttl": (29, ctypes.c_int),
    "ipv6only": (54, ctypes.c_int),
    "latency": (23, ctypes.c_int),
    "lossmaxttl": (42, ctypes.c_int),
    "maxbw": (16, ctypes.c_int64),
    "mss": (0, ctypes.c_int),
    "nakreport": (33, ctypes.c_bool),
    "oheadbw": (25, ctypes.c_int),
    "packetfilter": (60, str),
    "passphrase": (26, str),
    "payloadsize": (49, ctypes.c_int),
    "pbkeylen": (27, ctypes.c_int),
    "peeridletimeo": (55, ctypes.c_int),
    "peerlatency": (44, ctypes.c_int),
    "rcvbuf": (6, ctypes.c_int),
    "rcvlatency": (43, ctypes.c_int),
    "streamid": (46, str),
    "tlpktdrop": (31, ctypes.c_bool),
}
_ADDRESSING = ("mode", "adapter", "port", "transtype")
_MODES = {"caller": "caller", "client": "caller", "listener": "listener", "server": "listener"}
_MODES["rendezvous"] = "rendezvous"
_SWITCHES = {"1": 1, "true": 1, "yes": 1, "on": 1, "0": 0, "false": 0, "no": 0, "off": 0}
_LONGEST_LATENCY = 60_000  # Milliseconds. More is FFmpeg's microseconds.
_POLL = 0.05
_TAKE_OVER = 1.0  # Seconds of silence after which a caller gives way to another.
_MESSAGE = 2048  # Bytes; a live message fits into one datagram.
_NO_CONNECTION = "no SRT connection was made"


@contextmanager
def receive_srt(
    url: str, more_options: dict[str, str], timeout: float, stop: Event
) -> Iterator[Iterator[bytes]]:
    """Chunks for a `ByteStream`, once a connection is made."""
    host, port, options = _parse(url, more_options)
    mode = _MODES[options.get("mode", "caller" if host else "listener")]
    adapter, srt = options.get("adapter", ""), _library()
    with ExitStack() as sockets:
        handle = srt.srt_create_socket()
        sockets.callback(srt.srt_close, handle)
        _set(handle, _RCVSYN, ctypes.c_bool(False))  # No call may keep Ctrl-C waiting.
        _set(handle, _CONNTIMEO, ctypes.c_int(round(1000 * timeout)))
        for name, (number, kind) in _OPTIONS.items():
            if name in options and not _set(handle, number, _value(name, options[name], kind)):
                hint = "; it takes 10 to 79 characters" if name == "passphrase" else ""
                raise UsageError(f"the SRT option {name} is out of range{hint}")
        if mode == "listener":
            _bind(handle, _address(adapter or host or "0.0.0.0", port))
            callers = [_accept(handle, timeout, stop)]
            sockets.callback(lambda: list(map(srt.srt_close, callers)))
            yield _from_callers(handle, callers, stop)
            return
        _set(handle, _RENDEZVOUS, ctypes.c_bool(mode == "rendezvous"))
        if mode == "rendezvous" or adapter or "port" in options:
            own = int(options.get("port", port if mode == "rendezvous" else 0))
            _bind(handle, _address(adapter or ("::" if ":" in host else "0.0.0.0"), own))
        _connect(handle, _address(host, port), stop)
        yield _messages(handle, stop)


def _parse(url: str, more_options: dict[str, str]) -> tuple[str, int, dict[str, str]]:
    address, _, query = url.partition("?")  # A stream id may hold a #.
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    options = {name: unquote(value) for name, _, value in pairs} | more_options
    known = sorted([*_OPTIONS, *_ADDRESSING])
    for name in options.keys() - known:
        # What follows an unescaped & may be the rest of a passphrase.
        shown = name if f"{name}=" in query or name in more_options else "with no value"
        raise UsageError(f"unknown SRT option {shown[:30]} (there are: {', '.join(known)})")
    if options.get("mode", "caller") not in _MODES:
        raise UsageError("the SRT mode must be caller, listener or rendezvous")
    if options.get("transtype", "live") != "live":
        raise UsageError("the SRT transtype must be live")
    try:
        parts = urlsplit(address)
        if parts.port and 0 <= int(options.get("port", 0)) < 1 << 16:
            return parts.hostname or "", parts.port, options
    except ValueError:
        pass
    raise UsageError("an SRT address needs a port from 1 to 65535")


def _value(name: str, text: str, kind: Any) -> Any:
    if kind is str:
        return (ctypes.c_char * len(text.encode())).from_buffer_copy(text.encode())
    try:
        number = _SWITCHES[text.lower()] if kind is ctypes.c_bool else int(text)
    except (KeyError, ValueError):
        wanted = "0 or 1" if kind is ctypes.c_bool else "a whole number"
        raise UsageError(f"the SRT option {name} must be {wanted}") from None
    if name.endswith("latency") and number > _LONGEST_LATENCY:
        raise UsageError(f"the SRT {name} is in milliseconds: write {name}={number // 1000}")
    if kind(number).value != number:
        raise UsageError(f"the SRT option {name} is out of range")
    return kind(number)


@cache
def _library() -> Any:
    names = ["libsrt-gnutls.so.1.5", "libsrt.so.1.5"]
    for name in (*names, "srt", "srt-gnutls"):
        try:
            srt = ctypes.CDLL(name if name in names else ctypes.util.find_library(name) or name)
        except OSError:
            continue
        srt.srt_getlasterror_str.restype = ctypes.c_char_p
        srt.srt_setloglevel(0)  # Its messages would repeat the stream id.
        srt.srt_startup()
        return srt
    raise StreamsalError("SRT needs libsrt (Debian: libsrt1.5-gnutls; Homebrew: srt)")


def _set(handle: int, option: int, value: Any) -> bool:
    size = ctypes.sizeof(value)
    return _library().srt_setsockflag(handle, option, ctypes.byref(value), size) == 0


def _address(host: str, port: int) -> bytes:
    """A `sockaddr`."""
    found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
    family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    packed = socket.inet_pton(family, str(address[0]).partition("%")[0])
    if family == socket.AF_INET:
        body = port.to_bytes(2) + packed + bytes(8)
    else:
        body = port.to_bytes(2) + bytes(4) + packed + struct.pack("I", address[-1])
    has_length = sys.platform == "darwin" or "bsd" in sys.platform
    return (bytes([len(body) + 2, family]) if has_length else struct.pack("H", family)) + body


def _bind(handle: int, address: bytes) -> None:
    if _library().srt_bind(handle, address, len(address)):
        raise OSError("the SRT port is in use, or the address is not this machine's")


def _accept(listener: int, timeout: float, stop: Event) -> int:
    srt, deadline = _library(), time.monotonic() + timeout
    if srt.srt_listen(listener, 1):
        raise OSError("the SRT port is in use")
    while (handle := srt.srt_accept(listener, None, None)) < 0:
        if time.monotonic() > deadline or stop.wait(_POLL):
            raise ConnectionError(_NO_CONNECTION)
    return handle


def _connect(handle: int, address: bytes, stop: Event) -> None:
    srt = _library()
    if srt.srt_connect(handle, address, len(address)) < 0:
        raise ConnectionError(srt.srt_getlasterror_str().decode())
    while srt.srt_getsockstate(handle) == _CONNECTING and not stop.wait(_POLL / 5):
        pass
    if srt.srt_getsockstate(handle) != _CONNECTED:
        reason = srt.srt_getrejectreason(handle)
        if reason in _REFUSALS:
            raise PermissionError(_REFUSALS[reason])
        rejected = f"the SRT sender rejected the connection (code {reason})"
        raise ConnectionError(_NO_CONNECTION if reason in _NO_ANSWER else rejected)


def _from_callers(listener: int, callers: list[int], stop: Event) -> Iterator[bytes]:
    """The first caller's messages. A second stands by, and takes over once those stop."""
    srt, scrap = _library(), ctypes.create_string_buffer(_MESSAGE)

    def has_standby() -> bool:
        if callers[1:] and srt.srt_getsockstate(callers[1]) != _CONNECTED:
            srt.srt_close(callers.pop())
        if not callers[1:] and (caller := srt.srt_accept(listener, None, None)) >= 0:
            callers.append(caller)
        return len(callers) > 1

    while True:
        heard = time.monotonic()
        for message in _messages(callers[0], stop):
            if message:
                while has_standby() and srt.srt_recvmsg(callers[1], scrap, _MESSAGE) > 0:
                    pass  # It would be stale by the time that it is needed.
                heard = time.monotonic()
            elif time.monotonic() - heard > _TAKE_OVER and has_standby():
                break
            yield message
        if stop.is_set() or not has_standby():
            return
        srt.srt_close(callers.pop(0))


def _messages(handle: int, stop: Event) -> Iterator[bytes]:
    _set(handle, _RCVSYN, ctypes.c_bool(True))
    _set(handle, _RCVTIMEO, ctypes.c_int(round(1000 * _POLL)))
    srt, buffer = _library(), ctypes.create_string_buffer(_MESSAGE)
    while not stop.is_set():
        size = srt.srt_recvmsg(handle, buffer, _MESSAGE)
        if size <= 0 and srt.srt_getsockstate(handle) != _CONNECTED:
            return
        yield buffer.raw[: max(size, 0)]
