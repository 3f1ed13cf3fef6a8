"""Keeps the secrets among the command's arguments out of its messages and the process list."""

import os
import re
import sys

from streamsal.redaction import hide, public_argument

_NAMES = re.compile(r"(--[\w-]+=)?([\w.]+=)?")  # What precedes the value in --set=KEY=VALUE.
_SECRET_SETTING = re.compile(r"(--set=)?input(\.options[^=]*|\s*)=")


def hide_secrets() -> None:
    arguments = sys.argv[1:]
    for argument in arguments:
        hide(_split(argument)[1])
    if (public := list(map(_public, arguments))) != arguments:
        _set_title(" ".join([*sys.orig_argv[: -len(arguments)], *public]))


def _split(argument: str) -> tuple[str, str]:
    end = names.end() if (names := _NAMES.match(argument)) else 0
    return argument[:end], argument[end:]


def _public(argument: str) -> str:
    if setting := _SECRET_SETTING.match(argument):
        return f"{setting[0]}***"
    names, value = _split(argument)
    return names + public_argument(value)


def _set_title(title: str) -> None:
    os.environ["SPT_NOENV"] = "1"  # Else the title takes the place of /proc/PID/environ too.
    from setproctitle import getthreadtitle, setproctitle, setthreadtitle

    name = getthreadtitle()  # What `top` and `pgrep` go by, and the title would replace.
    setproctitle(title.encode(errors="replace").decode())
    setthreadtitle(name)
    del os.environ["SPT_NOENV"]
