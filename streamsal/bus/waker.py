"""Wakes a thread that waits in a ZeroMQ poller."""

import socket
from contextlib import suppress


class Waker:
    """Any thread may call `wake`, without waiting, even after `close`."""

    def __init__(self) -> None:
        self._inside, self._outside = socket.socketpair()
        self._outside.setblocking(False)

    def fileno(self) -> int:
        return self._inside.fileno()

    def wake(self) -> None:
        with suppress(OSError):  # A wake-up is pending, or nobody listens any more.
            self._outside.send(b"!")

    def clear(self) -> None:
        self._inside.recv(65_536)

    def close(self) -> None:
        self._outside.close()
        self._inside.close()
