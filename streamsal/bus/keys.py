"""CURVE keys: their files, and the check of each client against the allowed ones."""

import logging
import os
import re
import threading
from pathlib import Path

import zmq
from zmq.utils import z85

from streamsal.errors import StreamsalError, UsageError
from streamsal.files import read_text

log = logging.getLogger(__name__)

_ZAP_ENDPOINT = "inproc://zeromq.zap.01"
_KEY_LINE = re.compile(r'^\s*(public|secret)-key\s*=\s*"([!#-&(-+\--:<-\[\]^a-{}]{40})"', re.M)

# By ZAP domain, which is the server's public key and a number: the folder of allowed clients.
_folders: dict[bytes, Path] = {}


def make_keys(folder: Path, name: str) -> tuple[Path, Path]:
    """Write a new pair as ZeroMQ certificates, and return the public and the secret file."""
    public, secret = (key.decode() for key in zmq.curve_keypair())
    shared = f'curve\n    public-key = "{public}"\n'
    paths = folder / f"{name}.key", folder / f"{name}.key_secret"
    for path in filter(os.path.lexists, paths):
        raise UsageError(f"{path} exists already; a key is never overwritten")
    texts = shared, f'{shared}    secret-key = "{secret}"\n'
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, text, mode in zip(paths, texts, (0o644, 0o600), strict=True):
            with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "w") as file:
                file.write(text)
    except OSError as error:
        raise StreamsalError(f"cannot write keys in {folder}: {error.strerror}") from None
    return paths


def read_key(path: str | Path, kind: str) -> bytes:
    """The "public" or "secret" key in a certificate, in Z85."""
    key = dict(_KEY_LINE.findall(read_text(Path(path).expanduser()))).get(kind)
    if key is None:
        raise UsageError(f"{path} holds no {kind} key; `streamsal keys` makes key files")
    return key.encode()


def serve_securely(socket: zmq.Socket, key: str, allow: str) -> None:
    """Encrypt `socket`, and admit only holders of its own key or of one in the folder `allow`."""
    folder = Path(allow).expanduser()
    if not folder.is_dir():
        raise UsageError(f"bus.allow: {allow} is not a folder of clients' .key files")
    for path in folder.glob("*.key"):
        read_key(path, "public")
    domain = read_key(key, "public") + b"%d" % hash(folder)
    _folders[domain] = folder
    socket.curve_secretkey = read_key(key, "secret")
    socket.curve_server = True
    socket.zap_domain = domain
    _start_authenticator(socket.context)


def connect_securely(socket: zmq.Socket, key: str, server_key: str) -> None:
    socket.curve_secretkey = read_key(key, "secret")
    socket.curve_publickey = read_key(key, "public")
    socket.curve_serverkey = read_key(server_key, "public")


def _start_authenticator(context: zmq.Context) -> None:
    # Through a shadow, so that `destroy` leaves this socket for its own thread to close.
    handler: zmq.Socket = zmq.Context.shadow(context.underlying).socket(zmq.REP)
    try:
        handler.bind(_ZAP_ENDPOINT)
    except zmq.ZMQError:  # The context has one already.
        handler.close()
    else:
        threading.Thread(target=_answer, args=[handler], name="streamsal-keys", daemon=True).start()


def _answer(handler: zmq.Socket) -> None:
    try:
        while True:
            version, request, domain, address, *_, key = handler.recv_multipart()
            admitted = len(key) == 32 and _is_allowed(z85.encode(key), domain)
            if not admitted:
                log.warning("refused a client at %s: its key is not allowed", address.decode())
            handler.send_multipart(
                [version, request, b"200" if admitted else b"400", b"", b"", b""]
            )
    except zmq.ContextTerminated:
        handler.close(linger=0)


def _is_allowed(key: bytes, domain: bytes) -> bool:
    """The folder is read for each connection, so clients come and go without a restart."""
    if domain not in _folders:
        return False
    for path in _folders[domain].glob("*.key"):
        try:
            if read_key(path, "public") == key:
                return True
        except StreamsalError as error:
            log.warning("%s", error)
    return domain.startswith(key)
